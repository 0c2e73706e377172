package scan

import (
	"fmt"
	"slices"

	"sigs.k8s.io/structured-merge-diff/v4/fieldpath"

	"github.com/driftd/driftd/internal/fields"
	"github.com/driftd/driftd/internal/report"
	"github.com/driftd/driftd/pkg/object"
)

// Memory keeps through a restart which edits were undone. A person still owns such a field, so a
// process that did not see its value come back would call it edited. Neither method may block.
type Memory interface {
	// SetUndone replaces an object's fields, of which only the path and the manager count.
	SetUndone(id object.ID, live *object.Live, undone []report.Field)
	// Undone returns those of the fields that cannot have been written since.
	Undone(id object.ID, live *object.Live) []report.Field
}

// undoneAmong returns the edits whose values are back.
func undoneAmong(edits []edit, changes []change) (undone []report.Field) {
	if len(changes) == 0 {
		return nil
	}
	back := &fieldpath.Set{}
	for _, c := range changes {
		if c.isUndone() {
			back.Insert(c.path)
		}
	}
	for _, e := range edits {
		if fields.Covers(back, e.path) {
			undone = append(undone, report.Field{Path: e.text, Change: changeEdited, Manager: e.manager})
		}
	}
	return undone
}

// recall returns the changes of an object that is seen for the first time: those that an earlier process saw undone.
func (s *Scanner) recall(a *arrival) (changes []change, _ error) {
	if s.options.Memory == nil || len(a.verdict.edits) == 0 {
		return nil, nil
	}
	undone := (&report.Object{Fields: s.options.Memory.Undone(a.id, a.live)}).FieldsByPath()
	if len(undone) == 0 {
		return nil, nil
	}
	content, err := object.Decode(a.live.Body)
	if err != nil {
		return nil, fmt.Errorf("%s is not valid JSON", a.id) // the decoder's error may quote a credential
	}
	now := side{content: fields.NewFinder(content)}
	for _, e := range a.verdict.edits {
		if undone[e.text].Manager == e.manager {
			value := now.valueAt(e.path)
			changes = append(changes, change{path: e.path, before: value, after: value})
		}
	}
	slices.SortFunc(changes, func(a, b change) int { return a.path.Compare(b.path) })
	return changes, nil
}
