package gitops

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/metadata"

	"github.com/driftd/driftd/internal/cluster/discovery"
	"github.com/driftd/driftd/internal/source/gitops/build"
	"github.com/driftd/driftd/internal/wake"
	"github.com/driftd/driftd/pkg/informer"
	"github.com/driftd/driftd/pkg/object"
)

// cluster implements build.Cluster. It starts a watch for whatever it is asked
// for, and ends those that were not asked for between two calls of dropUnused.
type cluster struct {
	ctx      context.Context // parent of the watches
	client   *informer.Client
	kinds    *discovery.View
	metadata metadata.Interface
	dynamic  dynamic.Interface
	// changed is sent when an answer may be different.
	changed wake.Signal

	mu      sync.Mutex
	watches map[watchKey]*watch

	eventMu sync.Mutex
	event   chan struct{} // closed and replaced at each event
}

func newCluster(ctx context.Context, client *informer.Client, metadata metadata.Interface, dynamic dynamic.Interface) *cluster {
	return &cluster{
		ctx: ctx, client: client, metadata: metadata, dynamic: dynamic,
		changed: wake.NewSignal(), watches: map[watchKey]*watch{}, event: make(chan struct{}),
	}
}

func (c *cluster) Host() string { return c.client.Host() }

func dataResource(id object.ID) informer.Resource {
	resource := corev1.SchemeGroupVersion.WithResource(strings.ToLower(id.Kind) + "s")
	return informer.Resource{GroupVersionResource: resource, Kind: id.Kind, Namespaced: true}
}

func (c *cluster) ChangedAt(ctx context.Context, id object.ID) (changed time.Time, _ error) {
	options := informer.Options{FieldSelector: "metadata.name=" + id.Name, MetadataOnly: true}
	w := c.watch(watchKey{kind: id.GroupKind(), name: id.Name, metadata: true}, dataResource(id), options, id.Namespace)
	live, err := await(ctx, c, func() (*object.Live, error) { return w.Get(id.Namespace, id.Name) })
	if live == nil {
		return changed, err
	}
	for _, m := range live.Managers {
		if m.Time().After(changed) {
			changed = m.Time()
		}
	}
	return changed, nil
}

func (c *cluster) Data(ctx context.Context, id object.ID) (map[string]string, error) {
	typed := &informer.Typed{Example: &corev1.ConfigMap{}}
	if id.Kind == "Secret" {
		typed.Example = &corev1.Secret{}
	}
	// With this selector, access to the one name is enough.
	options := informer.Options{FieldSelector: "metadata.name=" + id.Name, Typed: typed}
	w := c.watch(watchKey{kind: id.GroupKind(), name: id.Name}, dataResource(id), options, id.Namespace)
	listers, err := await(ctx, c, func() (informer.Listers, error) { return w.Listers(id.Namespace) })
	if err != nil {
		return nil, err
	}
	data := map[string]string{}
	if id.Kind == "Secret" {
		var secret *corev1.Secret
		secret, err = listers.Secrets().Secrets(id.Namespace).Get(id.Name)
		if err == nil {
			for key, value := range secret.Data {
				data[key] = string(value)
			}
		}
	} else {
		var configMap *corev1.ConfigMap
		configMap, err = listers.ConfigMaps().ConfigMaps(id.Namespace).Get(id.Name)
		if err == nil {
			maps.Copy(data, configMap.Data)
		}
	}
	if apierrors.IsNotFound(err) {
		return nil, nil
	}
	return data, err
}

func (c *cluster) Get(ctx context.Context, id object.ID) (*object.Live, error) {
	w, err := c.watchKind(id.GroupKind(), id.Namespace)
	if w == nil {
		return nil, err
	}
	return await(ctx, c, func() (*object.Live, error) { return w.Get(id.Namespace, id.Name) })
}

func (c *cluster) list(ctx context.Context, kind schema.GroupKind, namespace string) ([]*object.Live, error) {
	w, err := c.watchKind(kind, namespace)
	if w == nil {
		return nil, err
	}
	return await(ctx, c, func() ([]*object.Live, error) { return w.List(namespace) })
}

// prefetch selects the namespaces of many objects at once, which takes one list where one by one would take many.
func (c *cluster) prefetch(ids []object.ID) {
	namespaces := map[schema.GroupKind][]string{}
	for _, id := range ids {
		namespaces[id.GroupKind()] = append(namespaces[id.GroupKind()], id.Namespace)
	}
	for kind, all := range namespaces {
		_, _ = c.watchKind(kind, all...) // Get reports the error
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
