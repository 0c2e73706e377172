package plan

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/driftd/driftd/internal/appname"
	"github.com/driftd/driftd/internal/knowntools"
	"github.com/driftd/driftd/internal/report"
	"github.com/driftd/driftd/internal/source"
	"github.com/driftd/driftd/pkg/manifest"
	"github.com/driftd/driftd/pkg/object"
)

// The kinds whose deletion can take other objects along.
var (
	kustomizationKind = schema.GroupKind{Group: "kustomize.toolkit.fluxcd.io", Kind: "Kustomization"}
	helmReleaseKind   = schema.GroupKind{Group: "helm.toolkit.fluxcd.io", Kind: "HelmRelease"}
	applicationKind   = schema.GroupKind{Group: "argoproj.io", Kind: "Application"}
	namespaceKind     = schema.GroupKind{Kind: "Namespace"}
)

// owner is a Kustomization, a HelmRelease or an Application that the proposal drops.
type owner struct {
	id       object.ID
	manifest *manifest.Object
	// release is the one that declared it.
	release *release
	// loadError says why not all that it deployed is known.
	loadError error
}

// addDropped adds a release with an empty proposal for each application whose own
// object the proposal drops, at any depth.
func (p *planner) addDropped(proposed, deployed *source.Snapshot) {
	kept := sets.New[object.ID]()
	for _, a := range proposed.Applications {
		for _, m := range a.Manifests.Objects {
			kept.Insert(m.IDIn(a.Policy.Namespace))
		}
	}
	queue := p.eachRelease()
	for i := 0; i < len(queue); i++ { // visiting adds releases
		parent := queue[i]
		for _, m := range parent.proposed.Manifests.Objects {
			kept.Insert(m.IDIn(parent.proposed.Policy.Namespace))
		}
		for _, m := range parent.deployed.Manifests.Objects {
			id := m.IDIn(parent.deployed.Policy.Namespace)
			last := applicationOf(id, deployed)
			if last == nil || kept.Has(id) || p.releases[last.Name] != nil {
				continue
			}
			r := p.addRelease(last, &manifest.Snapshot{}, *last.Policy)
			r.owner = &owner{id: id, manifest: m, release: parent, loadError: loadError(last)}
			queue = append(queue, r)
		}
	}
}

// applicationOf returns the application that an object deploys, or nil.
func applicationOf(id object.ID, deployed *source.Snapshot) *source.Application {
	switch id.GroupKind() {
	case kustomizationKind, applicationKind:
		return find(deployed, source.NameOf(id))
	case helmReleaseKind:
		for _, r := range deployed.HelmReleases {
			if r.Origin == id.String() {
				return find(deployed, appname.Helm.Name(r.Namespace, r.Name))
			}
		}
	}
	return nil
}

// prunes reports whether the deploy can delete a release's objects. Those of
// a dropped application go only if its owner does, and takes them along.
func (p *planner) prunes(r *release) bool {
	if r.owner == nil {
		return true
	}
	body := r.owner.manifest.JSON()
	// The live object counts, as people suspend or mark it by hand before they move it.
	if v, _ := p.engine.Verdict(r.owner.id); v.Input.Live != nil {
		body = v.Input.Live.Body
	}
	return cascades(r.owner.id.GroupKind(), body, p.engine.Comparator().Tools()) && p.prunes(r.owner.release)
}

// cascades reports whether pruning an object deletes others too.
func cascades(kind schema.GroupKind, body []byte, tools *knowntools.Table) bool {
	owning := []schema.GroupKind{kustomizationKind, helmReleaseKind, applicationKind, manifest.CRDKind, namespaceKind}
	if !slices.Contains(owning, kind) {
		return false
	}
	var o struct {
		Metadata metav1.ObjectMeta
		Spec     struct {
			Suspend, Prune bool
			DeletionPolicy string
		}
	}
	if err := json.Unmarshal(body, &o); err != nil {
		return true // the cautious answer
	}
	switch {
	case o.Spec.Suspend || tools.KeepMark(knowntools.MetadataOf(o.Metadata)) != "":
		return false
	case kind == applicationKind:
		return slices.ContainsFunc(o.Metadata.Finalizers, func(name string) bool {
			return strings.HasPrefix(name, "resources-finalizer.argocd.argoproj.io")
		})
	case kind == kustomizationKind && cmp.Or(o.Spec.DeletionPolicy, "MirrorPrune") == "MirrorPrune":
		return o.Spec.Prune
	}
	return o.Spec.DeletionPolicy != "Orphan"
}

// noteCascade records a deletion that takes objects along of which the plan has no list.
func (p *planner) noteCascade(id object.ID, live *object.Live) {
	isItsOwn := func(r *release) bool { return r.owner != nil && r.owner.id == id }
	tools := p.engine.Comparator().Tools()
	if cascades(id.GroupKind(), live.Body, tools) && !slices.ContainsFunc(p.eachRelease(), isItsOwn) {
		p.cascading = append(p.cascading, id.String())
	}
}

// addCascadeErrors reports each application that would be deleted, and cannot be read.
func (p *planner) addCascadeErrors() {
	for _, r := range p.eachRelease() {
		if r.owner != nil && r.owner.loadError != nil && p.prunes(r) {
			message := fmt.Sprintf("the deploy would delete all that %s deployed: %v", r.owner.id, r.owner.loadError)
			p.plan.Errors = append(p.plan.Errors, report.Error{
				Reason: reasonUnplannable, Message: message, Object: r.owner.id.String(),
			})
		}
	}
}
