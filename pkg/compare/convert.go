package compare

import (
	"reflect"
	"slices"
	"strings"

	"k8s.io/kube-openapi/pkg/schemaconv"
	"k8s.io/kube-openapi/pkg/validation/spec"
	"sigs.k8s.io/structured-merge-diff/v4/schema"
	v6 "sigs.k8s.io/structured-merge-diff/v6/schema"

	"github.com/driftd/driftd/internal/fields"
)

// converter builds nodes from three views of a type. The API server's own
// conversion says what is keyed and what is atomic, so that paths agree with
// managedFields. OpenAPI adds formats, and the Go type which fields are pointers.
//
// That conversion returns structured-merge-diff v6 types. They go no further than this file.
type converter struct {
	definitions map[string]*spec.Schema
	topology    *v6.Schema
	named       map[string]*node
	scalars     map[format]*node
	// uncompiled holds the built-in types that client-go lacks in every version.
	uncompiled map[*node]bool
}

func newConverter(definitions map[string]*spec.Schema) (*converter, error) {
	topology, err := schemaconv.ToSchemaFromOpenAPI(definitions, false)
	if err != nil {
		return nil, err
	}
	return &converter{definitions, topology, map[string]*node{}, map[format]*node{}, map[*node]bool{}}, nil
}

func (c *converter) kind(name string, goType reflect.Type) *Schema {
	from := schemaSourceOf(name, c.definitions[name])
	return newSchema(c.definition(name, goType, from), from)
}

// definition converts a named type once, which also ends recursion.
func (c *converter) definition(name string, goType reflect.Type, from schemaSource) *node {
	if n, ok := c.named[name]; ok {
		return n
	}
	def, ok := c.topology.FindNamedType(name)
	if !ok {
		return untyped(opaque).node
	}
	n := &node{}
	c.named[name] = n
	if isBuiltin(name) {
		n.name, from = shortName(name), builtin
		c.uncompiled[n] = !strings.HasPrefix(name, "io.k8s.api.")
	}
	if holdsSchema(n.name) {
		// These unions are published without a type. What they hold is nearly always a schema.
		props := strings.TrimSuffix(name, n.name) + "JSONSchemaProps"
		c.shape(n, c.definitions[props], c.atom(props), nil, from)
		n.items, n.listType = &field{node: n, schemaSource: from, member: true, keepsZero: true}, schema.Atomic
		return n
	}
	c.shape(n, c.definitions[name], def.Atom, goType, from)
	return n
}

func holdsSchema(typeName string) bool { return strings.HasPrefix(typeName, "JSONSchemaPropsOr") }

func (c *converter) atom(name string) v6.Atom {
	def, _ := c.topology.FindNamedType(name)
	return def.Atom
}

func (c *converter) shape(n *node, s *spec.Schema, atom v6.Atom, goType reflect.Type, from schemaSource) {
	n.format = formatOf(n.name, s)
	intOrString, _ := s.Extensions.GetBool("x-kubernetes-int-or-string")
	if intOrString || len(s.OneOf) > 0 && from == builtin {
		return
	}
	if atom.Map != nil {
		c.object(n, s, atom.Map, goType, from)
	}
	if atom.List != nil {
		n.listType = schema.ElementRelationship(atom.List.ElementRelationship)
		n.keys = slices.Sorted(slices.Values(atom.Keys))
		n.items = c.member(itemsOf(s), atom.List.ElementType, goType, from)
	}
}

func (c *converter) object(n *node, s *spec.Schema, m *v6.Map, goType reflect.Type, from schemaSource) {
	n.mapType = schema.ElementRelationship(m.ElementRelationship)
	open, _ := s.Extensions.GetBool("x-kubernetes-preserve-unknown-fields")
	// Of a CRD's object with no properties, the server prunes everything.
	if open || s.AdditionalProperties != nil || len(s.Type) == 0 || len(m.Fields) == 0 && from != custom {
		n.values = c.member(valuesOf(s), m.ElementType, goType, from)
		if len(m.Fields) == 0 && valuesOf(s) != nil {
			return
		}
	}
	n.fields = make(map[string]*field, len(m.Fields))
	goFields := jsonFields(goType)
	for _, sf := range m.Fields {
		property, goField := s.Properties[sf.Name], goFields[sf.Name]
		f := &field{node: c.node(&property, sf.Type, goField, from), schemaSource: from, keyDefault: sf.Default}
		f.keepsZero = from == custom || goField != nil && goField.Kind() == reflect.Pointer
		// In a Go type's schema, a zero default only says that the field is no pointer.
		if from == custom || !fields.IsZero(sf.Default) {
			f.staticDefault = sf.Default
		}
		if slices.Contains(s.Required, sf.Name) {
			f.required = alwaysRequired
		}
		if n.name != "" {
			f.newer = goField == nil && !c.uncompiled[n]
			f.consultTables(n.name, sf.Name)
		}
		n.fields[sf.Name] = f
	}
}

// member describes the entries of a map or the items of a list.
func (c *converter) member(s *spec.Schema, ref v6.TypeRef, collection reflect.Type, from schemaSource) *field {
	if s == nil {
		return untyped(from)
	}
	return &field{node: c.node(s, ref, elementOf(collection), from), schemaSource: from, member: true, keepsZero: true}
}

func (c *converter) node(s *spec.Schema, ref v6.TypeRef, goType reflect.Type, from schemaSource) *node {
	if name := referent(s); name != "" {
		n := c.definition(name, goType, from)
		if ref.ElementRelationship == nil {
			return n
		}
		overridden := *n
		overridden.mapType = schema.ElementRelationship(*ref.ElementRelationship)
		return &overridden
	}
	n := &node{}
	c.shape(n, s, ref.Inlined, goType, from)
	if n.isObject() || n.items != nil {
		return n
	}
	// Most nodes are scalars, and those differ only in format.
	if c.scalars[n.format] == nil {
		c.scalars[n.format] = n
	}
	return c.scalars[n.format]
}
