package compare

import (
	"sigs.k8s.io/structured-merge-diff/v4/fieldpath"
	"sigs.k8s.io/structured-merge-diff/v4/schema"

	"github.com/driftd/driftd/internal/fields"
	"github.com/driftd/driftd/internal/secret"
	"github.com/driftd/driftd/pkg/object"
)

// Declared returns the manifest as it is compared, and as it can be applied:
// stringData is folded into data, list keys have their defaults, and status,
// unknown fields, overridden list items and values that mean "unset" are gone.
// The path of every modified or removed field resolves in it with Lookup.
// Secret values are not masked. A value that driftd cannot know is replaced by
// the live one, and is an error if there is no live object.
func Declared(in Input) (map[string]any, error) {
	d, err := declare(in)
	if err != nil {
		return nil, err
	}
	if d.opaque && in.Live == nil {
		return nil, &Error{Problem{Reason: reasonUnreadable, Message: d.opaqueReason()}}
	}
	if in.Live != nil {
		compared, err := diff(in, d, nil)
		if err != nil {
			return nil, err
		}
		if d.opaque {
			withLiveValues(d.content, compared.live, d.root)
		}
	}
	for _, u := range d.unknownFields() {
		delete(u.holder, u.name)
	}
	delete(d.content, "status")
	return fields.AsMap(dropUnset(d.content, in.Schema.rootField(), false)), nil
}

// declaration is a manifest after what the server does to it on the way in. A
// value that the server takes for unset is nil, not absent: whoever applies
// `nodePort: 0` comes to own the field, without having chosen its value.
type declaration struct {
	content map[string]any
	root    *field
	finder  *fields.Finder
	// unknown holds the fields that the schema lacks, by their type and name.
	unknown map[fieldName][]unknownField
	// opaque is set if content has stand-ins, and encrypted if it is from a file that SOPS wrote.
	opaque, encrypted bool
	// stringData is a Secret's as it was written, and hasData is set if it had data too.
	stringData map[string]any
	hasData    bool
	// tracking has the paths that addTracking has added to content.
	tracking []fieldpath.Path

	at pathStack
	// lax is set where even strict validation lets unknown fields through.
	lax bool
}

func declare(in Input) (*declaration, error) {
	content, err := decode(in, in.Desired, "manifest")
	if err != nil {
		return nil, err
	}
	d := &declaration{content: content, root: in.Schema.rootField(), finder: fields.NewFinder(content)}
	d.at = make(pathStack, 0, usualDepth)
	d.placeStandIns(in)
	if secret.Is(in.ID) {
		if steps, fault := secret.Slip(content); fault != "" {
			return nil, &Error{Problem{Reason: reasonUnreadable, Message: fault, Steps: steps}}
		}
		d.stringData, d.hasData = fields.AsMap(content["stringData"]), content["data"] != nil
		foldStringData(content)
	}
	d.object(content, d.root.node)
	return d, nil
}

// usualDepth is enough steps for a Deployment.
const usualDepth = 10

func decode(in Input, data []byte, what string) (map[string]any, error) {
	content, err := object.Decode(data)
	if err == nil {
		return content, nil
	}
	message := "cannot read the " + what
	if !in.holdsSecrets() { // A syntax error quotes the text around it.
		message += ": " + err.Error()
	}
	return nil, &Error{Problem{Reason: reasonUnreadable, Message: message}}
}

func (d *declaration) object(content map[string]any, n *node) {
	rewrite(n.name, content)
	if !d.lax && holdsSchema(n.name) {
		d.lax = true
		defer func() { d.lax = false }()
	}
	for name, v := range content {
		d.at.push(step{name: name})
		switch f := n.child(name); {
		case f == nil && (v == nil || d.lax):
			delete(content, name)
		case f == nil:
			d.addUnknown(unknownField{fieldName{n, name}, content, d.at.path(), d.at.written()})
		case f.override == skipped:
		case d.opaque && f.hasUnknownKey(v):
			content[name] = unknownValue
		case f.meansUnset(v):
			content[name] = nil
		default:
			d.value(v, f)
		}
		d.at.pop()
	}
}

func (d *declaration) value(v any, f *field) {
	if content, ok := v.(map[string]any); ok && f.isObject() {
		d.object(content, f.node)
	}
	if f.items == nil {
		return
	}
	for i, item := range fields.AsList(v) {
		d.at.push(step{list: f.node, index: i, item: item})
		d.value(item, f.items)
		for _, key := range f.keys {
			if content, keyDefault := fields.AsMap(item), f.keyOf(item, key); content != nil &&
				content[key] == nil && !fields.IsZero(keyDefault) {
				content[key] = keyDefault
			}
		}
		d.at.pop()
	}
}

// meansUnset reports whether the server cannot tell v from no value, and may
// put its own in its place. A zero that it merely leaves out when it answers,
// like `hostNetwork: false`, still says what the manifest wants.
func (f *field) meansUnset(v any) bool {
	if f.keepsZero || !fields.IsZero(v) {
		return false
	}
	switch v.(type) {
	case map[string]any:
		return f.isMap()
	case []any:
		return true
	}
	return f.staticDefault != nil || f.computedDefault != nil || f.format == base64Bytes
}

// dropUnset copies a declared value without its unset fields, and without the list
// items that a later one overrides.
func dropUnset(v any, f *field, atomic bool) any {
	switch v := v.(type) {
	case map[string]any:
		content := make(map[string]any, len(v))
		for name, child := range v {
			if cf := f.child(name); cf == nil || cf.override == skipped && child != nil {
				content[name] = child
			} else if child != nil || cf.schemaSource == custom && atomic {
				content[name] = dropUnset(child, cf, atomic || f.mapType == schema.Atomic)
			}
		}
		return content
	case []any:
		if f.items == nil {
			return v
		}
		atomic = atomic || f.listType != schema.Associative
		var keyed keyedList
		if !atomic {
			keyed = newKeyedList(v, f)
		}
		list := make([]any, 0, len(v))
		for i, item := range v {
			if atomic || keyed.hasEffect(i) {
				list = append(list, dropUnset(item, f.items, atomic))
			}
		}
		return list
	}
	return v
}
