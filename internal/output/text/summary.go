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
	for _, remark := range []string{accepted(r), unlistedAdditions(r), behind(r), notCovered(r)} {
		if remark != "" {
			spans = append(spans, span{plain, "; "}, span{yellow, remark})
		}
	}
	if errors > 0 {
		spans = append(spans, span{plain, "; "}, span{red, phrase.Count(errors, "error")})
	}
	p.line(0, spans...)
}

// subject reads "412 objects in 31 applications".
func subject(r *report.Report) string {
	if r.Coverage != nil && len(r.Objects) == 0 && len(r.Applications) == 0 && !r.Incomplete() {
		return "no findings"
	}
	applications := 0
	for _, a := range r.Applications {
		if a.State == report.Covered || a.Objects > 0 {
			applications++
		}
	}
	if applications == 0 {
		return phrase.Count(len(r.Objects), "object")
	}
	return phrase.Count(len(r.Objects), "object") + " in " + phrase.Count(applications, "application")
}

func accepted(r *report.Report) string {
	if r.Baseline == nil || r.Baseline.Accepted == 0 {
		return ""
	}
	return phrase.Count(r.Baseline.Accepted, "finding") + " accepted"
}

func unlistedAdditions(r *report.Report) string {
	n := 0
	for _, o := range r.Objects {
		for _, t := range o.Tolerated {
			if t.Unlisted {
				n++
			}
		}
	}
	if n == 0 {
		return ""
	}
	return phrase.Count(n, "addition") + " by unlisted managers tolerated (see --verbose)"
}

func behind(r *report.Report) string {
	return countApplications(r, " behind", func(a report.Application) bool { return a.Behind != "" })
}

func notCovered(r *report.Report) string {
	remark := " not covered" + prefix(" (see ", suffix(strings.Join(coveringFlags(r), ", "), ")"))
	return countApplications(r, remark, func(a report.Application) bool { return a.State == report.Uncovered })
}

// countApplications reads "2 applications" and then the remark, or is empty if none counts.
func countApplications(r *report.Report, remark string, counts func(report.Application) bool) string {
	n := 0
	for _, a := range r.Applications {
		if counts(a) {
			n++
		}
	}
	if n == 0 {
		return ""
	}
	return phrase.Count(n, "application") + remark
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
