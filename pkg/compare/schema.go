package compare

import (
	"sigs.k8s.io/structured-merge-diff/v4/schema"
)

// Schema is the shape of one kind in one API version, joined with what the
// tables of this package know about its fields. It is never modified.
// A nil *Schema means that the server publishes none.
type Schema struct {
	root *field
}

// schemaSource says how much is known of what the server does to a field.
type schemaSource uint8

const (
	// opaque fields have no schema, or belong to an aggregated API. Their
	// zeros may be dropped, and they may have defaults that nobody publishes.
	opaque schemaSource = iota
	// builtin fields are Kubernetes' own. The tables hold their defaults.
	builtin
	// custom fields belong to a CRD, which keeps zeros and publishes defaults.
	custom
)

// node is a type. A value that its node has no shape for, such as a list where
// a string belongs, is compared whole.
type node struct {
	// name is a built-in type's name without its package: "Container".
	name string
	// fields describes a struct, values a map's entries and items a list's.
	// An untyped node has both of the last two.
	fields        map[string]*field
	values, items *field
	// mapType and listType tell whether a map or list is owned whole.
	mapType, listType schema.ElementRelationship
	// keys, sorted, identify the items of an associative list. A set has none.
	keys   []string
	format format
}

// field is a place that holds a value: a struct's field, a map's entry or a list's item.
type field struct {
	*node
	schemaSource schemaSource
	// member is set for an entry of a typed map or an item of a typed list.
	member bool
	// keepsZero is set if the server tells a zero here from no value.
	keepsZero bool
	// staticDefault is the value that the server puts here when there is none.
	staticDefault any
	// keyDefault stands for the field, when it is absent, in a list item's key.
	keyDefault any
	// computedDefault recognises what the server puts here, where that is not a constant.
	computedDefault defaultFunc
	override        override
	// gatedUntil is the first minor version that does not drop the field by default.
	gatedUntil int
	// newer is set for a built-in field that is newer than the tables of defaults.
	newer bool
	// required, if set, reports whether the struct that holds the field must have it.
	required func(holder map[string]any) bool
}

func (n *node) isObject() bool { return n.fields != nil || n.values != nil }

func (n *node) isAtomicMap() bool { return n.mapType == schema.Atomic }

func (n *node) isKeyedList() bool { return n.listType == schema.Associative }

// isMap tells a typed map from a struct and from an untyped value.
func (n *node) isMap() bool { return n.fields == nil && n.values != nil && n.items == nil }

func (n *node) isStringMap() bool {
	return n.isMap() && !n.values.isObject() && n.values.items == nil
}

// child returns nil for a name that the type does not have.
func (n *node) child(name string) *field {
	if f, ok := n.fields[name]; ok {
		return f
	}
	return n.values
}

// untyped describes any value, as the server deduces it: maps are owned key by
// key, and lists whole.
func untyped(from schemaSource) *field {
	f := &field{node: &node{listType: schema.Atomic}, schemaSource: from, keepsZero: from != opaque}
	f.values, f.items = f, f
	return f
}

var (
	schemaless = newSchema(untyped(opaque).node, opaque)
	// unschematizedField describes a field that an object has although its schema does not.
	unschematizedField = untyped(custom)
	// uncompared describes a field that is known, and never a difference.
	uncompared = &field{node: &node{}, override: skipped}
)

// newSchema gives a kind's type the envelope that every object has, whatever
// its own schema says of it.
func newSchema(kind *node, from schemaSource) *Schema {
	root := *kind
	root.mapType = schema.Separable
	root.fields = map[string]*field{}
	for name, f := range kind.fields {
		root.fields[name] = f
	}
	for _, name := range []string{"apiVersion", "kind", "status"} {
		root.fields[name] = uncompared
	}
	root.fields["metadata"] = objectMetadata()
	return &Schema{root: &field{node: &root, schemaSource: from}}
}

func objectMetadata() *field {
	of := func(n node) *field { return &field{node: &n, schemaSource: builtin} }
	member := func(n node, computedDefault defaultFunc) *field {
		return &field{node: &n, schemaSource: builtin, member: true, keepsZero: true, computedDefault: computedDefault}
	}
	reference := node{values: untyped(opaque), mapType: schema.Atomic}
	fields := map[string]*field{
		"labels":          of(node{values: member(node{}, generatedLabel)}),
		"annotations":     of(node{values: member(node{}, nil)}),
		"finalizers":      of(node{items: member(node{}, nil), listType: schema.Associative}),
		"ownerReferences": of(node{items: member(reference, nil), listType: schema.Associative, keys: []string{"uid"}}),
	}
	for _, name := range []string{
		"name", "generateName", "namespace", "uid", "resourceVersion", "generation", "selfLink", "managedFields",
		"creationTimestamp", "deletionTimestamp", "deletionGracePeriodSeconds",
	} {
		fields[name] = uncompared
	}
	return of(node{fields: fields})
}

func (s *Schema) rootField() *field {
	if s == nil {
		return schemaless.root
	}
	return s.root
}
