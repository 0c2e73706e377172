// Package rbac works out the least that driftd must be allowed, for given sources and flags.
package rbac

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"

	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/driftd/driftd/internal/cluster/membership"
	"github.com/driftd/driftd/internal/source"
	"github.com/driftd/driftd/internal/write/pause"
	"github.com/driftd/driftd/internal/write/rules/prune"
	"github.com/driftd/driftd/pkg/informer"
	"github.com/driftd/driftd/pkg/manifest"
)

var (
	configMaps = schema.GroupResource{Resource: "configmaps"}
	secrets    = schema.GroupResource{Resource: "secrets"}
	namespaces = schema.GroupResource{Resource: "namespaces"}
	events     = schema.GroupResource{Resource: "events"}
	leases     = schema.GroupResource{Group: "coordination.k8s.io", Resource: "leases"}

	autoscalers = []schema.GroupKind{
		{Group: "autoscaling", Kind: "HorizontalPodAutoscaler"}, {Group: "keda.sh", Kind: "ScaledObject"},
	}
)

// Options mirrors the flags of `driftd run` and `driftd apply` that need a permission.
type Options struct {
	// Namespace is for objects that name none, and holds a set's parent.
	Namespace string
	// OwnNamespace is where driftd runs.
	OwnNamespace string

	Repair, Create, Undo, Prune, PruneUnlisted, ConfirmWithDryRun, Events bool
	// Escalate lets driftd write roles and bindings that grant more than it holds.
	Escalate bool
	// Lease, Set and StateConfigMap are names, or empty.
	Lease, Set, StateConfigMap string
	// Baseline is the ConfigMap that holds the accepted drift, or nil.
	Baseline *types.NamespacedName
	// Recorded is where the set's parent says that members may be, if it could be read.
	Recorded membership.Record
	// HelmNamespaces and ScanNamespaces are globs for the namespaces that those features read.
	HelmNamespaces, ScanNamespaces []string
}

// Plan returns what driftd needs for these sources. A kind that neither the
// server nor a declared CRD defines is left out, with one error for it.
func Plan(served Discovery, desired *source.Snapshot, options Options) (*Policy, []error) {
	p := planner{Policy: newPolicy(), options: options, kinds: newKinds(served, desired.Manifests().Objects)}
	var errs []error
	unknown := map[schema.GroupKind]bool{}
	for _, app := range desired.Applications {
		for _, o := range app.Manifests.Objects {
			kind := o.GroupVersionKind().GroupKind()
			if resource, err := p.kinds.find(kind); err == nil {
				p.declare(app, o, resource)
			} else if !unknown[kind] {
				unknown[kind] = true
				errs = append(errs, fmt.Errorf("%s: no rules for %s %s: %w", o.Source, o.Kind, o.Name, err))
			}
		}
	}
	p.grantReads(desired.Reads)
	p.readHelmRecords(desired.HelmReleases)
	p.scan()
	p.keepState()
	if b := options.Baseline; b != nil {
		p.readByName(b.Namespace, b.Name)
	}
	if options.Set != "" {
		p.manageSet()
	}
	return p.Policy, errs
}

type planner struct {
	*Policy
	options Options
	kinds   kinds
	// resources and namespaces are what a set's parent would record.
	resources  []informer.Resource
	namespaces []string
}

func (p *planner) declare(app *source.Application, o *manifest.Object, resource informer.Resource) {
	namespace := clusterWide
	if resource.Namespaced {
		namespace = cmp.Or(o.Namespace, app.Policy.Namespace, p.options.Namespace)
	}
	if app.Name == "" {
		p.resources = appendNew(p.resources, resource)
		p.namespaces = appendNew(p.namespaces, cmp.Or(namespace, p.options.Namespace))
	}
	p.allow(namespace, resource.GroupResource(), "get", "list", "watch")

	if resource.Scalable && resource.Namespaced {
		for _, kind := range autoscalers {
			if autoscaler, err := p.kinds.find(kind); err == nil {
				p.allow(namespace, autoscaler.GroupResource(), "list", "watch")
			}
		}
	}
	// Whoever can write a Secret can forge a Helm record, and must not thereby be granted what the daemon would refuse.
	confined := app.Policy.ConfinedTo != "" && namespace != app.Policy.ConfinedTo
	restores := p.options.Repair || p.options.Undo
	if (restores || p.options.ConfirmWithDryRun) && !confined {
		// Only undo creates an object of another deployer.
		p.write(o, namespace, resource.GroupResource(), p.options.Undo || p.options.Create && app.Name == "")
	}
	if restores && !confined && resource.GroupResource() == (schema.GroupResource{Resource: "pods"}) {
		p.allowNamed(namespace, schema.GroupResource{Resource: "pods/resize"}, o.Name, "patch")
	}
	if p.options.Repair && resource.Namespaced {
		p.readByName(namespace, pause.ConfigMap)
	} else if p.options.Repair && resource.GroupResource() == namespaces {
		p.readByName(o.Name, pause.ConfigMap) // a namespace's pause covers the Namespace itself
	}
	if p.options.Repair || p.options.Events {
		// The API server takes the Events of a cluster-scoped object only in "default".
		p.allow(cmp.Or(namespace, metav1.NamespaceDefault), events, "create", "patch")
	}
}

