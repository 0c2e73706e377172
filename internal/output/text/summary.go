package text

import (
	"fmt"
	"slices"
	"strings"

	"github.com/driftd/driftd/internal/report"
)

// summary prints one line: the states, and all that would otherwise be out of sight.
func (p *printer) summary(r *report.Report, errors int) {
	spans := []span{{bold, subject(r)}}
	counts, separator := r.Counts(), ": "
	for _, state := range r.PossibleStates() {
		if n := counts[state]; n > 0 {
			spans = append(spans, span{plain, separator}, span{stateStyle(state), fmt.Sprint(n, " ", stateName(state))})
			separator = ", "
		}
	}
	for _, remark := range []string{accepted(r), unlistedAdditions(r), notCovered(r)} {
		if remark != "" {
			spans = append(spans, span{plain, "; "}, span{yellow, remark})
		}
	}
	if errors > 0 {
		spans = append(spans, span{plain, "; "}, span{red, plural(errors, "error")})
	}
	p.paragraph()
	p.line(0, spans...)
}

// subject reads "412 objects in 31 applications".
func subject(r *report.Report) string {
	if r.Coverage != nil && len(r.Objects) == 0 {
		return "no findings"
	}
	applications := 0
	for _, a := range r.Applications {
		if a.State == report.Covered || a.Objects > 0 {
			applications++
		}
	}
	if applications == 0 {
		return plural(len(r.Objects), "object")
	}
	return plural(len(r.Objects), "object") + " in " + plural(applications, "application")
}

func accepted(r *report.Report) string {
	if r.Baseline == nil || r.Baseline.Accepted == 0 {
		return ""
	}
	return plural(r.Baseline.Accepted, "finding") + " accepted"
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
	return plural(n, "addition") + " by unlisted managers tolerated (see --verbose)"
}

func notCovered(r *report.Report) string {
	n := 0
	var flags []string
	for _, a := range r.Applications {
		if a.State == report.Uncovered {
			if n++; a.Flag != "" && !slices.Contains(flags, a.Flag) {
				flags = append(flags, a.Flag)
			}
		}
	}
	if n == 0 {
		return ""
	}
	slices.Sort(flags)
	return plural(n, "application") + " not covered" + prefix(" (see ", suffix(strings.Join(flags, ", "), ")"))
}
