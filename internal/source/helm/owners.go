package helm

import (
	"context"
	"errors"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/driftd/driftd/pkg/informer"
)

// ownerWatch follows Helm's annotations on the few live objects that several releases declare.
type ownerWatch struct {
	kinds     *kinds
	informers map[schema.GroupKind]*informer.Informer
}

func (w *ownerWatch) stop() {
	for _, i := range w.informers {
		i.Stop()
	}
}

// clusterScoped returns a test of whether a kind has no namespace, for the kinds in these contests.
func (w *ownerWatch) clusterScoped(ctx context.Context, candidates contests) func(schema.GroupKind) bool {
	var reasons []string
	for key, claims := range candidates {
		if _, known := w.kinds.find(key.kind); !known {
			for _, c := range claims { // a new revision may come with the kind's CRD
				reasons = append(reasons, key.kind.String()+" "+c.release.id.String()+" "+c.release.manifests.Revision)
			}
		}
	}
	w.kinds.refresh(ctx, reasons...)
	return func(kind schema.GroupKind) bool {
		resource, known := w.kinds.find(kind)
		return known && !resource.Namespaced
	}
}

// read returns the release that each object's annotations name, and whether any is still being read.
func (w *ownerWatch) read(ctx context.Context, contested contests) (owners map[objectKey]releaseID, pending bool) {
	selections := map[schema.GroupKind]informer.Selection{}
	for key := range contested {
		if selections[key.kind] == nil {
			selections[key.kind] = informer.Selection{}
		}
		selections[key.kind][key.namespace] = append(selections[key.kind][key.namespace], key.name)
	}
	for kind, i := range w.informers {
		if selections[kind] == nil {
			i.Stop()
			delete(w.informers, kind)
		}
	}
	for kind, selection := range selections {
		if resource, known := w.kinds.find(kind); known && w.informers[kind] == nil {
			w.informers[kind] = w.kinds.client.Start(ctx, resource,
				informer.Options{MetadataOnly: true, Optional: true, Handler: func(informer.Event) { w.kinds.changed() }})
		}
		if i := w.informers[kind]; i != nil {
			i.Want(selection)
		}
	}

	owners = map[objectKey]releaseID{}
	for key := range contested {
		if i := w.informers[key.kind]; i != nil {
			// An object that cannot be read has no owner here, and the engine reports why.
			live, err := i.Get(key.namespace, key.name)
			if pending = pending || errors.Is(err, informer.ErrPending); live != nil {
				annotations := live.Metadata().Annotations
				owners[key] = releaseID{annotations[namespaceAnnotation], annotations[nameAnnotation]}
			}
		}
	}
	return owners, pending
}