func (p *planner) write(o *manifest.Object, namespace string, resource schema.GroupResource, create bool) {
	p.allowNamed(namespace, resource, o.Name, "patch")
	switch {
	case create && hasDuplicateKeys(o):
		p.allow(namespace, resource, "create")
		p.warn(fmt.Sprintf("%s: %s %s has list items that share a key, so it is created by a POST, "+
			"which RBAC cannot limit by name", o.Source, o.Kind, o.Name))
	case create:
		p.allowNamed(namespace, resource, o.Name, "create") // an apply has the name in its URL
	}
	if resource.Group != rbacv1.GroupName {
		return
	}
	if !p.options.Escalate {
		p.warn("driftd may write only those roles and bindings that grant no more than it holds; --escalate lifts that")
		return
	}
	// Nobody may write a role or a binding that grants more than they hold, except by these verbs.
	var binding rbacv1.RoleBinding
	switch {
	case o.Kind == "Role" || o.Kind == "ClusterRole":
		p.allowNamed(namespace, resource, o.Name, "escalate")
	case json.Unmarshal(o.JSON(), &binding) == nil && binding.RoleRef.Name != "":
		kind := schema.GroupKind{Group: rbacv1.GroupName, Kind: binding.RoleRef.Kind}
		if role, err := p.kinds.find(kind); err == nil {
			p.allowNamed(namespace, role.GroupResource(), binding.RoleRef.Name, "bind")
		}
	}
}

func (p *planner) readByName(namespace, configMap string) {
	p.allowNamed(namespace, configMaps, configMap, "get", "list", "watch")
}

// keepState grants what the daemon keeps in its own namespace.
func (p *planner) keepState() {
	own := p.options.OwnNamespace
	if p.options.Repair {
		p.readByName(own, pause.ConfigMap)
	}
	names := map[schema.GroupResource]string{leases: p.options.Lease, configMaps: p.options.StateConfigMap}
	for resource, name := range names {
		if name != "" {
			p.allow(own, resource, "create") // RBAC cannot limit a POST by name
			p.allowNamed(own, resource, name, "get", "update")
		}
	}
}

// manageSet grants each of the set's kinds in each of its namespaces,
// because the set's parent does not record which kinds are in which.
func (p *planner) manageSet() {
	parent := membership.Set{Name: p.options.Set}.ParentName()
	p.readByName(p.options.Namespace, parent)
	if p.options.Create {
		p.allowNamed(p.options.Namespace, configMaps, parent, "create", "patch")
	}
	p.addRecorded()
	if p.options.Prune && !p.options.PruneUnlisted {
		p.listDependents()
	}
	verbs := []string{"list", "watch"}
	if p.options.Prune {
		verbs = append(verbs, "get", "delete")
	}
	for _, namespace := range appendNew(p.namespaces, p.options.Namespace) {
		for _, resource := range p.resources {
			if resource.Namespaced {
				p.allow(namespace, resource.GroupResource(), verbs...)
			} else {
				p.allow(clusterWide, resource.GroupResource(), verbs...)
			}
		}
		for _, kind := range prune.ConsumerKinds() {
			if consumer, err := p.kinds.find(kind); err == nil && p.options.Prune {
				p.allow(namespace, consumer.GroupResource(), "list")
			}
		}
	}
}

// listDependents lets a prune look for dependents, which may be of any kind. A cluster-scoped member's may be anywhere.
func (p *planner) listDependents() {
	searched := appendNew(p.namespaces, p.options.Namespace)
	if slices.ContainsFunc(p.resources, func(r informer.Resource) bool { return !r.Namespaced }) {
		searched = []string{clusterWide}
	}
	for _, namespace := range searched {
		p.allow(namespace, everything, "list")
	}
	if slices.ContainsFunc(p.resources, func(r informer.Resource) bool { return r.Kind == "PersistentVolumeClaim" }) {
		p.allow(clusterWide, schema.GroupResource{Resource: "persistentvolumes"}, "list")
	}
	p.warn("a prune lists every kind, Secrets included, to find what depends on a member; " +
		"--prune-unlisted does without that")
}

// addRecorded covers the kinds that the manifests have dropped, whose members are yet to be pruned.
// Whoever can write the parent can forge its record, so that widens nothing beyond the manifests' namespaces.
func (p *planner) addRecorded() {
	const keep = ": keep the rules that were printed before until those members are pruned"
	for _, kind := range p.options.Recorded.Kinds {
		resource, err := p.kinds.find(kind)
		switch {
		case err != nil || slices.ContainsFunc(p.resources,
			func(r informer.Resource) bool { return r.GroupResource() == resource.GroupResource() }):
		case resource.Namespaced:
			p.resources = append(p.resources, resource)
			p.warn(fmt.Sprintf("this also covers %s, which the manifests no longer declare and the set still lists",
				resource.GroupResource()))
		default:
			p.warn(fmt.Sprintf("this does not cover %s, which the set still lists%s", resource.GroupResource(), keep))
		}
	}
	for _, namespace := range p.options.Recorded.Namespaces {
		if !slices.Contains(p.namespaces, namespace) {
			p.warn(fmt.Sprintf("this does not cover the namespace %q, which the set still lists%s", namespace, keep))
		}
	}
}

func appendNew[T comparable](list []T, item T) []T {
	if slices.Contains(list, item) {
		return list
	}
	return append(list, item)
}
