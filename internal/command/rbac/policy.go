package rbac

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/yaml"
)

const clusterWide = ""

// Policy is a set of permissions.
type Policy struct {
	// verbs is keyed by namespace, or clusterWide.
	verbs    map[string]map[target]sets.Set[string]
	warnings []string
}

// target is one object of a resource, or with no name all of them.
type target struct {
	schema.GroupResource
	name string
}

func newPolicy() *Policy { return &Policy{verbs: map[string]map[target]sets.Set[string]{}} }

func (p *Policy) allow(namespace string, resource schema.GroupResource, verbs ...string) {
	p.allowNamed(namespace, resource, "", verbs...)
}

func (p *Policy) allowNamed(namespace string, resource schema.GroupResource, name string, verbs ...string) {
	if p.verbs[namespace] == nil {
		p.verbs[namespace] = map[target]sets.Set[string]{}
	}
	t := target{resource, name}
	p.verbs[namespace][t] = p.verbs[namespace][t].Union(sets.New(verbs...))
}

func (p *Policy) warn(warning string) { p.warnings = append(p.warnings, warning) }

// Warnings names the permissions that deserve a second look.
func (p *Policy) Warnings() []string {
	warnings, readsSecrets := sets.New(p.warnings...), sets.New[string]()
	for namespace, targets := range p.verbs {
		for t, verbs := range targets {
			if t == (target{GroupResource: secrets}) || t.GroupResource == everything {
				readsSecrets.Insert(namespace)
			}
			if verbs.HasAny("escalate", "bind") {
				warnings.Insert("writing the declared roles and bindings takes escalate or bind, " +
					"with which driftd could grant itself more")
			}
		}
	}
	if readsSecrets.Has(clusterWide) {
		warnings.Insert("driftd will be able to read every Secret in the cluster")
	} else if readsSecrets.Len() > 0 {
		warnings.Insert("driftd will be able to read every Secret in " + strings.Join(sets.List(readsSecrets), ", "))
	}
	return sets.List(warnings)
}

// rules returns a namespace's permissions in few rules, sorted.
func (p *Policy) rules(namespace string) []rbacv1.PolicyRule {
	type key struct{ group, namedResource, verbs string }
	merged := map[key]rbacv1.PolicyRule{}
	for t, verbs := range p.verbs[namespace] {
		k := key{group: t.Group}
		if t.name != "" {
			onAll := p.verbs[namespace][target{GroupResource: t.GroupResource}]
			verbs, k.namedResource = verbs.Difference(onAll), t.Resource
		}
		if len(verbs) == 0 {
			continue
		}
		k.verbs = strings.Join(sets.List(verbs), ",")
		rule := merged[k]
		rule.APIGroups, rule.Verbs = []string{t.Group}, sets.List(verbs)
		rule.Resources = appendNew(rule.Resources, t.Resource)
		if t.name != "" {
			rule.ResourceNames = append(rule.ResourceNames, t.name)
		}
		merged[k] = rule
	}
	var rules []rbacv1.PolicyRule
	for _, k := range slices.SortedFunc(maps.Keys(merged), func(a, b key) int {
		return cmp.Or(cmp.Compare(a.group, b.group),
			cmp.Compare(a.namedResource, b.namedResource), cmp.Compare(a.verbs, b.verbs))
	}) {
		slices.Sort(merged[k].Resources)
		slices.Sort(merged[k].ResourceNames)
		rules = append(rules, merged[k])
	}
	return rules
}

// Write prints the policy as YAML: a role and a binding for the cluster, if
// need be, and for each namespace. All have the given name.
func (p *Policy) Write(w io.Writer, name string, account types.NamespacedName) error {
	subject := rbacv1.Subject{Kind: rbacv1.ServiceAccountKind, Namespace: account.Namespace, Name: account.Name}
	for _, namespace := range slices.Sorted(maps.Keys(p.verbs)) {
		kind := "Role"
		if namespace == clusterWide {
			kind = "ClusterRole"
		}
		labels := map[string]string{"app.kubernetes.io/name": "driftd"}
		meta := metav1.ObjectMeta{Namespace: namespace, Name: name, Labels: labels}
		// The cluster-wide kinds have the same fields.
		role := rbacv1.Role{TypeMeta: typeOf(kind), ObjectMeta: meta, Rules: p.rules(namespace)}
		binding := rbacv1.RoleBinding{
			TypeMeta: typeOf(kind + "Binding"), ObjectMeta: meta,
			RoleRef:  rbacv1.RoleRef{APIGroup: rbacv1.GroupName, Kind: kind, Name: name},
			Subjects: []rbacv1.Subject{subject},
		}
		roleText, err := yaml.Marshal(role)
		if err != nil {
			return err
		}
		bindingText, err := yaml.Marshal(binding)
		if err != nil {
			return err
		}
		if _, err := fmt.Fprintf(w, "---\n%s---\n%s", roleText, bindingText); err != nil {
			return err
		}
	}
	return nil
}

func typeOf(kind string) metav1.TypeMeta {
	return metav1.TypeMeta{APIVersion: rbacv1.SchemeGroupVersion.String(), Kind: kind}
}
