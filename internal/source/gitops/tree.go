package gitops

import (
	"bytes"
	"context"
	"errors"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/driftd/driftd/internal/source"
	"github.com/driftd/driftd/internal/source/gitops/argocd"
	"github.com/driftd/driftd/internal/source/gitops/build"
	"github.com/driftd/driftd/internal/source/gitops/flux"
	"github.com/driftd/driftd/pkg/manifest"
	"github.com/driftd/driftd/pkg/object"
)

// These bound applications that declare more of themselves under new names.
const (
	maxDepth        = 32
	maxApplications = 10_000
)

// tree is the applications that can be reached from the paths, given the builds so far.
type tree struct {
	// nodes is in the order of discovery.
	nodes []*node
	byID  map[object.ID]*node
	// declared has every object, those of the paths first.
	declared map[schema.GroupKind][]*build.Declared
	// setErrors says why the Applications of an ApplicationSet could not be listed.
	setErrors map[object.ID]error
}

// node is one application's place in the tree.
type node struct {
	*build.Declared
	// parent is the application that declares it, or nil for the paths.
	parent *node
	// err is a cycle that it is part of. If that would declare new applications without end, it is not built.
	err     *manifest.Error
	endless bool
}

func newTree() *tree {
	return &tree{
		byID: map[object.ID]*node{}, declared: map[schema.GroupKind][]*build.Declared{},
		setErrors: map[object.ID]error{},
	}
}

// lineage returns n and the applications above it, from the top down.
func (n *node) lineage() (nodes []*node) {
	for ; n != nil; n = n.parent {
		nodes = append(nodes, n)
	}
	slices.Reverse(nodes)
	return nodes
}

func (u *updater) walk(ctx context.Context, roots []*build.Declared) *tree {
	if u.fromCluster() {
		return u.walkListings()
	}
	t := newTree()
	visit := func(parent *node, objects []*build.Declared) {
		for _, d := range objects {
			kind := d.ID.GroupKind()
			t.declared[kind] = append(t.declared[kind], d)
			if kind.Group == argocd.Application.Group && u.options.SkipArgoCD {
				continue
			}
			if _, isApplication := controllers[kind]; isApplication {
				t.add(parent, d)
			} else if kind == argocd.ApplicationSet && u.cluster != nil {
				live, err := u.cluster.List(ctx, build.Query{Kind: argocd.Application, Namespace: d.ID.Namespace})
				t.setErrors[d.ID] = err
				if err == nil { // otherwise the last ones seen stay
					u.made[d.ID] = argocd.MadeBy(d, live)
				}
				for _, made := range u.made[d.ID] {
					t.add(parent, made)
				}
			}
		}
	}
	visit(nil, roots)
	for i := 0; i < len(t.nodes); i++ { // visiting adds nodes
		if n := t.nodes[i]; u.applications[n.ID] != nil && !n.endless {
			visit(n, u.applications[n.ID].objects)
		}
	}
	for _, n := range t.dropBuiltFromPaths(u.applications, roots) {
		if u.applications[n.ID] != nil { // what it declares must go too
			delete(u.applications, n.ID)
			return u.walk(ctx, roots)
		}
	}
	return t
}

// dropBuiltFromPaths removes what the paths declare in a file that an
// application builds, and returns the nodes among that. As it is written, an
// Application may lack the namespace that the one above it gives it.
func (t *tree) dropBuiltFromPaths(applications map[object.ID]*application, roots []*build.Declared) (dropped []*node) {
	built, needed := source.BuiltFiles{}, map[*node]bool{}
	for _, n := range t.nodes {
		if a := applications[n.ID]; a != nil {
			top := n.lineage()[0]
			for _, d := range a.objects {
				built.Add(d.Object)
				needed[top] = needed[top] || d.Source.File == top.Source.File // it leads to its own declaration
			}
		}
	}
	covered := map[*build.Declared]bool{}
	for _, d := range roots {
		covered[d] = built.Covers(d.Object)
	}
	for kind, all := range t.declared {
		t.declared[kind] = slices.DeleteFunc(all, func(d *build.Declared) bool { return covered[d] })
	}
	t.nodes = slices.DeleteFunc(t.nodes, func(n *node) bool {
		if !covered[n.Declared] || needed[n] {
			return false
		}
		dropped = append(dropped, n)
		delete(t.byID, n.ID)
		return true
	})
	return dropped
}

// add notes that parent declares an application.
func (t *tree) add(parent *node, d *build.Declared) {
	above := parent.lineage()
	known := t.byID[d.ID]
	switch at := slices.Index(above, known); {
	case known == nil:
		n := &node{Declared: d, parent: parent}
		t.nodes, t.byID[d.ID] = append(t.nodes, n), n
		if i := slices.IndexFunc(above, func(other *node) bool { return sameSpec(other.Declared, d) }); i >= 0 {
			n.err, n.endless = cycleError(d, "declares", append(above[i:], n)), true
		} else if len(above) >= maxDepth || len(t.nodes) > maxApplications {
			n.endless = true
			n.err = d.Errorf(build.ReasonCycle, "",
				"applications are nested more than %d deep, or number more than %d", maxDepth, maxApplications)
		}
	case known == parent: // both tools are bootstrapped by an application that declares itself
	case at >= 0:
		// Argo CD's Applications often manage each other, and take no harm from it.
		if d.ID.GroupKind() == flux.Kustomization {
			parent.err = cycleError(d, "declares", append(above[at:], known))
		}
	case known.parent == nil && parent != nil: // the parent's patches and variables apply to it too
		known.Declared, known.parent = d, parent
	}
}

// sameSpec reports whether two applications would build the same objects, and so declare the same applications.
func sameSpec(a, b *build.Declared) bool {
	bothFlux := a.ID.GroupKind() == flux.Kustomization && b.ID.GroupKind() == flux.Kustomization
	if !bothFlux || a.ID.Namespace != b.ID.Namespace {
		return false // an Application's name goes into its chart
	}
	return bytes.Equal(build.SpecOf(a.JSON()), build.SpecOf(b.JSON()))
}

func cycleError(at *build.Declared, verb string, cycle []*node) *manifest.Error {
	var names []string
	for _, n := range cycle {
		names = append(names, n.ID.Namespace+"/"+n.ID.Name)
	}
	chain := names[0] + " " + verb + " " + strings.Join(names[1:], ", which "+verb+" ")
	return at.ErrorAt(build.ReasonCycle, "", errors.New("a cycle of Kustomizations: "+chain))
}

// findDependencyCycles gives an error to the Kustomization that closes
// each cycle of dependsOn, on which Flux would wait for ever.
func (t *tree) findDependencyCycles() {
	seen := map[*node]bool{}
	var visit func(path []*node, n *node)
	visit = func(path []*node, n *node) {
		if at := slices.Index(path, n); at >= 0 {
			last := path[len(path)-1]
			last.err = cycleError(last.Declared, "depends on", append(slices.Clone(path[at:]), n))
		}
		if n == nil || seen[n] || n.ID.GroupKind() != flux.Kustomization {
			return
		}
		seen[n] = true
		for _, id := range flux.DependsOn(n.Declared) {
			visit(append(path, n), t.byID[id])
		}
	}
	for _, n := range t.nodes {
		visit(nil, n)
	}
}
