package kustomize

import (
	"cmp"
	"encoding/json"
	"path/filepath"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/resid"

	"github.com/driftd/driftd/pkg/manifest"
)

// identity names an object as its file or its generator declares it.
type identity struct{ Kind, Namespace, Name string }

func identityOf(kind, namespace, name string) identity {
	// Kustomize records one of these for an object that has no namespace.
	if namespace == resid.DefaultNamespace || namespace == resid.TotallyNotANamespace {
		namespace = ""
	}
	return identity{kind, namespace, name}
}

// place is a kustomization, a file that one lists, or an object in either.
type place struct {
	// listed is the file's path as kustomizations lead to it. resolved has no links in it.
	listed, resolved string
	// parent is the file that holds the object, or the kustomization that lists the file.
	parent *place
	// layers are the kustomizations that lead here, outermost first.
	layers []manifest.Layer
	// namespace is the one that the innermost kustomization with a `namespace` gives to what is declared here.
	namespace string

	// These are set for an object. One that is generated has only an identity.
	identity
	object *manifest.Object
}

func (p *place) holding(id identity, o *manifest.Object) *place {
	inner := *p
	inner.parent, inner.identity, inner.object = p, id, o
	return &inner
}

// contains reports whether p is other, or leads to it. A base that is included twice is one place.
func (p *place) contains(other *place) bool {
	for ; other != nil; other = other.parent {
		if p.resolved == other.resolved && p.identity == other.identity && p.object == other.object {
			return true
		}
	}
	return false
}

// trace sets where each built object is declared. If it cannot tell which of several declarations an object is
// from, as when a patch deletes one of two namesakes, it takes the innermost file that leads to all of them.
//
// Kustomize can annotate each object with its file, but then it also logs every patch on every object, and
// takes many times as long. So objects are matched by their first names and their order, which kustomize keeps.
func (b *builder) trace(built []*builtObject) {
	top := b.enter(b.top, b.options.Dir, &place{})
	declared := b.declarations(b.top, top)
	paired := map[*place]bool{}
	byName := func(id identity) identity { return id }
	byKind := func(id identity) identity { return identity{Kind: id.Kind} } // a replacement renames with no record
	for _, key := range []func(identity) identity{byName, byKind} {
		candidates, unpaired := map[identity][]*place{}, map[identity][]*builtObject{}
		for _, d := range declared {
			if !paired[d] {
				candidates[key(d.identity)] = append(candidates[key(d.identity)], d)
			}
		}
		for _, o := range built {
			if !paired[o.declared] {
				unpaired[key(o.First)] = append(unpaired[key(o.First)], o)
			}
		}
		for id, objects := range unpaired {
			spare := len(candidates[id]) - len(objects)
			for i, o := range objects {
				switch {
				case spare == 0:
					o.declared, paired[candidates[id][i]] = candidates[id][i], true
				case o.declared != nil && o.declared != top: // its name has told more than its kind can
				case spare > 0:
					o.declared = enclosing(possible(candidates[id][i:i+spare+1], o))
				default:
					o.declared = top
				}
			}
		}
	}
}

// possible leaves out the candidates whose kustomization would have put the object in a namespace where it never was.
func possible(candidates []*place, o *builtObject) []*place {
	wasIn := func(p *place) bool { return p.namespace != "" && slices.Contains(o.Namespaces, p.namespace) }
	if !slices.ContainsFunc(candidates, wasIn) {
		return candidates // it has no namespace, or a replacement has set one with no record
	}
	return slices.DeleteFunc(slices.Clone(candidates), func(p *place) bool { return p.namespace != "" && !wasIn(p) })
}

// enclosing returns the innermost place that contains all of these.
func enclosing(places []*place) *place {
	common := places[0]
	for _, p := range places {
		for !common.contains(p) {
			common = common.parent
		}
	}
	return common
}

// enter returns the place of f, which parent lists as dir.
func (b *builder) enter(f *folder, dir string, parent *place) *place {
	layer := manifest.Layer{Dir: b.options.FS.OnDisk(f.dir), File: b.options.FS.OnDisk(f.resolved)}
	return &place{
		listed: filepath.Join(dir, filepath.Base(f.listed)), resolved: f.resolved, parent: parent,
		layers: append(slices.Clip(parent.layers), layer), namespace: cmp.Or(f.spec.Namespace, parent.namespace),
	}
}

// declarations lists the objects that f brings into a build, in the order of kustomize's output. at is f's own place.
func (b *builder) declarations(f *folder, at *place) []*place {
	var all []*place
	include := func(entries []string) {
		for _, entry := range entries {
			if isInline(entry) && slices.Contains(f.spec.Generators, entry) {
				all = append(all, objectsIn(at, b.parser.Parse("", []byte(entry)))...)
				continue
			}
			resolved, isDir, _ := b.options.FS.LookUp(join(f.dir, entry)) // Load has reported any error
			listed := join(filepath.Dir(at.listed), entry)
			if base := b.folders[resolved]; isDir {
				all = append(all, b.declarations(base, b.enter(base, listed, at))...)
			} else {
				file := at.holding(identity{}, nil)
				file.listed, file.resolved = listed, resolved
				all = append(all, objectsIn(file, b.parsed[resolved])...)
			}
		}
	}
	include(f.spec.Resources)
	for _, g := range generators(&f.spec) {
		if createsObject(g.Behavior) {
			all = append(all, at.holding(identityOf(g.kind, g.Namespace, g.Name), nil))
		}
	}
	include(f.spec.Generators)
	include(f.spec.Components)
	return all
}

// createsObject reports whether a generator with this behavior makes an object, rather than changing one.
func createsObject(behavior string) bool {
	parsed := types.NewGenerationBehavior(behavior)
	return parsed != types.BehaviorMerge && parsed != types.BehaviorReplace
}

// objectsIn returns the places of the objects that kustomize takes from a file, in the order written.
func objectsIn(file *place, parsed *manifest.Snapshot) (places []*place) {
	objects := slices.Clone(parsed.Objects)
	for _, s := range parsed.Skipped {
		if s.Object != nil && !s.IsLocalConfig() {
			objects = append(objects, s.Object)
		}
	}
	slices.SortStableFunc(objects, func(a, b *manifest.Object) int { return a.Source.Line - b.Source.Line })
	for _, o := range objects {
		if o.APIVersion != "builtin" {
			places = append(places, file.holding(identityOf(o.Kind, o.Namespace, o.Name), o))
			continue
		}
		var generator types.GeneratorArgs        // of a ConfigMapGenerator or a SecretGenerator
		_ = json.Unmarshal(o.JSON(), &generator) // kustomize has accepted it
		if createsObject(generator.Behavior) {
			id := identityOf(strings.TrimSuffix(o.Kind, "Generator"), cmp.Or(generator.Namespace, o.Namespace), o.Name)
			places = append(places, file.holding(id, nil))
		}
	}
	return places
}
