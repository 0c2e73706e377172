package hint

import (
	"slices"

	"github.com/driftd/driftd/internal/report"
)

// candidates is how many of a report's most urgent objects are tried as its example.
const candidates = 20

// Example is the commands with which a whole report ends. The zero value has none.
type Example struct {
	// Object is the one that Hints answer, and Of counts those with findings.
	Object *report.Object
	Of     int
	Hints  []Hint
	// DropStale is the command that drops the baseline's stale entries.
	DropStale string
}

// Example picks one of the most urgent objects: the first of those with the most answers.
func (c Commands) Example(r *report.Report) Example {
	found := slices.DeleteFunc(slices.Clone(r.Objects), func(o *report.Object) bool { return !hasFindings(o) })
	example := Example{Of: len(found), DropStale: c.DropStale()}
	for _, o := range report.TopByPriority(found, candidates) {
		if hints := c.For(r, o); len(hints) > len(example.Hints) {
			example.Object, example.Hints = o, hints
		}
	}
	return example
}
