package manifest

import (
	"path"
	"slices"
	"strings"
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
	if u == nil || u.build.dir != dir || !u.build.holds() {
		b, c := kustomize(w.root, rel, dir)
		if u != nil && len(c.errors) > 0 {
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

// chooseOverlays leaves only the kustomizations that no other one includes.
// Overlays of one base are taken for alternatives, of which the user must pick one.
func (w *walker) chooseOverlays() {
	var tops []kustomization
	for _, k := range w.found {
		user := slices.IndexFunc(w.found, func(other kustomization) bool {
			return other.build.includes(k.build) && !k.build.includes(other.build)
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
	rivals := slices.DeleteFunc(slices.Clone(tops), func(k kustomization) bool {
		return !slices.ContainsFunc(tops, func(other kustomization) bool {
			return other.unit != k.unit && other.build.sharesBase(k.build)
		})
	})
	if len(rivals) == 0 {
		return
	}
	var choices []string
	for _, k := range rivals {
		choices = append(choices, path.Join(w.root.given, k.rel))
		w.replace(k, skip(k.name, "one of several overlays"))
	}
	w.remark(".", failure(errorAt(0, ReasonKustomize,
		"several overlays share a base: pick the one for this cluster and give it as the path (%s)", strings.Join(choices, ", "),
	).in(w.root.given)))
}

func (w *walker) replace(k kustomization, c content) {
	w.units[k.index] = w.newRemark(k.rel, c)
	// A commit has mixed earlier objects into it, so it cannot be used again.
	if k.committed && len(k.errors) > 0 {
		delete(w.builds, k.unitKey)
	}
}
