package engine

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"slices"
	"sync"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/driftd/driftd/pkg/compare"
	"github.com/driftd/driftd/pkg/informer"
	"github.com/driftd/driftd/pkg/object"
)

var (
	horizontalPodAutoscaler = schema.GroupKind{Group: "autoscaling", Kind: "HorizontalPodAutoscaler"}
	scaledObject            = schema.GroupKind{Group: "keda.sh", Kind: "ScaledObject"}
)

// autoscalers knows which autoscalers target which objects, declared or not.
type autoscalers struct {
	engine *Engine
	// The planner's goroutine owns namespaces, and alone writes feeds.
	namespaces sets.Set[string]

	mu    sync.Mutex
	feeds map[schema.GroupKind]*feed
}

// feed is what is known of one kind of autoscaler. autoscalers.mu guards the maps.
type feed struct {
	resource informer.Resource
	informer *informer.Informer
	// health has an entry for each namespace that has been heard of.
	health   map[string]error
	targets  map[[2]string]object.ID
	byTarget map[object.ID][]compare.Autoscaler
}

func newAutoscalers(e *Engine) *autoscalers {
	return &autoscalers{engine: e, feeds: map[schema.GroupKind]*feed{}}
}

// follow watches the autoscalers in these namespaces, of each kind that is served.
func (a *autoscalers) follow(ctx context.Context, c *catalog, namespaces sets.Set[string]) {
	moved := !namespaces.Equal(a.namespaces)
	a.namespaces = namespaces
	for _, kind := range []schema.GroupKind{horizontalPodAutoscaler, scaledObject} {
		resource, err := c.preferred(kind)
		needed, f := err == nil && len(namespaces) > 0, a.feeds[kind]
		if f != nil && (!needed || f.resource != resource) {
			f.informer.Stop()
			a.replace(kind, nil)
			f = nil
		}
		switch {
		case f == nil && needed:
			f = a.start(ctx, resource, c.upset)
			a.replace(kind, f)
		case f == nil || !moved:
			continue
		}
		selection := informer.Selection{}
		for namespace := range namespaces {
			selection[namespace] = nil
		}
		f.informer.Want(selection)
		a.mu.Lock()
		f.forgetOutside(namespaces)
		a.mu.Unlock()
	}
}

func (a *autoscalers) start(ctx context.Context, resource informer.Resource, upset func()) *feed {
	f := &feed{
		resource: resource, health: map[string]error{},
		targets: map[[2]string]object.ID{}, byTarget: map[object.ID][]compare.Autoscaler{},
	}
	f.informer = a.engine.start(ctx, resource, informer.Options{
		Optional: true, Upset: upset, Handler: func(event informer.Event) { a.observe(f, event) },
	})
	return f
}

func (a *autoscalers) replace(kind schema.GroupKind, f *feed) {
	a.mu.Lock()
	old := a.feeds[kind]
	if a.feeds[kind] = f; f == nil {
		delete(a.feeds, kind)
	}
	a.mu.Unlock()
	if old != nil {
		for namespace := range a.namespaces {
			a.doubtNamespace(namespace)
		}
	}
}

func (f *feed) forgetOutside(namespaces sets.Set[string]) {
	for namespace := range f.health {
		if !namespaces.Has(namespace) {
			delete(f.health, namespace)
		}
	}
	for key := range f.targets {
		if !namespaces.Has(key[0]) {
			f.remove(key)
		}
	}
}

func (f *feed) remove(key [2]string) {
	target := f.targets[key]
	delete(f.targets, key)
	f.byTarget[target] = slices.DeleteFunc(f.byTarget[target], func(a compare.Autoscaler) bool { return a.Name == key[1] })
	if len(f.byTarget[target]) == 0 {
		delete(f.byTarget, target)
	}
}

