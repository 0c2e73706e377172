package rules

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/driftd/driftd/internal/references"
	"github.com/driftd/driftd/pkg/compare"
	"github.com/driftd/driftd/pkg/object"
)

// reference is one end of a link by name between objects: a ConfigMap's key, a pod's label, a port or a whole object.
type reference struct {
	namespace, kind, name string
	// uses is set for the end that needs the name, and not for the one that has it.
	uses bool
}

func (r reference) counterpart() reference {
	r.uses = !r.uses
	return r
}

// portFields lists the fields whose value names a port, by the end of their path without list items.
var portFields = map[string]reference{
	".targetPort":            {kind: "port", uses: true},
	".ports.containerPort":   {kind: "port"},
	".containers.ports.name": {kind: "port"},
}

// referencesIn is referencesOf for a finding by its position. Each repair asks again, so the answers are kept.
func (e *Edits) referencesIn(i int) []reference {
	e.readReferences.Do(func() {
		for _, f := range e.result.Findings {
			e.references = append(e.references, referencesOf(e.id, f))
		}
	})
	return e.references[i]
}

// referencesOf returns the names that a finding adds, removes or changes.
func referencesOf(id object.ID, f compare.Finding) (found []reference) {
	var fields []string
	for _, step := range f.Path {
		if step.FieldName != nil {
			fields = append(fields, *step.FieldName)
		}
	}
	if kind := id.GroupKind().String(); kind == "ConfigMap" || kind == "Secret" {
		if len(fields) == 2 && f.Change != compare.Modified {
			return []reference{{namespace: id.Namespace, kind: references.Key, name: fields[1]}}
		}
		return nil
	}
	side := func(text json.RawMessage) (all []reference) {
		if id.Group == rbacv1.GroupName && slices.Equal(fields, []string{"subjects"}) {
			return boundAccounts(id.Namespace, text)
		}
		var value any
		if json.Unmarshal(text, &value) == nil { // one side may be absent
			references.Walk(fields, value, func(fields []string, leaf any) {
				all = append(all, referencesAt(fields, fmt.Sprint(leaf))...)
			})
		}
		for i := range all {
			all[i].namespace = id.Namespace
		}
		return all
	}
	desired, live := side(f.Desired), side(f.Live)
	for _, r := range slices.Concat(desired, live) {
		if !slices.Contains(desired, r) || !slices.Contains(live, r) {
			found = append(found, r)
		}
	}
	return found
}

// boundAccounts returns the ServiceAccounts among a binding's subjects. A pod that runs as one needs that binding.
func boundAccounts(namespace string, text json.RawMessage) (found []reference) {
	var subjects []rbacv1.Subject
	_ = json.Unmarshal(text, &subjects) // one side may be absent
	for _, s := range subjects {
		if s.Kind == rbacv1.ServiceAccountKind {
			found = append(found, reference{namespace: cmp.Or(s.Namespace, namespace), kind: s.Kind, name: s.Name})
		}
	}
	return found
}

func referencesAt(fields []string, leaf string) (found []reference) {
	parent, label := "."+strings.Join(fields[:len(fields)-1], "."), fields[len(fields)-1]+"="+leaf
	switch {
	case strings.HasSuffix(parent, ".template.metadata.labels"):
		return []reference{{kind: "label", name: label}}
	case parent == ".spec.selector" || strings.HasSuffix(parent, ".matchLabels"):
		return []reference{{kind: "label", name: label, uses: true}}
	}
	if kind := references.Kind(fields); kind != "" {
		return []reference{{kind: kind, name: leaf, uses: true}}
	}
	for suffix, port := range portFields {
		if strings.HasSuffix(parent+"."+fields[len(fields)-1], suffix) {
			found = append(found, reference{kind: port.kind, name: leaf, uses: port.uses})
		}
	}
	return found
}
