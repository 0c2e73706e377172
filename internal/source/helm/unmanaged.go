package helm

import (
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/driftd/driftd/internal/source"
	"github.com/driftd/driftd/pkg/manifest"
	"github.com/driftd/driftd/pkg/object"
)

// Helm creates a chart's hooks and the CRDs in its crds/, but leaves them out of the release's manifest and does
// not manage them afterwards. They are compared, and never written.
const (
	hookNoWrite = "it is a Helm hook, which only the chart's next release may replace"
	crdNoWrite  = "it is from the chart's crds/, which Helm does not upgrade: apply what `helm show crds` prints"
)

// parseUnmanaged returns the objects in files of a record. Helm may never have read such
// a file, so one that does not parse is skipped and is no error of the release.
func parseUnmanaged(id releaseID, files map[string][]byte) *manifest.Snapshot {
	all, parser := &manifest.Snapshot{}, manifest.Parser{Sent: true}
	for _, name := range slices.Sorted(maps.Keys(files)) {
		parsed := parser.Parse(id.application()+"/"+name, files[name])
		all.Objects = append(all.Objects, parsed.Objects...)
		for _, err := range parsed.Errors {
			all.Skipped = append(all.Skipped, manifest.Skipped{Source: err.Source, Reason: err.Err.Error()})
		}
	}
	return all
}

// readUnmanaged reads the deployed revision's CRDs and, unless Helm is or was at work on a newer one, its hooks.
func (r *release) readUnmanaged() {
	if r.deployed.err != nil {
		return
	}
	managed := sets.New[object.ID]()
	for _, o := range r.manifests.Objects {
		managed.Insert(o.IDIn(r.namespace))
	}
	isManaged := func(o *manifest.Object) bool { return managed.Has(o.IDIn(r.namespace)) }
	r.crds = *r.deployed.crds()
	r.crds.Objects = slices.DeleteFunc(slices.Clone(r.crds.Objects),
		func(o *manifest.Object) bool { return !isCRD(o) || isManaged(o) })
	if r.upcoming == nil {
		r.hooks = *r.deployed.hooks()
		r.hooks.Objects = slices.DeleteFunc(slices.Clone(r.hooks.Objects), isManaged)
	}
}

func (r *release) unmanaged() []*manifest.Object {
	return slices.Concat(r.crds.Objects, r.hooks.Objects)
}

// leaveDisputed adds a reason for each object of which the releases have different versions. Any may be the live one.
func (d duplicates) leaveDisputed(reasons map[*manifest.Object]string) {
	for _, declarations := range d {
		for _, one := range declarations {
			differs := func(other declaration) bool { return !one.object.SameJSON(other.object) }
			i := slices.IndexFunc(declarations, differs)
			if i >= 0 && reasons[one.object] == "" {
				reasons[one.object] = declarations[i].release.id.application() + " has another version of it"
			}
		}
	}
}

// leftOut returns, for each of a release's unmanaged objects, why it is not judged, or "".
func (r *release) leftOut(reasons map[*manifest.Object]string) (own []string) {
	for _, o := range r.unmanaged() {
		own = append(own, reasons[o])
	}
	return own
}

// addUnmanaged adds a release's CRDs and hooks to its application. leftOut is what release.leftOut returned.
func addUnmanaged(a *source.Application, r *release, leftOut []string) {
	if len(leftOut)+len(r.crds.Skipped)+len(r.hooks.Skipped) == 0 {
		return
	}
	all := *a.Manifests
	all.Objects, all.Skipped = slices.Clone(all.Objects), slices.Concat(all.Skipped, r.crds.Skipped, r.hooks.Skipped)
	a.Manifests, a.Policy.Unmanaged = &all, map[*manifest.Object]string{}
	for i, o := range r.unmanaged() {
		if leftOut[i] != "" {
			all.Skipped = append(all.Skipped, o.Skip(leftOut[i]))
			continue
		}
		all.Objects, a.Policy.Unmanaged[o] = append(all.Objects, o), hookNoWrite
		if i < len(r.crds.Objects) {
			a.Policy.Unmanaged[o] = crdNoWrite
		}
	}
}
