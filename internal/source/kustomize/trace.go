package kustomize

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/resid"

	"github.com/driftd/driftd/internal/source/worker"
	"github.com/driftd/driftd/pkg/manifest"
)

// identity names an object as its file or its generator declares it.
type identity struct {
	// File is the path as kustomizations list it.
	File                  string
	Kind, Namespace, Name string
}

func identityOf(kind, namespace, name string) identity {
	// Kustomize records one of these for an object that has no namespace.
	if namespace == resid.DefaultNamespace || namespace == resid.TotallyNotANamespace {
		namespace = ""
	}
	return identity{Kind: kind, Namespace: namespace, Name: name}
}

// declaration is where an object enters a build.
type declaration struct {
	identity
	resolved string           // File with no links in it
	object   *manifest.Object // nil for what is generated, or not known
}

// trace returns the declaration of each built object.
//
// Kustomize can annotate each object with its file, but then it also logs every patch on every object, and
// takes many times as long. So the objects are matched by their first names and their order. Only if that
// leaves any in doubt, as when a patch deletes one of two namesakes, does a second build ask for the files.
func (b *builder) trace(ctx context.Context, built []builtObject) ([]declaration, *manifest.Error) {
	declared := b.declarations(b.top, b.options.Dir)
	found := b.match(built, declared, false)
	if slices.Contains(found, declaration{}) {
		spec := b.top.spec
		spec.BuildMetadata = append(slices.Clip(spec.BuildMetadata), types.OriginAnnotations)
		annotated, err := b.run(ctx, spec)
		if err != nil && !errors.Is(err, worker.ErrLimit) {
			return nil, err
		}
		if len(annotated) == len(built) {
			built, found = annotated, b.match(annotated, declared, true)
		}
	}
	for i := range found {
		if found[i].File == "" {
			found[i].File = cmp.Or(built[i].Declared.File, b.top.listed)
			found[i].resolved, _, _ = b.options.FS.LookUp(found[i].File) // it stays "" if the file is off limits
		}
	}
	return found, nil
}

// declarations lists what f brings into a build, in the order of kustomize's output. dir is f's folder as it is listed.
func (b *builder) declarations(f *folder, dir string) []declaration {
	var all []declaration
	include := func(entries []string) {
		for _, entry := range entries {
			resolved, isDir, _ := b.options.FS.LookUp(join(f.dir, entry)) // Load has reported any error
			if isDir {
				all = append(all, b.declarations(b.folders[resolved], join(dir, entry))...)
				continue
			}
			for _, o := range objectsOf(b.parsed[resolved]) {
				d := declaration{identityOf(o.Kind, o.Namespace, o.Name), resolved, o}
				d.File = join(dir, entry)
				if o.APIVersion == "builtin" { // it configures a generator, such as a ConfigMapGenerator
					d.Kind, d.object = strings.TrimSuffix(o.Kind, "Generator"), nil
				}
				all = append(all, d)
			}
		}
	}
	include(f.spec.Resources)
	for _, g := range generators(&f.spec) {
		if behavior := types.NewGenerationBehavior(g.Behavior); behavior != types.BehaviorMerge &&
			behavior != types.BehaviorReplace {
			d := declaration{identity: identityOf(g.kind, g.Namespace, g.Name), resolved: f.resolved}
			d.File = join(dir, filepath.Base(f.listed))
			all = append(all, d)
		}
	}
	include(pathsOf(f.spec.Generators))
	include(f.spec.Components)
	return all
}

// objectsOf returns the objects of a file that kustomize passes on, in the order written.
func objectsOf(file *manifest.Snapshot) []*manifest.Object {
	objects := slices.Clone(file.Objects)
	for _, s := range file.Skipped {
		if s.Object != nil && !s.IsLocalConfig() {
			objects = append(objects, s.Object)
		}
	}
	slices.SortStableFunc(objects, func(a, b *manifest.Object) int { return a.Source.Line - b.Source.Line })
	return objects
}

// match returns the declaration of each built object, or the zero one if that is in doubt. It goes by
// whole names first, and then by kind, since a replacement renames an object and leaves no record.
func (b *builder) match(built []builtObject, declared []declaration, knowsFiles bool) []declaration {
	found := make([]declaration, len(built))
	for _, byName := range []bool{true, false} {
		key := func(id identity) identity {
			if !knowsFiles {
				id.File = ""
			}
			if !byName {
				id.Namespace, id.Name = "", ""
			}
			return id
		}
		candidates := map[identity][]declaration{}
		for _, d := range declared {
			candidates[key(d.identity)] = append(candidates[key(d.identity)], d)
		}
		unmatched := map[identity][]int{}
		for i, o := range built {
			if found[i].File == "" {
				unmatched[key(o.Declared)] = append(unmatched[key(o.Declared)], i)
			}
		}
		for id, indexes := range unmatched {
			pair(found, indexes, candidates[id])
		}
		declared = slices.DeleteFunc(slices.Clone(declared), func(d declaration) bool { return unmatched[key(d.identity)] != nil })
	}
	return found
}

// pair sets found at the indexes, if the candidates leave no doubt.
func pair(found []declaration, indexes []int, candidates []declaration) {
	differ := slices.ContainsFunc(candidates, func(d declaration) bool { return d != candidates[0] })
	for n, i := range indexes {
		switch {
		case len(candidates) == len(indexes):
			found[i] = candidates[n]
		case len(candidates) >= len(indexes) && !differ:
			found[i] = candidates[0]
		}
	}
}
