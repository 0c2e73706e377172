package attribution

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"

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

// namingFields lists the fields whose value is such a name, by the end of their path without list items.
var namingFields = []struct {
	suffix string
	reference
}{
	{"KeyRef.key", reference{kind: "key", uses: true}},
	{".items.key", reference{kind: "key", uses: true}},
	{".volumeMounts.subPath", reference{kind: "key", uses: true}},
	{".targetPort", reference{kind: "port", uses: true}},
	{".ports.containerPort", reference{kind: "port"}},
	{".containers.ports.name", reference{kind: "port"}},
	{".configMap.name", reference{kind: "ConfigMap", uses: true}},
	{".configMapRef.name", reference{kind: "ConfigMap", uses: true}},
	{".configMapKeyRef.name", reference{kind: "ConfigMap", uses: true}},
	{".secretName", reference{kind: "Secret", uses: true}},
	{".secret.name", reference{kind: "Secret", uses: true}},
	{".secretRef.name", reference{kind: "Secret", uses: true}},
	{".secretKeyRef.name", reference{kind: "Secret", uses: true}},
	{".imagePullSecrets.name", reference{kind: "Secret", uses: true}},
	{".claimName", reference{kind: "PersistentVolumeClaim", uses: true}},
	{".serviceAccountName", reference{kind: "ServiceAccount", uses: true}},
	{".service.name", reference{kind: "Service", uses: true}},
	{".backendRefs.name", reference{kind: "Service", uses: true}},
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
			return []reference{{namespace: id.Namespace, kind: "key", name: fields[1]}}
		}
		return nil
	}
	side := func(text json.RawMessage) (all []reference) {
		if id.Group == rbacv1.GroupName && slices.Equal(fields, []string{"subjects"}) {
			return boundAccounts(id.Namespace, text)
		}
		var value any
		if json.Unmarshal(text, &value) == nil { // one side may be absent
			walk(fields, value, func(fields []string, leaf string) { all = append(all, referencesAt(fields, leaf)...) })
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
	for _, field := range namingFields {
		if strings.HasSuffix(parent+"."+fields[len(fields)-1], field.suffix) {
			found = append(found, reference{kind: field.kind, name: leaf, uses: field.uses})
		}
	}
	return found
}

// walk visits each scalar in a value, with the field names that lead to it.
func walk(fields []string, value any, visit func(fields []string, leaf string)) {
	switch value := value.(type) {
	case map[string]any:
		for name, child := range value {
			walk(append(slices.Clip(fields), name), child, visit)
		}
	case []any:
		for _, item := range value {
			walk(fields, item, visit)
		}
	default:
		visit(fields, fmt.Sprint(value))
	}
}
