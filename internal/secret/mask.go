package secret

import (
	"bytes"
	"encoding/json"
	"maps"
	"slices"
	"strconv"
	"strings"

	jsonv2 "github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/structured-merge-diff/v4/fieldpath"

	"github.com/driftd/driftd/internal/fields"
	"github.com/driftd/driftd/pkg/object"
)

// hiddenChange is the mask for a credential, inside a longer value, that is not the one on the other side.
const hiddenChange = "(hidden, changed)"

// HiddenJSON is Hidden as a JSON value.
func HiddenJSON() json.RawMessage { return json.RawMessage(strconv.Quote(Hidden)) }

// Mask returns the value at a path of a live object as it may be shown, and whether any of it is hidden.
// A variable is known by its name, so the path must name list items by their keys, or stop at the list.
func (k *Known) Mask(id object.ID, path fieldpath.Path, value json.RawMessage) (json.RawMessage, bool) {
	_, shown, masked := k.MaskChange(id, path, nil, value)
	return shown, masked
}

// MaskChange is Mask for the two sides of a change, of which either may be nil. Before may be from a
// manifest. It also hides what has taken the place of a Secret's value, which is likely to be its successor.
func (k *Known) MaskChange(
	id object.ID, path fieldpath.Path, before, after json.RawMessage,
) (shownBefore, shownAfter json.RawMessage, masked bool) {
	place := place{path: path, inSecret: Is(id), stored: after != nil}
	old := &masker{known: k}
	shownBefore = old.json(place, before)
	next := &masker{known: k, positions: old.positionsFound}
	shownAfter = next.json(place, after)
	if !next.hidden.IsSuperset(old.hidden) {
		marking := &masker{known: k, positions: old.positionsFound, unchanged: old.hidden}
		shownAfter = marking.json(place, after)
	}
	return shownBefore, shownAfter, old.masked || next.masked
}

// place is where a value stands.
type place struct {
	path     fieldpath.Path
	inSecret bool
	// stored is set if the live object has the field.
	stored bool
}

// name returns the name that says what the value is: its key, or its variable's name.
func (p place) name() string {
	name := ""
	for i, element := range p.path {
		switch {
		case fields.NameOf(element) == "stringData":
			return "secret"
		case fields.NameOf(element) == "value" && i > 0 && p.path[i-1].Key != nil:
			for _, part := range *p.path[i-1].Key {
				if part.Value.IsString() {
					name = part.Value.AsString()
				}
			}
		case element.FieldName != nil:
			name = *element.FieldName
		}
	}
	return name
}

// masker hides the credentials in one value.
type masker struct {
	known *Known
	// positions are where the other side of a change has a Secret's value, and
	// unchanged the texts that are hidden there.
	positions []position
	unchanged sets.Set[string]

	masked         bool
	hidden         sets.Set[string]
	positionsFound []position
}

// position is where a Secret's value stands: the name of the field, and the text before the value on its line.
type position struct {
	name, text string
	// wholeField is set if the value is all of the field.
	wholeField bool
}

// maxPositions bounds what one side of a change remembers for the other, so that the work stays linear.
const maxPositions = 64

func (m *masker) json(at place, value json.RawMessage) json.RawMessage {
	if value == nil {
		return nil
	}
	var v any
	decoder := json.NewDecoder(bytes.NewReader(value))
	decoder.UseNumber()
	if err := decoder.Decode(&v); err != nil || at.inSecret && !isPublic(at.path, v, at.stored) {
		m.masked = true
		return HiddenJSON()
	}
	v = m.value(at.name(), v)
	if !m.masked {
		return value
	}
	shown, _ := jsonv2.Marshal(v, jsonv2.Deterministic(true), jsontext.AllowInvalidUTF8(true)) // it was just decoded
	return shown
}

