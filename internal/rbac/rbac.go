// Package rbac works out the least that driftd must be allowed, for given manifests and flags.
package rbac

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"

	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/driftd/driftd/internal/pause"
	"github.com/driftd/driftd/pkg/applyset"
	"github.com/driftd/driftd/pkg/informer"
	"github.com/driftd/driftd/pkg/manifest"
)

var (
	configMaps = schema.GroupResource{Resource: "configmaps"}
	namespaces = schema.GroupResource{Resource: "namespaces"}
	events     = schema.GroupResource{Resource: "events"}
	leases     = schema.GroupResource{Group: "coordination.k8s.io", Resource: "leases"}

	autoscalers = []schema.GroupKind{{Group: "autoscaling", Kind: "HorizontalPodAutoscaler"}, {Group: "keda.sh", Kind: "ScaledObject"}}
)

// Options mirrors the flags of `driftd run` that need a permission.
type Options struct {
	// Namespace is for objects that name none.
	Namespace string
	// OwnNamespace is where driftd runs.
	OwnNamespace string

	Repair, Create, DryRun, Events bool
	// Lease and Set are names, or empty.
	Lease, Set string
}

// Plan returns what driftd needs for these objects. A kind that neither the
// server nor a declared CRD defines is left out, with one error for it.
func Plan(served *informer.Discovery, objects []*manifest.Object, options Options) (*Policy, []error) {
	p := planner{Policy: newPolicy(), options: options, kinds: newKinds(served, objects)}
	var errs []error
	unknown := map[schema.GroupKind]bool{}
	for _, o := range objects {
		kind := o.GroupVersionKind().GroupKind()
		if resource, err := p.kinds.find(kind); err == nil {
			p.declare(o, resource)
		} else if !unknown[kind] {
			unknown[kind] = true
			errs = append(errs, fmt.Errorf("%s: no rules for %s %s: %w", o.Source, o.Kind, o.Name, err))
		}
	}
	if options.Repair {
		p.readByName(options.OwnNamespace, pause.ConfigMap)
	}
	if options.Lease != "" {
		p.allow(options.OwnNamespace, leases, "create") // RBAC cannot limit a POST by name
		p.allowNamed(options.OwnNamespace, leases, options.Lease, "get", "update")
	}
	if options.Set != "" {
		parent := applyset.Set{Name: options.Set}.ParentName()
		p.readByName(options.Namespace, parent)
		if options.Create {
			p.allowNamed(options.Namespace, configMaps, parent, "create", "patch")
		}
		p.findOrphans()
	}
	return p.Policy, errs
}

type planner struct {
	*Policy
	options Options
	kinds   kinds
	// What a set's parent would record.
	resources  []informer.Resource
	namespaces []string
}

func (p *planner) declare(o *manifest.Object, resource informer.Resource) {
	namespace := clusterWide
	if resource.Namespaced {
		namespace = cmp.Or(o.Namespace, p.options.Namespace)
		p.namespaces = appendNew(p.namespaces, namespace)
	}
	p.resources = appendNew(p.resources, resource)
	p.allow(namespace, resource.GroupResource(), "get", "list", "watch")

	if resource.Scalable && resource.Namespaced {
		for _, kind := range autoscalers {
			if autoscaler, err := p.kinds.find(kind); err == nil {
				p.allow(namespace, autoscaler.GroupResource(), "list", "watch")
			}
		}
	}
	if p.options.Repair || p.options.DryRun {
		p.write(o, namespace, resource.GroupResource())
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

func (p *planner) write(o *manifest.Object, namespace string, resource schema.GroupResource) {
	p.allowNamed(namespace, resource, o.Name, "patch")
	if p.options.Create {
		p.allowNamed(namespace, resource, o.Name, "create") // an apply has the name in its URL
	}
	if resource.Group != rbacv1.GroupName {
		return
	}
	// Nobody may write a role or a binding that grants more than they hold, except by these verbs.
	var binding rbacv1.RoleBinding
	switch {
	case o.Kind == "Role" || o.Kind == "ClusterRole":
		p.allowNamed(namespace, resource, o.Name, "escalate")
	case json.Unmarshal(o.JSON, &binding) == nil && binding.RoleRef.Name != "":
		if role, err := p.kinds.find(schema.GroupKind{Group: rbacv1.GroupName, Kind: binding.RoleRef.Kind}); err == nil {
			p.allowNamed(namespace, role.GroupResource(), binding.RoleRef.Name, "bind")
		}
	}
}

func (p *planner) readByName(namespace, configMap string) {
	p.allowNamed(namespace, configMaps, configMap, "get", "list", "watch")
}

// findOrphans allows for a parent that records kinds and namespaces, but not which kinds are in which.
func (p *planner) findOrphans() {
	for _, resource := range p.resources {
		if resource.Namespaced {
			for _, namespace := range appendNew(p.namespaces, p.options.Namespace) {
				p.allow(namespace, resource.GroupResource(), "list", "watch")
			}
		}
	}
}

func appendNew[T comparable](list []T, item T) []T {
	if slices.Contains(list, item) {
		return list
	}
	return append(list, item)
}
