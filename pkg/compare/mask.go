package compare

import (
	"encoding/json"
	"regexp"
	"slices"
	"strconv"

	"sigs.k8s.io/structured-merge-diff/v4/fieldpath"

	"github.com/driftd/driftd/internal/fields"
)

const hidden = "(hidden)"

var hiddenJSON = json.RawMessage(strconv.Quote(hidden))

// masker hides a Secret's values, and those that Input.Sensitive names.
type masker struct {
	secret    bool
	sensitive *pathTree
	// declared and live give a list item's index, which stands in for a sensitive key.
	declared, live *fields.Finder
}

// secretType is the form of a Secret's type, which the next line of a mis-indented manifest would break.
var secretType = regexp.MustCompile(`^(Opaque|[a-z0-9-]+(\.[a-z0-9-]+)+/[\w.-]+)$`)

// value returns one side of a difference as JSON, or a mask.
func (m masker) value(d difference, v any, text json.RawMessage) json.RawMessage {
	if m.sensitive.overlaps(d.path) || m.secret && !isPublicInSecret(d, v) || m.mayBeFormerValue(d) {
		return hiddenJSON
	}
	return text
}

// mayBeFormerValue reports whether an added list item stands beside one whose key
// is sensitive, and so may be that item from before the value changed.
func (m masker) mayBeFormerValue(d difference) bool {
	_, changed := m.path(d.path)
	return changed && d.path[len(d.path)-1].FieldName == nil
}

// isPublicInSecret lists what may be shown of a Secret. Annotations are not: many
// tools keep a copy of the whole object in one. Nor is a label that only the
// manifest has, for wrong indentation can turn a key of the data into a label.
func isPublicInSecret(d difference, v any) bool {
	text, isText := v.(string)
	switch {
	case len(d.path) == 1 && under(d.path, "type"):
		return secretType.MatchString(text)
	case len(d.path) == 1 && under(d.path, "immutable"):
		return v == true || v == false
	case len(d.path) == 3 && under(d.path, "metadata", "labels"):
		return isText && d.change != Removed
	}
	return isText && len(d.path) == 3 && under(d.path, "metadata", "finalizers")
}

// path hides the sensitive keys in a path, and reports whether it had any. A list
// item's key becomes its index, and a path into a sensitive map stops at the map.
func (m masker) path(path fieldpath.Path) (fieldpath.Path, bool) {
	if m.sensitive == nil {
		return path, false
	}
	var masked fieldpath.Path
	for i, element := range path {
		if i > 0 && element.FieldName != nil && !m.sensitive.ends && m.sensitive.contains(path[:i]) {
			if masked == nil {
				masked = path
			}
			return masked[:i:i], true
		}
		if element.Key == nil && element.Value == nil || !m.hasSensitiveKey(path[:i+1]) {
			continue
		}
		if masked == nil {
			masked = slices.Clone(path)
		}
		steps := m.declared.Steps(path[:i+1])
		if len(steps) <= i {
			steps = m.live.Steps(path[:i+1])
		}
		index := 0
		if len(steps) > i {
			index, _ = strconv.Atoi(steps[i])
		}
		masked[i] = fieldpath.PathElement{Index: &index}
	}
	if masked == nil {
		return path, false
	}
	return masked, true
}

// hasSensitiveKey takes the path of a list item. The key of an undeclared item
// is sensitive if that of any declared one is.
func (m masker) hasSensitiveKey(item fieldpath.Path) bool {
	list, element := m.sensitive.at(item[:len(item)-1]), item[len(item)-1]
	if list == nil || list.ends {
		return list != nil
	}
	inKey := func(t *pathTree) bool {
		if t == nil || t.ends || element.Key == nil {
			return t != nil && t.ends
		}
		for _, part := range *element.Key {
			if t.children["."+part.Name] != nil {
				return true
			}
		}
		return false
	}
	if _, declared := m.declared.Lookup(item); declared {
		return inKey(list.children[element.String()])
	}
	for _, sibling := range list.children {
		if inKey(sibling) {
			return true
		}
	}
	return false
}
