package helm

import (
	"errors"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/driftd/driftd/internal/cluster/discovery"
	"github.com/driftd/driftd/internal/knowntools"
	"github.com/driftd/driftd/pkg/informer"
	"github.com/driftd/driftd/pkg/object"
)

// ownerWatch follows Helm's annotations on the few live objects that several releases declare.
type ownerWatch struct {
	kinds     *discovery.View
	start     func(informer.Resource) *informer.Informer
	informers map[schema.GroupKind]*informer.Informer
}

func (w *ownerWatch) stop() {
	for _, i := range w.informers {
		i.Stop()
	}
}

func (w *ownerWatch) clusterScoped(kind schema.GroupKind) bool {
	resource, known := findKind(w.kinds, kind)
	return known && !resource.Namespaced
}

func findKind(kinds *discovery.View, kind schema.GroupKind) (informer.Resource, bool) {
	resource, err := kinds.Preferred(kind)
	return resource, err == nil && resource.Kind != ""
}

// read returns the release that each object's annotations name, and whether any is still being read.
func (w *ownerWatch) read(shared duplicates) (owners map[object.ID]releaseID, pending bool) {
	selections := map[schema.GroupKind]informer.Selection{}
	for key := range shared {
		kind := key.GroupKind()
		if selections[kind] == nil {
			selections[kind] = informer.Selection{}
		}
		selections[kind][key.Namespace] = append(selections[kind][key.Namespace], key.Name)
	}
	for kind, i := range w.informers {
		if selections[kind] == nil {
			i.Stop()
			delete(w.informers, kind)
		}
	}
	for kind, selection := range selections {
		if resource, known := findKind(w.kinds, kind); known && w.informers[kind] == nil {
			w.informers[kind] = w.start(resource)
		}
		if i := w.informers[kind]; i != nil {
			i.Want(selection)
		}
	}

	owners = map[object.ID]releaseID{}
	for key := range shared {
		if i := w.informers[key.GroupKind()]; i != nil {
			// An object that cannot be read has no owner here, and the engine reports why.
			live, err := i.Get(key.Namespace, key.Name)
			pending = pending || errors.Is(err, informer.ErrPending)
			if live != nil {
				owner := knowntools.HelmReleaseOf(live.Metadata())
				owners[key] = releaseID{owner.Namespace, owner.Name}
			}
		}
	}
	return owners, pending
}
