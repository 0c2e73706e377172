// Package remediate turns findings into writes: it repairs or applies one object.
//
// Every write is guarded by the version that was judged, and every step leaves
// the cluster in a state from which the next call can finish. Nothing is kept
// between calls. No error holds a Secret's value. What must not be written is for
// internal/write/rules to say, and every write asks it.
package remediate

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"

	"github.com/driftd/driftd/internal/knowntools"
	"github.com/driftd/driftd/pkg/compare"
	"github.com/driftd/driftd/pkg/informer"
	"github.com/driftd/driftd/pkg/object"
)

// The field managers that driftd writes as. They must differ: a server-side
// apply deletes whatever its manager owned and now leaves out.
const (
	ApplyManager  = knowntools.ApplyManager
	RepairManager = knowntools.RepairManager
)

// requestTimeout leaves room for an admission webhook, which may take 30 seconds.
const requestTimeout = 45 * time.Second

// Outcome is what a write achieved.
type Outcome struct {
	// Live is the newest version that the server returned. It is nil after a dry run.
	Live *object.Live
	// Remaining holds the findings that the write should have ended, and did not.
	Remaining []compare.Finding
}

// Writer sends writes to one cluster. It is safe for concurrent use.
type Writer struct{ rest rest.Interface }

// NewWriter returns a Writer, which has no rate limit of its own.
func NewWriter(config *rest.Config) (*Writer, error) {
	config = dynamic.ConfigFor(config)
	config.QPS, config.RateLimiter, config.Timeout = -1, nil, requestTimeout
	config.WarningHandler = rest.NoWarnings{} // they go to Target.Warn, redacted
	config.AcceptContentTypes = "application/json"
	client, err := rest.UnversionedRESTClientFor(config)
	if err != nil {
		return nil, fmt.Errorf("set up a client for writes: %w", err)
	}
	return &Writer{rest: client}, nil
}

// Client returns the Writer's connection, for callers that write related objects. It has no base path.
func (w *Writer) Client() rest.Interface { return w.rest }

// collection addresses all objects of the target's kind in its namespace.
func (w *Writer) collection(verb string, t Target) *rest.Request {
	return informer.Request(w.rest, verb, t.Resource.GroupVersionResource, t.Input.ID.Namespace)
}

// Get reads an object. It returns nil for an absent one, and client-go's own error.
func (w *Writer) Get(ctx context.Context, resource schema.GroupVersionResource, id object.ID) (*object.Live, error) {
	live, err := parse(informer.Request(w.rest, http.MethodGet, resource, id.Namespace).Name(id.Name).Do(ctx))
	if apierrors.IsNotFound(err) {
		return nil, nil
	}
	return live, err
}

// write is one PATCH request.
type write struct {
	style   types.PatchType
	manager string
	body    []byte
	dryRun  bool
}

func (w *Writer) patch(ctx context.Context, t Target, p write) (*object.Live, error) {
	request := w.collection(http.MethodPatch, t).Name(t.Input.ID.Name).SetHeader("Content-Type", string(p.style)).
		Param("fieldManager", p.manager).Body(p.body)
	if t.subresource != "" {
		request.SubResource(t.subresource)
	}
	if p.style == types.ApplyPatchType {
		request.Param("force", "true")
	}
	return submit(ctx, t, request, p.dryRun)
}

// post creates an object without server-side apply.
func (w *Writer) post(ctx context.Context, t Target, content map[string]any, dryRun bool) (*object.Live, error) {
	body, err := json.Marshal(content)
	if err != nil {
		return nil, err
	}
	request := w.collection(http.MethodPost, t).SetHeader("Content-Type",
		"application/json").Param("fieldManager", ApplyManager).Body(body)
	return submit(ctx, t, request, dryRun)
}

func submit(ctx context.Context, t Target, request *rest.Request, dryRun bool) (*object.Live, error) {
	if dryRun {
		request.Param("dryRun", "All")
	}
	result := request.Do(ctx)
	for _, warning := range result.Warnings() {
		if t.Warn != nil {
			t.Warn(compare.Redact(warning.Text, t.Input))
		}
	}
	return parse(result)
}

func parse(result rest.Result) (*object.Live, error) {
	if err := result.Error(); err != nil {
		return nil, err
	}
	body, err := result.Raw()
	if err != nil {
		return nil, err
	}
	return object.ParseLive(body)
}
