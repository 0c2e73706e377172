package helm

import (
	"errors"
	"fmt"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/driftd/driftd/internal/cluster/discovery"
	"github.com/driftd/driftd/internal/source"
	"github.com/driftd/driftd/internal/source/helm/fluxrelease"
	"github.com/driftd/driftd/pkg/informer"
	"github.com/driftd/driftd/pkg/manifest"
	"github.com/driftd/driftd/pkg/object"
)

// Flux labels each object of a release with the HelmRelease that installs it.
const (
	fluxNameLabel      = fluxrelease.Group + "/name"
	fluxNamespaceLabel = fluxrelease.Group + "/namespace"
)

// fluxOwner returns the HelmRelease that the objects' labels name, if any.
func fluxOwner(s *manifest.Snapshot) releaseID {
	for _, o := range s.Objects {
		labels := o.Metadata().Labels
		if id := (releaseID{labels[fluxNamespaceLabel], labels[fluxNameLabel]}); id.name != "" &&
			validation.IsDNS1123Label(id.namespace) == nil {
			return id
		}
	}
	return releaseID{}
}

// fluxWatch finds the live HelmReleases that install releases.
type fluxWatch struct {
	kinds    *discovery.View
	start    func(informer.Resource) *informer.Informer
	resource informer.Resource
	informer *informer.Informer // nil unless the kind is served
	parsed   map[*object.Live]source.HelmRelease
}

func (w *fluxWatch) stop() {
	if w.informer != nil {
		w.informer.Stop()
		w.informer = nil
	}
}

// read returns the HelmRelease of each release that Flux installs, and whether any are still being read.
//
// A HelmRelease counts only if it is beside the release's records or the
// release names it, so that one in another tenant's namespace hides no drift.
func (w *fluxWatch) read(releases []*release) (helmReleases map[releaseID]source.HelmRelease, pending bool) {
	w.followKind()
	namespaces := sets.New[string]()
	for _, r := range releases {
		namespaces.Insert(r.id.namespace, r.flux.namespace)
	}
	installs, failed := w.list(namespaces.Delete(""))

	helmReleases = map[releaseID]source.HelmRelease{}
	for _, r := range releases {
		if t, ok := installs[installer{r.flux, r.id}]; ok {
			helmReleases[r.id] = t
		} else if t, ok := installs[installer{releaseID{namespace: r.id.namespace}, r.id}]; ok {
			helmReleases[r.id] = t
		} else if err := failed[r.flux.namespace]; err != nil {
			origin := fluxrelease.Kind + " " + r.flux.String()
			helmReleases[r.id] = source.HelmRelease{
				Origin: origin, ReadOnly: fmt.Sprintf("Flux installs it, and the %s cannot be read: %v", origin, err),
			}
		}
	}
	for _, err := range failed {
		pending = pending || errors.Is(err, informer.ErrPending)
	}
	return helmReleases, pending
}

// installer pairs a HelmRelease with the release that it installs. A
// HelmRelease with no name stands for any in its namespace.
type installer struct{ helmRelease, release releaseID }

func (w *fluxWatch) list(
	namespaces sets.Set[string],
) (installs map[installer]source.HelmRelease, failed map[string]error) {
	installs, failed = map[installer]source.HelmRelease{}, map[string]error{}
	if w.informer == nil {
		_, err := w.kinds.Served()
		for namespace := range namespaces {
			failed[namespace] = err
		}
		return installs, failed
	}
	w.informer.Want(selectAll(namespaces))
	parsed := map[*object.Live]source.HelmRelease{}
	for namespace := range namespaces {
		objects, err := w.informer.List(namespace)
		failed[namespace] = err
		for _, live := range objects {
			t, known := w.parsed[live]
			if !known {
				t = parseLive(live)
			}
			parsed[live] = t
			installed := releaseID{t.Namespace, t.Name}
			installs[installer{releaseID{namespace, live.Name}, installed}] = t
			installs[installer{releaseID{namespace: namespace}, installed}] = t
		}
	}
	w.parsed = parsed
	return installs, failed
}

// parseLive returns the zero value for a HelmRelease that installs nothing in this cluster.
func parseLive(live *object.Live) source.HelmRelease {
	helmRelease, err := fluxrelease.ParseLive(live)
	if err != nil {
		return source.HelmRelease{}
	}
	return helmRelease
}

// followKind has the informer follow the version in which HelmReleases are now served, if any.
func (w *fluxWatch) followKind() {
	resource, served := findKind(w.kinds, schema.GroupKind{Group: fluxrelease.Group, Kind: fluxrelease.Kind})
	if resource == w.resource {
		return
	}
	w.stop()
	w.resource = resource
	if served {
		w.informer = w.start(resource)
	}
}
