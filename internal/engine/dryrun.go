package engine

import (
	"bytes"
	"context"
	"encoding/json"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/driftd/driftd/pkg/compare"
	"github.com/driftd/driftd/pkg/object"
)

// dryRun is the server's answer to applying one manifest to one version of an object.
type dryRun struct {
	answer *object.Live
	err    error
	// message is err's, without Secret values.
	message string
	asked   time.Time
}

// rejected reports whether the server understood the manifest and will not have it. That is an answer too.
func (d *dryRun) rejected() bool {
	return apierrors.IsInvalid(d.err) || apierrors.IsBadRequest(d.err) || apierrors.IsConflict(d.err) ||
		// A repeated list key or an unknown field draws a 500, which no retry will mend.
		strings.Contains(d.message, "failed to create typed patch object")
}

func (d *dryRun) failed() bool { return d != nil && d.err != nil && !d.rejected() }

// due keeps a stream of status updates from retrying a failed dry run each.
func (d *dryRun) due() bool { return time.Since(d.asked) >= time.Second }

// askDryRun asks once for each version of an object and of its manifest.
func (j *judge) askDryRun(ctx context.Context, input compare.Input) *dryRun {
	if b := j.verdict.basis; b.detail != nil && b.dryRun != nil && !b.dryRun.failed() &&
		b.live.SameContent(input.Live) && bytes.Equal(b.manifest.JSON, input.Desired) {
		return b.dryRun
	}
	d := &dryRun{asked: time.Now()}
	var body []byte
	if body, d.err = applyBody(input); d.err == nil {
		d.answer, d.err = j.options.Client.DryRunApply(ctx, j.declaration.kind.resource, j.id.Namespace, j.id.Name, body)
	}
	if d.err != nil {
		d.message = compare.Redact(d.err.Error(), input)
	}
	return d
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
func (d *dryRun) apply(c *compare.Comparator, input compare.Input, result compare.Result) (compare.Result, error) {
	if d.answer != nil {
		input.DryRun = d.answer
		return c.Compare(input)
	}
	if d.rejected() {
		for i := range result.Findings {
			if result.Findings[i].Class == compare.Deployer {
				result.Findings[i].Hint = "the API server would refuse a server-side apply of this manifest: " + d.message
			}
		}
	}
	return result, nil
}
