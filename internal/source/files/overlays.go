package files

import (
	"path"
	"slices"
	"strings"

	"github.com/driftd/driftd/pkg/manifest"
)

// kustomization is one that a walk has found.
type kustomization struct {
	index int // among the tree's units
	rel   string
	*unit
}

// kustomization adds the folder dir, and builds it if any of its inputs has changed.
func (w *walker) kustomization(rel, dir string) {
	key := w.root.key(kustomizationUnit, rel)
	u := w.root.draft.builds[key]
	if u == nil || u.build.dir != dir || u.build.change() != noChange {
		b, c := kustomize(w.ctx, w.root.kustomizeJob(rel, dir))
		if u != nil && len(c.Errors) > 0 {
			// A base is still a base while its overlay is broken.
			b.addBases(u.build)
		}
		u = w.root.newUnit(kustomizationUnit, rel, c)
		u.build = b
	}
	for path := range u.build.lookups {
		w.trace(path)
	}
	w.builds[key] = u
	w.found = append(w.found, kustomization{len(w.units), rel, u})
	w.units = append(w.units, u)
}

func (r *root) kustomizeJob(rel, dir string) kustomizeJob {
	naming := &root{given: r.given, several: r.several, single: r.single, exclude: r.exclude} // the build may outlast this scan
	return kustomizeJob{
		dir: dir, rel: rel, command: path.Join(r.base(), rel), source: naming.name, excludes: naming.excludes,
		substitutes: substitutes{overlay: r.overlay}, tools: r.tools,
	}
}

// chooseOverlays leaves only the kustomizations that no other one includes.
// Overlays of one base are taken for alternatives, of which the user must pick one.
func (w *walker) chooseOverlays() {
	var tops []kustomization
	for _, k := range w.found {
		user := slices.IndexFunc(w.found, func(other kustomization) bool {
			return other.build.includesBuild(k.build) && !k.build.includesBuild(other.build)
		})
		switch {
		case user >= 0:
			w.replace(k, skip(k.name, "part of the kustomization "+w.found[user].name))
		case k.build.component && k.rel != ".":
			w.replace(k, skip(k.name, "a kustomize component that nothing here uses"))
		case !k.excluded:
			tops = append(tops, k)
		}
	}
	siblingOverlays := slices.DeleteFunc(slices.Clone(tops), func(k kustomization) bool {
		return !slices.ContainsFunc(tops, func(other kustomization) bool {
			return other.unit != k.unit && !k.build.cyclic && !other.build.cyclic && other.build.sharesBase(k.build)
		})
	})
	if len(siblingOverlays) == 0 {
		return
	}
	var choices []string
	for _, k := range siblingOverlays {
		choices = append(choices, path.Join(w.root.given, k.rel))
		w.replace(k, skip(k.name, "one of several overlays"))
	}
	w.addSkipped(".", manifest.Failure(manifest.Errorf(0, manifest.ReasonKustomize,
		"several overlays share a base: pick the one for this cluster and give it as the path (%s)", strings.Join(choices, ", "),
	).In(w.root.given)))
}

func (w *walker) replace(k kustomization, c *manifest.Snapshot) {
	w.units[k.index] = w.newSkippedUnit(k.rel, c)
	// Publishing has mixed earlier objects into it, so it cannot be used again.
	if k.published && len(k.Errors) > 0 {
		delete(w.builds, k.unitKey)
	}
}

func (b *build) includesBuild(other *build) bool {
	_, ok := b.bases[other.dir]
	return ok
}

func (b *build) sharesBase(other *build) bool {
	for dir, resources := range b.bases {
		if resources && other.bases[dir] {
			return true
		}
	}
	return false
}

func (b *build) addBases(from *build) {
	for dir, resources := range from.bases {
		b.bases[dir] = b.bases[dir] || resources
	}
}
