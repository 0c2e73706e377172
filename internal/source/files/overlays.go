package files

import (
	"context"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/driftd/driftd/internal/source/git"
	"github.com/driftd/driftd/internal/source/kustomize"
	"github.com/driftd/driftd/pkg/manifest"
)

// kustomization is one that a walk has found.
type kustomization struct {
	*kustomize.Kustomization
	rel, dir string // dir has no links in it
	index    int    // among the tree's units
	inputs   *Inputs
	// built is nil unless it is built: one that another includes is not.
	built *unit
}

// kustomization adds the folder dir, and loads it again if any of its inputs has changed.
func (w *walker) kustomization(rel, dir string) {
	var k kustomization
	if i := slices.IndexFunc(w.old.kustomizations, func(old *kustomization) bool { return old.rel == rel }); i >= 0 {
		k = *w.old.kustomizations[i]
	}
	if k.dir != dir || k.inputs.Changed() {
		old := k.Kustomization
		k = kustomization{rel: rel, dir: dir, inputs: w.root.newInputs()}
		k.Kustomization = w.root.loadKustomization(k.inputs, rel, dir)
		if old != nil && k.Failed() { // a base is still a base while its overlay is broken
			maps.Copy(k.Bases, old.Bases)
		}
	}
	k.index = len(w.units)
	w.units, w.kustomizations = append(w.units, nil), append(w.kustomizations, &k)
}

func (r *root) loadKustomization(in *Inputs, rel, dir string) *kustomize.Kustomization {
	options := kustomize.Options{
		FS: inputsFS{in}, Dir: dir, Command: path.Join(r.base(), rel), Tools: r.tools,
		Name: func(file string) string { return r.name(path.Join(rel, relativeSlash(dir, file))) },
	}
	if r.anyFile {
		if checkout := git.Root(dir); checkout != "" {
			in.root, options.AnyFile = checkout, true
		}
	}
	return kustomize.Load(options)
}

// chooseOverlays builds only the kustomizations that no other one includes.
// Overlays of one base are taken for alternatives, of which the user must pick one.
func (w *walker) chooseOverlays(ctx context.Context) {
	var tops []*kustomization
	for _, k := range w.kustomizations {
		user := slices.IndexFunc(w.kustomizations, func(other *kustomization) bool {
			return other.includes(k) && !k.includes(other)
		})
		switch {
		case user >= 0:
			w.leaveOut(k, "part of the kustomization "+w.root.name(w.kustomizations[user].rel))
		case k.IsComponent() && k.rel != ".":
			w.leaveOut(k, "a kustomize component that nothing here uses")
		case w.root.excludes(k.rel):
			w.build(ctx, k) // for the names that a prune must spare
		default:
			tops = append(tops, k)
		}
	}
	var choices []string
	for _, k := range tops {
		if slices.ContainsFunc(tops, k.sharesBase) {
			choices = append(choices, path.Join(w.root.given, k.rel))
			w.leaveOut(k, "one of several overlays")
		} else {
			w.build(ctx, k)
		}
	}
	if len(choices) > 0 {
		w.fail(".", manifest.Errorf(0, manifest.ReasonKustomize,
			"several overlays share a base: pick the one for this cluster and give it as the path (%s)",
			strings.Join(choices, ", ")))
	}
}

func (w *walker) leaveOut(k *kustomization, reason string) {
	k.built, w.units[k.index] = nil, w.root.newUnit(k.rel, skipped(w.root.name(k.rel), reason))
}

func (w *walker) build(ctx context.Context, k *kustomization) {
	w.loads = append(w.loads, func(*manifest.Parser) {
		if k.built == nil {
			built := k.inputs.build(ctx, k.Kustomization)
			built.SetLastChange(lastChangeOf(slices.Collect(maps.Keys(k.inputs.files))...))
			for _, o := range built.Objects {
				o.Unit = w.root.name(k.rel)
			}
			k.built = w.root.newUnit(k.rel, w.root.withoutExcludedFiles(built))
		}
		w.units[k.index] = k.built
	})
}

// withoutExcludedFiles skips the objects of a build that are declared in an excluded file.
func (r *root) withoutExcludedFiles(built *manifest.Snapshot) *manifest.Snapshot {
	isExcluded := func(source manifest.Source) bool {
		if r.several {
			return r.excludes(relativeSlash(r.base(), source.File))
		}
		return r.excludes(source.File)
	}
	out := &manifest.Snapshot{Errors: built.Errors}
	for _, o := range built.Objects {
		if isExcluded(o.Source) {
			out.Skipped = append(out.Skipped, o.Skip(skipExcluded))
		} else {
			out.Objects = append(out.Objects, o)
		}
	}
	for _, s := range built.Skipped {
		s.Empty = s.Empty && !isExcluded(s.Source)
		out.Skipped = append(out.Skipped, s)
	}
	return out
}

func (k *kustomization) includes(other *kustomization) bool {
	_, ok := k.Bases[other.dir]
	return ok
}

func (k *kustomization) sharesBase(other *kustomization) bool {
	if other == k || k.Cyclic || other.Cyclic {
		return false
	}
	for dir, resources := range k.Bases {
		if resources && other.Bases[dir] {
			return true
		}
	}
	return false
}
