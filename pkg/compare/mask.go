package compare

import (
	"encoding/json"
	"hash/maphash"
	"slices"
	"strconv"

	"sigs.k8s.io/structured-merge-diff/v4/fieldpath"
	"sigs.k8s.io/structured-merge-diff/v4/value"

	"github.com/driftd/driftd/internal/fields"
	"github.com/driftd/driftd/internal/secret"
	"github.com/driftd/driftd/pkg/object"
)

// masker applies package secret's rules, and Input.Sensitive, to one object's paths and values.
type masker struct {
	id        object.ID
	known     *secret.Known
	sensitive *pathSet
	// declared and live give a list item's index, which stands in for a sensitive key.
	declared *declaration
	live     *fields.Finder
}

var seed = maphash.MakeSeed()

// setValues gives a finding the two sides of a difference, as they may be shown.
func (m masker) setValues(f *Finding, d difference) {
	var desired, live json.RawMessage
	if d.change != Added {
		desired = encode(dropUnset(d.desired, d.field, false))
		f.DesiredSum = maphash.Bytes(seed, desired)
	}
	if d.change != Removed {
		live = encode(d.live)
		f.LiveSum = maphash.Bytes(seed, live)
	}

	f.Desired, f.Live, f.Masked = m.known.MaskChange(m.id, d.path, desired, live)
	_, keyIsHidden := m.path(d.path)
	hidesAll := m.sensitive.whole || fields.Overlaps(&m.sensitive.paths, d.path) ||
		keyIsHidden && d.path[len(d.path)-1].FieldName == nil
	isOpaque := m.declared.holdsStandIn(d.desired)
	if desired != nil && hidesAll {
		f.Desired = secret.HiddenJSON()
	}
	if live != nil && (hidesAll || isOpaque) {
		f.Live = secret.HiddenJSON()
	}
	f.Masked = f.Masked || hidesAll || isOpaque || keyIsHidden
	if f.Masked {
		f.hidden = &[2]secret.Digest{secret.DigestOf(desired), secret.DigestOf(live)}
	}
}

// path hides the secret keys in a path, and reports whether it had any. A list
// item's key becomes its index, and a path into a map with a secret key stops at the map.
func (m masker) path(path fieldpath.Path) (fieldpath.Path, bool) {
	var masked fieldpath.Path
	for i, element := range path {
		if i > 0 && element.FieldName != nil && m.isSecretName(path[:i], *element.FieldName) {
			if masked == nil {
				masked = path
			}
			return masked[:i:i], true
		}
		isKeyed := element.Key != nil || element.Value != nil
		if !isKeyed || !m.hasSensitiveKey(path[:i+1]) && !m.known.InName(element.String()) {
			continue
		}
		if masked == nil {
			masked = slices.Clone(path)
		}
		masked[i] = fieldpath.PathElement{Index: new(m.indexOf(path[:i+1]))}
	}
	if masked == nil {
		return path, false
	}
	return masked, true
}

func (m masker) isSecretName(parent fieldpath.Path, name string) bool {
	return !m.sensitive.whole && m.sensitive.covers(parent) || m.known.InName(name)
}

// indexOf returns a list item's place in the manifest, or else in the live object.
func (m masker) indexOf(item fieldpath.Path) int {
	steps := m.declared.finder.Steps(item)
	if len(steps) < len(item) && m.live != nil {
		steps = m.live.Steps(item)
	}
	if len(steps) < len(item) {
		return 0
	}
	index, _ := strconv.Atoi(steps[len(item)-1]) // the step to a list's item is a number
	return index
}

// hasSensitiveKey takes the path of a list item. The key of an undeclared item
// is sensitive if that of any declared one is.
func (m masker) hasSensitiveKey(item fieldpath.Path) bool {
	if m.sensitive.covers(fields.Parent(item)) {
		return true
	}
	list, element := fields.Beneath(&m.sensitive.paths, fields.Parent(item)), item[len(item)-1]
	inKeyOf := func(sibling fieldpath.PathElement) bool {
		return element.Key != nil && slices.ContainsFunc(*element.Key, func(part value.Field) bool {
			return fields.Touches(list, fields.Child(fieldpath.Path{sibling}, part.Name))
		})
	}
	if _, declared := m.declared.finder.Lookup(item); declared {
		return list.Members.Has(element) || inKeyOf(element)
	}
	found := list.Members.Size() > 0
	list.Children.Iterate(func(sibling fieldpath.PathElement) { found = found || inKeyOf(sibling) })
	return found
}
