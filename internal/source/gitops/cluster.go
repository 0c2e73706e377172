package gitops

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/driftd/driftd/internal/cluster/discovery"
	"github.com/driftd/driftd/internal/source/gitops/build"
	"github.com/driftd/driftd/pkg/informer"
	"github.com/driftd/driftd/pkg/object"
)

// cluster implements build.Cluster. It starts a watch for whatever it is asked
// for, and ends those that were not asked for between two calls of dropUnused.
type cluster struct {
	ctx    context.Context // parent of the watches
	client *informer.Client
	kinds  *discovery.View
	// changed is called when an answer may be different.
	changed func()

	mu      sync.Mutex
	watches map[watchKey]*watch

	eventMu sync.Mutex
	event   chan struct{} // closed and replaced at each event
}

func newCluster(ctx context.Context, client *informer.Client, kinds *discovery.Cache, changed func()) *cluster {
	return &cluster{
		ctx: ctx, client: client, kinds: kinds.View(changed), changed: changed,
		watches: map[watchKey]*watch{}, event: make(chan struct{}),
	}
}

func (c *cluster) Host() string { return c.client.Host() }

func (c *cluster) Get(ctx context.Context, id object.ID) (*object.Live, error) {
	key := watchKey{kind: id.GroupKind()}
	if id.Group == "" { // a ConfigMap or a Secret, for which access to the one name must be enough
		key.name = id.Name
	}
	w, err := c.watch(key, id.Namespace)
	if w == nil {
		return nil, err
	}
	return await(ctx, c, func() (*object.Live, error) { return w.Get(id.Namespace, id.Name) })
}

func (c *cluster) List(ctx context.Context, q build.Query) ([]*object.Live, error) {
	key := watchKey{kind: q.Kind, labels: q.Labels, clusterWide: q.Namespace == informer.AllNamespaces}
	w, err := c.watch(key, q.Namespace)
	if w == nil {
		return nil, err
	}
	return await(ctx, c, func() ([]*object.Live, error) { return w.List(q.Namespace) })
}

// prefetch selects the namespaces of many objects at once, which takes one list where one by one would take many.
func (c *cluster) prefetch(ids []object.ID) {
	namespaces := map[schema.GroupKind][]string{}
	for _, id := range ids {
		namespaces[id.GroupKind()] = append(namespaces[id.GroupKind()], id.Namespace)
	}
	for kind, all := range namespaces {
		_, _ = c.watch(watchKey{kind: kind}, all...) // Get reports the error
	}
}

func (c *cluster) Capabilities(context.Context) (build.Capabilities, error) {
	served, err := c.discover()
	if err != nil {
		return build.Capabilities{}, err
	}
	var apis []string
	for _, r := range served.Resources() {
		apis = append(apis, r.GroupVersion().String(), r.GroupVersion().String()+"/"+r.Kind)
	}
	slices.Sort(apis)
	return build.Capabilities{KubeVersion: served.Version, APIVersions: slices.Compact(apis)}, nil
}

// discover returns what the server serves.
func (c *cluster) discover() (*informer.Discovery, error) {
	c.kinds.Update(c.ctx, discovery.Interest{AllGroups: true}) // a chart may test for any API
	served, err := c.kinds.Served()
	if served != nil { // through an outage, the last answer stays in force
		return served, nil
	}
	return nil, cmp.Or(err, c.ctx.Err())
}

// resource finds a kind in the version that the server prefers.
func (c *cluster) resource(kind schema.GroupKind) (informer.Resource, error) {
	served, err := c.discover()
	if err != nil {
		return informer.Resource{}, err
	}
	return served.Preferred(kind)
}
