package scan

import (
	"context"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"

	corev1 "k8s.io/api/core/v1"

	"github.com/driftd/driftd/internal/fields"
	"github.com/driftd/driftd/internal/secret"
	"github.com/driftd/driftd/pkg/informer"
	"github.com/driftd/driftd/pkg/object"
)

// readSecrets lists the Secrets once, before the engine may publish a finding: a value that has reached a
// log or the history cannot be called back. The scan's own watches start too late, as they wait for the engine.
func (s *Scanner) readSecrets(ctx context.Context, served *informer.Discovery) {
	client := s.options.Judging.Client
	learn := func(id object.ID, content []byte) {
		if s.covers(id.Namespace) {
			s.options.Engine.Secrets().Read(id, content)
		}
	}
	for t := range s.targets(served) {
		if !t.whole || !secret.Is(t.resource.ID("", "")) {
			continue
		}
		err := ListSecrets(ctx, client, t.namespace, learn) // the watch that follows reports any failure
		if informer.Reason(err) == informer.ReasonForbidden && s.options.Implied && s.options.Fallback != "" {
			_ = ListSecrets(ctx, client, s.options.Fallback, learn)
		}
	}
}

var secrets = informer.Resource{
	GroupVersionResource: corev1.SchemeGroupVersion.WithResource("secrets"), Kind: "Secret", Namespaced: true,
}

// ListSecrets passes each Secret in a namespace, or in informer.AllNamespaces, to a
// function that must be safe for concurrent use. It leaves out Helm's records, and keeps nothing.
func ListSecrets(ctx context.Context, client *informer.Client, namespace string, use func(object.ID, []byte)) error {
	ctx, answered := context.WithCancelCause(ctx)
	list := client.Start(ctx, secrets, informer.Options{
		FieldSelector: notHelmRecords, Optional: true, Filter: secretFilter(use),
		Handler: func(event informer.Event) { answered(event.Err) },
	})
	defer list.Stop()
	list.Want(informer.Selection{namespace: nil})
	<-ctx.Done()
	if err := context.Cause(ctx); !errors.Is(err, context.Canceled) { // which is the cause after a whole list
		return err
	}
	return nil
}

// secretFilter is an informer.Filter that passes each Secret on.
type secretFilter func(object.ID, []byte)

func (secretFilter) Listing(string) {}

func (f secretFilter) Keep(live *object.Live, _ informer.Arrival) *object.Live {
	f(secrets.ID(live.Namespace, live.Name), live.Body)
	return nil
}

// digestKey is known to this process alone, so that a digest cannot be used to guess a password.
var digestKey = []byte(rand.Text())

// withoutSecretValues replaces a Secret's values by keyed digests. It does
// the same to its annotations, in which tools keep copies of the data.
func withoutSecretValues(id object.ID, live *object.Live) (*object.Live, error) {
	if !secret.Is(id) {
		return live, nil
	}
	content, err := object.Decode(live.Body)
	if err != nil {
		return nil, fmt.Errorf("%s is not valid JSON", id) // the decoder's error would quote it
	}
	for _, values := range []any{content["data"], fields.AsMap(content["metadata"])["annotations"]} {
		for key, value := range fields.AsMap(values) {
			digest := hmac.New(sha256.New, digestKey)
			fmt.Fprint(digest, value)
			fields.AsMap(values)[key] = digest.Sum(nil)
		}
	}
	digested := *live
	digested.Body, err = json.Marshal(content)
	return &digested, err
}