func (a *autoscalers) observe(f *feed, event informer.Event) {
	if event.Name == "" {
		a.mu.Lock()
		f.health[event.Namespace] = event.Err
		a.mu.Unlock()
		a.doubtNamespace(event.Namespace)
		return
	}
	key := [2]string{event.Namespace, event.Name}
	target, autoscaler, present := parseAutoscaler(f.resource.Kind, event.Live)
	a.mu.Lock()
	oldTarget := f.targets[key]
	same := present && slices.Contains(f.byTarget[target], autoscaler) // most events are of its status
	if !same {
		if f.remove(key); present {
			f.targets[key], f.byTarget[target] = target, append(f.byTarget[target], autoscaler)
		}
	}
	a.mu.Unlock()
	if same {
		return
	}
	e := a.engine
	e.mu.Lock()
	defer e.mu.Unlock()
	for _, id := range []object.ID{oldTarget, target} {
		if r := e.records[id]; r != nil {
			e.doubt(r)
		}
	}
}

func (a *autoscalers) doubtNamespace(namespace string) {
	e := a.engine
	e.mu.Lock()
	defer e.mu.Unlock()
	for _, r := range e.inNamespace(namespace) {
		if k := r.declaration.kind; k != nil && k.scalable() {
			e.doubt(r)
		}
	}
}

// parseAutoscaler reads both kinds: a ScaledObject names its target as a HorizontalPodAutoscaler does, but with defaults.
func parseAutoscaler(kind string, live *object.Live) (object.ID, compare.Autoscaler, bool) {
	var hpa autoscalingv2.HorizontalPodAutoscaler
	if live == nil || json.Unmarshal(live.Body, &hpa) != nil {
		return object.ID{}, compare.Autoscaler{}, false
	}
	ref := hpa.Spec.ScaleTargetRef
	autoscaler := compare.Autoscaler{Kind: kind, Name: live.Name, Min: 1, Max: int64(hpa.Spec.MaxReplicas)}
	if hpa.Spec.MinReplicas != nil {
		autoscaler.Min = int64(*hpa.Spec.MinReplicas)
	}
	if kind == scaledObject.Kind {
		autoscaler = compare.Autoscaler{Kind: kind, Name: live.Name, AnyCount: true}
		ref.APIVersion, ref.Kind = cmp.Or(ref.APIVersion, "apps/v1"), cmp.Or(ref.Kind, "Deployment")
	}
	group := schema.FromAPIVersionAndKind(ref.APIVersion, ref.Kind).Group
	return object.ID{Group: group, Kind: ref.Kind, Namespace: live.Namespace, Name: ref.Name}, autoscaler, true
}

// of returns the autoscalers that are known to target an object, and why there
// may be more. That is informer.ErrPending until each kind has been listed.
func (a *autoscalers) of(id object.ID, k *kind) (found []compare.Autoscaler, err error) {
	if !k.scalable() {
		return nil, nil
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	for _, kind := range []schema.GroupKind{horizontalPodAutoscaler, scaledObject} {
		f := a.feeds[kind]
		if f == nil {
			continue
		}
		switch failure, heard := f.health[id.Namespace]; {
		case !heard:
			err = informer.ErrPending
		case failure == nil:
			found = append(found, f.byTarget[id]...)
		case !errors.Is(err, informer.ErrPending):
			err = failure
		}
	}
	return found, err
}

// current reports whether all that was readable of a namespace's autoscalers is
// being watched at this moment. If not, its scalable objects will be judged again.
func (a *autoscalers) current(namespace string) bool {
	var trusted []*informer.Informer
	a.mu.Lock()
	for _, f := range a.feeds {
		if f.health[namespace] == nil {
			trusted = append(trusted, f.informer)
		}
	}
	a.mu.Unlock()
	return !slices.ContainsFunc(trusted, func(i *informer.Informer) bool { return !i.Current(namespace) })
}

// insist keeps asking for autoscalers that the identity may not read, now that a verdict depends on them.
func (a *autoscalers) insist() {
	for _, watcher := range a.informers() {
		watcher.Insist()
	}
}

func (a *autoscalers) stop() {
	for _, watcher := range a.informers() {
		watcher.Stop()
	}
}

func (a *autoscalers) informers() (all []*informer.Informer) {
	a.mu.Lock()
	defer a.mu.Unlock()
	for _, f := range a.feeds {
		all = append(all, f.informer)
	}
	return all
}
