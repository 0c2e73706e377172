package scan

import (
	"context"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/json"
	"fmt"

	"github.com/driftd/driftd/internal/fields"
	"github.com/driftd/driftd/internal/secret"
	"github.com/driftd/driftd/pkg/informer"
	"github.com/driftd/driftd/pkg/object"
)

// readSecrets lists the Secrets once, before the engine may publish a finding: a value that has reached a
// log or the history cannot be called back. The scan's own watches start too late, as they wait for the engine.
func (s *Scanner) readSecrets(ctx context.Context, served *informer.Discovery) {
	for t := range s.targets(served) {
		if !t.whole || !secret.Is(t.resource.ID("", "")) {
			continue
		}
		refused := informer.Reason(s.listSecrets(ctx, t)) == informer.ReasonForbidden
		if refused && s.options.Implied && s.options.Fallback != "" {
			t.namespace = s.options.Fallback
			_ = s.listSecrets(ctx, t)
		}
	}
}

// listSecrets returns why it ended, which after a whole list is context.Canceled.
// The watch that follows reports any failure.
func (s *Scanner) listSecrets(ctx context.Context, t target) error {
	ctx, answered := context.WithCancelCause(ctx)
	list := s.options.Judging.Client.Start(ctx, t.resource, informer.Options{
		FieldSelector: t.fieldSelector, Optional: s.options.Implied, Filter: secretFilter{s},
		Handler: func(event informer.Event) { answered(event.Err) },
	})
	defer list.Stop()
	list.Want(informer.Selection{t.namespace: nil})
	<-ctx.Done()
	return context.Cause(ctx)
}

// secretFilter is an informer.Filter that learns the values of Secrets, and keeps nothing.
type secretFilter struct{ scanner *Scanner }

func (secretFilter) Listing(string) {}

func (f secretFilter) Keep(live *object.Live, _ informer.Arrival) *object.Live {
	if id := (object.ID{Kind: "Secret", Namespace: live.Namespace, Name: live.Name}); f.scanner.covers(id.Namespace) {
		f.scanner.options.Engine.Secrets().Read(id, live.Body)
	}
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
