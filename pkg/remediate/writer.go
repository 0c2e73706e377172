// Package remediate turns findings into writes: it repairs, applies and prunes
// objects, and tells when a change has rolled out.
//
// Every write is guarded by the version that was judged, and every step leaves
// the cluster in a state from which the next call can finish. Nothing is kept
// between calls. No error holds a Secret's value.
package remediate

import (
	"context"
	"fmt"
	"net/http"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"

	"github.com/driftd/driftd/pkg/compare"
	"github.com/driftd/driftd/pkg/object"
)

// The field managers that driftd writes as. They must differ: a server-side
// apply deletes whatever its manager owned and now leaves out.
const (
	ApplyManager  = "driftd"
	RepairManager = "driftd-repair"
)

// requestTimeout leaves room for an admission webhook, which may take 30 seconds.
const requestTimeout = 45 * time.Second

// Target is one object as it was judged.
type Target struct {
	Resource schema.GroupVersionResource
	// Input.Live is the version that was judged, or nil for an absent object.
	Input  compare.Input
	Result compare.Result
	// Judge gives the verdict on another version of the object.
	Judge func(*object.Live) (compare.Result, error)
	// Former, if known, is the object as it was when last in sync. It names the
	// deployer once a deletion or an edit has wiped that from the cluster.
	Former *object.Live
}

// Outcome is what a write achieved.
type Outcome struct {
	// Live is the newest version that the server returned. It is nil after a dry run.
	Live *object.Live
	// Remaining holds the findings that the write should have ended, and did not.
	Remaining []compare.Finding
}

// Writer sends writes to one cluster. It is safe for concurrent use.
type Writer struct {
	rest       rest.Interface
	comparator *compare.Comparator
}

// NewWriter returns a Writer that classes field managers as the comparator
// does. It has no rate limit of its own.
func NewWriter(config *rest.Config, comparator *compare.Comparator) (*Writer, error) {
	config = dynamic.ConfigFor(config)
	config.QPS, config.RateLimiter = -1, nil
	config.AcceptContentTypes = "application/json"
	client, err := rest.UnversionedRESTClientFor(config)
	if err != nil {
		return nil, fmt.Errorf("set up a client for writes: %w", err)
	}
	return &Writer{rest: client, comparator: comparator}, nil
}

// address is where one object is served.
type address struct {
	resource        schema.GroupVersionResource
	namespace, name string
}

func (t Target) address() address {
	return address{t.Resource, t.Input.ID.Namespace, t.Input.ID.Name}
}

func (w *Writer) request(verb string, at address) *rest.Request {
	root := "/apis/" + at.resource.Group
	if at.resource.Group == "" {
		root = "/api"
	}
	return w.rest.Verb(verb).AbsPath(root, at.resource.Version).
		NamespaceIfScoped(at.namespace, at.namespace != "").Resource(at.resource.Resource).Name(at.name).
		Timeout(requestTimeout)
}

// get returns nil for an absent object.
func (w *Writer) get(ctx context.Context, at address) (*object.Live, error) {
	live, err := send(ctx, w.request(http.MethodGet, at))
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

func (w *Writer) patch(ctx context.Context, at address, p write) (*object.Live, error) {
	request := w.request(http.MethodPatch, at).SetHeader("Content-Type", string(p.style)).
		Param("fieldManager", p.manager).Body(p.body)
	if p.style == types.ApplyPatchType {
		request.Param("force", "true")
	}
	if p.dryRun {
		request.Param("dryRun", "All")
	}
	return send(ctx, request)
}

func send(ctx context.Context, request *rest.Request) (*object.Live, error) {
	result := request.Do(ctx)
	if err := result.Error(); err != nil {
		return nil, err
	}
	body, err := result.Raw()
	if err != nil {
		return nil, err
	}
	return object.ParseLive(body)
}
