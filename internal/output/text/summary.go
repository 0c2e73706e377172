package text

import (
	"fmt"
	"slices"
	"strings"

	"github.com/driftd/driftd/internal/phrase"
	"github.com/driftd/driftd/internal/report"
)

// summary prints one line: the states, and all that would otherwise be out of sight.
func (p *printer) summary(r *report.Report, errors int) {
	spans := []span{{bold, subject(r)}}
	counts, separator := r.Counts(), ": "
	for _, state := range r.PossibleStates() {
		if n := counts[state]; n > 0 {
			spans = append(spans, span{plain, separator}, span{stateStyle(state), fmt.Sprint(n, " ", state.Words())})
			separator = ", "
		}
	}
	remark := func(style style, n int, noun, rest string) {
		if n > 0 {
			spans = append(spans, span{plain, "; "}, span{style, phrase.Count(n, noun) + rest})
		}
	}
	if r.Baseline != nil {
		remark(yellow, r.Baseline.Accepted, "finding", " accepted")
	}
	remark(yellow, unlistedAdditions(r), "addition", " by unlisted managers tolerated (see --verbose)")
	remark(yellow, count(r.Applications, report.Application.IsBehind), "application", " behind")
	flags := prefix(" (see ", suffix(strings.Join(coveringFlags(r), ", "), ")"))
	remark(yellow, count(r.Applications, report.Application.IsUncovered), "application", " not covered"+flags)
	remark(red, errors, "error", "")
	p.line(0, spans...)
}

// subject reads "412 objects in 31 applications".
func subject(r *report.Report) string {
	if r.Coverage != nil && len(r.Objects) == 0 && len(r.Applications) == 0 && !r.Incomplete() {
		return "no findings"
	}
	isCompared := func(a report.Application) bool { return a.State == report.Covered || a.Objects > 0 }
	applications := count(r.Applications, isCompared)
	if applications == 0 {
		return phrase.Count(len(r.Objects), "object")
	}
	return phrase.Count(len(r.Objects), "object") + " in " + phrase.Count(applications, "application")
}

func unlistedAdditions(r *report.Report) (n int) {
	for _, o := range r.Objects {
		n += count(o.Tolerated, func(t report.Tolerated) bool { return t.Unlisted })
	}
	return n
}

func count[T any](all []T, counts func(T) bool) (n int) {
	for _, item := range all {
		if counts(item) {
			n++
		}
	}
	return n
}

// coveringFlags returns the flags that would cover more applications, sorted.
func coveringFlags(r *report.Report) []string {
	var flags []string
	for _, a := range r.Applications {
		if a.State == report.Uncovered && a.Flag != "" {
			flags = append(flags, a.Flag)
		}
	}
	slices.Sort(flags)
	return slices.Compact(flags)
}
