package autoscaler

import (
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/driftd/driftd/pkg/compare"
	"github.com/driftd/driftd/pkg/informer"
	"github.com/driftd/driftd/pkg/object"
)

// targets is what is known of the autoscalers of one kind.
type targets struct {
	// health has an entry for each namespace that has been listed, or has failed to be.
	health       map[string]error
	byAutoscaler map[types.NamespacedName]object.ID
	byTarget     map[object.ID][]compare.Autoscaler
}

func newTargets() *targets {
	return &targets{
		health:       map[string]error{},
		byAutoscaler: map[types.NamespacedName]object.ID{},
		byTarget:     map[object.ID][]compare.Autoscaler{},
	}
}

// set records an autoscaler, and returns the objects for which that changes anything.
func (t *targets) set(key types.NamespacedName, target object.ID, autoscaler compare.Autoscaler) []object.ID {
	if slices.Contains(t.byTarget[target], autoscaler) {
		return nil // most events are of its status
	}
	changed := t.remove(key)
	t.byAutoscaler[key], t.byTarget[target] = target, append(t.byTarget[target], autoscaler)
	return append(changed, target)
}

// remove forgets an autoscaler, and returns the target that it had.
func (t *targets) remove(key types.NamespacedName) []object.ID {
	target, known := t.byAutoscaler[key]
	if !known {
		return nil
	}
	delete(t.byAutoscaler, key)
	isIt := func(a compare.Autoscaler) bool { return a.Name == key.Name }
	t.byTarget[target] = slices.DeleteFunc(t.byTarget[target], isIt)
	if len(t.byTarget[target]) == 0 {
		delete(t.byTarget, target)
	}
	return []object.ID{target}
}

func (t *targets) forgetOutside(namespaces sets.Set[string]) {
	maps.DeleteFunc(t.health, func(namespace string, _ error) bool { return !namespaces.Has(namespace) })
	for key := range t.byAutoscaler {
		if !namespaces.Has(key.Namespace) {
			t.remove(key)
		}
	}
}

func (t *targets) of(id object.ID) ([]compare.Autoscaler, error) {
	switch err, listed := t.health[id.Namespace]; {
	case !listed:
		return nil, informer.ErrPending
	case err != nil:
		return nil, err
	}
	return t.byTarget[id], nil
}
