package engine

import (
	"bytes"
	"context"
	"encoding/json"
	"net/http"
	"sync/atomic"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/driftd/driftd/pkg/compare"
	"github.com/driftd/driftd/pkg/informer"
	"github.com/driftd/driftd/pkg/object"
)

// dryRun asks the server what applying one manifest would make of one version of an object.
type dryRun struct {
	desired []byte
	live    *object.Live

	// The fields below may be read once answered is set.
	answered   atomic.Bool
	answeredAt time.Time
	answer     *object.Live
	err        error
	// message is err's, without Secret values.
	message string
}

// rejected reports whether the server understood the manifest and will not have it. That is an answer too.
func (d *dryRun) rejected() bool {
	code := informer.StatusCode(d.err)
	return code == http.StatusBadRequest || code == http.StatusUnprocessableEntity || apierrors.IsConflict(d.err)
}

func (d *dryRun) failed() bool { return d != nil && d.err != nil && !d.rejected() }

// retryIsDue keeps a stream of status updates from retrying a failed dry run each.
func (d *dryRun) retryIsDue() bool { return time.Since(d.answeredAt) >= time.Second }

// dryRunOf returns the answer for this input, or nil while it is awaited. The
// server is asked once for each version of an object and of its manifest.
func (e *evaluation) dryRunOf(ctx context.Context, input compare.Input) *dryRun {
	s := &e.state
	if d := s.dryRun; d != nil && d.live.SameContent(input.Live) && bytes.Equal(d.desired, input.Desired) {
		if !d.answered.Load() {
			return nil
		}
		if used := s.last.outcome != nil && s.last.outcome.dryRun == d; !used || !d.failed() || !d.retryIsDue() {
			return d
		}
	}
	d := &dryRun{desired: input.Desired, live: input.Live}
	s.dryRun = d
	resource, send, requeue := e.declaration.kind.Resource, e.dryRunApply, e.requeue
	e.requests.start(ctx, e.requests.dryRuns, func() {
		var body []byte
		body, d.err = applyBody(input)
		if d.err == nil {
			d.answer, d.err = send(ctx, resource, input.ID.Namespace, input.ID.Name, body)
		}
		if d.err != nil {
			d.message = compare.RedactError(d.err, input)
		}
		d.answeredAt = time.Now()
		d.answered.Store(true)
		requeue()
	})
	return nil
}

// applyBody leaves out what an exported manifest may carry and an apply must not.
func applyBody(input compare.Input) ([]byte, error) {
	content, err := object.Decode(input.Desired)
	if err != nil {
		return nil, err
	}
	body := unstructured.Unstructured{Object: content}
	body.SetNamespace(input.ID.Namespace)
	body.SetResourceVersion("")
	body.SetUID("")
	body.SetManagedFields(nil)
	return json.Marshal(content)
}

// apply returns the result in the light of the answer.
func (d *dryRun) apply(
	judge func(compare.Input) (compare.Result, error), input compare.Input, result compare.Result,
) (compare.Result, error) {
	if d.answer != nil {
		input.DryRun = d.answer
		return judge(input)
	}
	if d.rejected() {
		hint := "the API server would refuse a server-side apply of this manifest: " + d.message
		for i := range result.Findings {
			if result.Findings[i].Class == compare.Deployer {
				result.Findings[i].Hint = hint
			}
		}
	}
	return result, nil
}