// value masks a decoded value in place, and returns it.
func (m *masker) value(name string, v any) any {
	switch v := v.(type) {
	case string:
		return m.text(name, v)
	case json.Number, int64, float64:
		// A number is a credential only as a password. Beside "token" it is a count or a price.
		if lower := strings.ToLower(name); strings.Contains(lower, "pass") && isCredentialName(name) {
			m.masked = true
			return Hidden
		}
	case []any:
		m.list(name, v)
	case map[string]any:
		m.object(v)
	}
	return v
}

func (m *masker) list(name string, items []any) {
	flag := ""
	for i, item := range items {
		text, _ := item.(string)
		if isCredentialName(flag) && !strings.HasPrefix(text, "--") {
			items[i] = m.value(flag, item)
		} else {
			items[i] = m.value(name, item)
		}
		flag = ""
		if strings.HasPrefix(text, "-") && !strings.ContainsAny(text, "= ") {
			flag = text
		}
	}
}

func (m *masker) object(content map[string]any) {
	variable, _ := content["name"].(string)
	if variable == "" {
		variable, _ = content["key"].(string)
	}
	isSecret := isSecretShaped(content)
	for _, key := range slices.Sorted(maps.Keys(content)) {
		switch v := content[key]; {
		case m.known.InName(key):
			delete(content, key)
			content[Hidden], m.masked = Hidden, true
		case v != nil && (key == "stringData" || key == "data" && isSecret):
			content[key], m.masked = maskValues(v), true
		case key == "value" && variable != "":
			content[key] = m.value(variable, v)
		case key == "openAPIV3Schema":
			// A schema has much prose about credentials, and none.
		case key == "name" && !m.known.InName(variable):
			// A name identifies its item, as it does in a path.
		default:
			content[key] = m.value(key, v)
		}
	}
}

func (m *masker) text(name, text string) string {
	spans := m.known.find(text, whole)
	if len(spans) > 0 {
		m.notePositions(name, text)
	}
	if isCredential(name, text) || name == corev1.LastAppliedConfigAnnotation || encodesCredential(text) {
		spans = []span{{0, len(text)}}
	} else if !isRoleMember(name, text) {
		spans = append(spans, credentialsIn(text)...)
		spans = append(spans, m.successors(name, text, spans)...)
	}
	return replace(text, merged(spans), func(hidden string) string {
		m.masked = true
		if m.hidden == nil {
			m.hidden = sets.New[string]()
		}
		m.hidden.Insert(hidden)
		if len(hidden) < len(text) && m.unchanged != nil && !m.unchanged.Has(hidden) {
			return hiddenChange
		}
		return Hidden
	})
}

// notePositions remembers where text has a Secret's value. A plain word or an address has no secret successor.
func (m *masker) notePositions(name, text string) {
	for _, s := range merged(m.known.find(text, inText)) {
		value := text[s.from:s.to]
		before := text[strings.LastIndexByte(text[:s.from], '\n')+1 : s.from]
		wholeField := len(value) == len(strings.TrimSpace(text))
		if len(m.positionsFound) < maxPositions && !isWords(value) && (wholeField || strings.TrimSpace(before) != "") {
			m.positionsFound = append(m.positionsFound, position{name, before, wholeField})
		}
	}
}

// successors returns what stands in text where the other side has a Secret's value, unless it is found already.
func (m *masker) successors(name, text string, found []span) []span {
	var spans []span
	for _, l := range m.positions {
		if l.name != name || noCredential.MatchString(text) {
			continue
		}
		if l.wholeField {
			if len(found) == 0 {
				return []span{{0, len(text)}}
			}
			continue
		}
		start := 0
		for line := range strings.Lines(text) {
			from := start + len(l.text)
			start += len(line)
			rest, follows := strings.CutPrefix(line, l.text)
			if !follows || slices.ContainsFunc(found, func(s span) bool { return s.from <= from && from < s.to }) {
				continue
			}
			if length := strings.IndexAny(rest+" ", " \t\r\n"); length > 0 {
				spans = append(spans, span{from, from + length})
			}
		}
	}
	return spans
}
