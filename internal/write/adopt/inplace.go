package adopt

import (
	"cmp"
	"errors"
	"strings"

	"github.com/driftd/driftd/internal/fields"
	"github.com/driftd/driftd/internal/write/yamledit"
)

// written is an object as its file has it.
type written struct {
	content map[string]any
	// set puts new content in its place.
	set func(map[string]any) (file string, err error)
}

// findWritten finds the object that a build made this manifest from, in a document or among a List's items.
func (c *change) findWritten(w *workspace) (best written, err error) {
	m := c.manifest
	documents, err := w.documents(m.Origin().File, m.Source.Line)
	bestScore := -1
	var visit func(o written)
	visit = func(o written) {
		for i, item := range fields.AsList(o.content["items"]) {
			visit(written{fields.AsMap(item), func(content map[string]any) (string, error) {
				return o.set(with(o.content, "items", withItem(fields.AsList(o.content["items"]), i, content)))
			}})
		}
		// The items of a typed list need no kind. A build may have changed the namespace, and added to the name.
		if kind, name := o.content["kind"], nameOf(o.content); name != "" && (kind == m.Kind || kind == nil) {
			score := 0
			if strings.Contains(m.Name, name) {
				score = 2 * len(name)
			}
			if fields.AsString(fields.AsMap(o.content["metadata"])["namespace"]) == m.Namespace {
				score++
			}
			if score > bestScore {
				best, bestScore = o, score
			}
		}
	}
	for _, d := range documents {
		visit(written{d.Value(), d.set})
	}
	return best, err
}

// inPlace edits the object in its own file.
func (c *change) inPlace(w *workspace) (string, error) {
	o, err := c.findWritten(w)
	if err != nil {
		return "", err
	}
	if o.content == nil {
		return "", errUnfit
	}
	content, err := carry(c.declared, c.wanted, o.content)
	if errors.Is(err, errUnfit) && len(c.findings) > 1 {
		return "", errPartlyFit
	}
	if err != nil {
		return "", err
	}
	return o.set(fields.AsMap(content))
}

// carry makes the change from declared to wanted in text, which is what declared was built from.
// It returns errVariable if a variable gave any value that changes, or else errUnfit if the build gave one.
func carry(declared, wanted, text any) (any, error) {
	switch {
	case yamledit.Equal(declared, wanted):
		return text, nil
	case yamledit.Equal(declared, text):
		return wanted, nil
	case strings.Contains(fields.AsString(text), "${"):
		return nil, errVariable
	case fields.AsMap(declared) != nil && fields.AsMap(wanted) != nil && (fields.AsMap(text) != nil || text == nil):
		return carryKeys(fields.AsMap(declared), fields.AsMap(wanted), fields.AsMap(text))
	case fields.AsList(declared) != nil && fields.AsList(wanted) != nil && fields.AsList(text) != nil:
		return carryItems(fields.AsList(declared), fields.AsList(wanted), fields.AsList(text))
	}
	return nil, errUnfit
}

func carryKeys(declared, wanted, text map[string]any) (any, error) {
	result := copyOf(text)
	var failure error
	for key, v := range wanted {
		if old, ok := declared[key]; ok && yamledit.Equal(old, v) {
			continue
		}
		var err error
		result[key], err = carry(declared[key], v, text[key])
		failure = graver(failure, err)
	}
	for key := range declared {
		if _, stays := wanted[key]; stays {
			continue
		}
		if _, ok := text[key]; !ok {
			failure = graver(failure, errUnfit)
		}
		delete(result, key)
	}
	return result, failure
}

func carryItems(declared, wanted, text []any) (any, error) {
	inText, _ := matches(declared, text)
	var failure error
	result, done := []any{}, 0
	for _, pair := range yamledit.Align(declared, wanted) {
		at, isWritten := inText[pair.From]
		switch {
		case pair.From < 0:
			result = append(result, wanted[pair.To])
		case isWritten:
			result, done = append(result, text[done:at]...), at+1
			if pair.To >= 0 {
				item, err := carry(declared[pair.From], wanted[pair.To], text[at])
				result, failure = append(result, item), graver(failure, err)
			}
		case pair.To < 0 || !yamledit.Equal(declared[pair.From], wanted[pair.To]):
			failure = graver(failure, errUnfit)
		}
	}
	return append(result, text[done:]...), failure
}

// graver returns errVariable if either error is that, since no patch may then take the change instead.
func graver(a, b error) error {
	if errors.Is(b, errVariable) {
		return b
	}
	return cmp.Or(a, b)
}
