package statuspage

import (
	"cmp"
	"slices"

	"github.com/driftd/driftd/internal/report"
	"github.com/driftd/driftd/pkg/object"
)

// application is a row of the list of applications.
type application struct {
	report.Application
	// OutOfSync counts all its objects in each state but in sync, whatever the filter. Zeros are left out.
	OutOfSync []stateCount
}

// matchingApplications returns the applications that hold one of the matching objects, or that the search
// names. Those with an error come first, then the uncovered, those with drift, and those that are behind.
func (f filter) matchingApplications(r *report.Report, matching []*report.Object) (rows []application) {
	holdsMatch := map[string]bool{}
	for _, o := range matching {
		holdsMatch[o.Application] = true
	}
	type key struct {
		application string
		state       report.State
	}
	counts := map[key]int{}
	for _, o := range r.Objects {
		counts[key{o.Application, o.State}]++
	}
	for _, a := range r.Applications {
		words := []string{a.Name, string(a.State), a.Reason}
		if a.Behind != "" {
			words = append(words, "behind", a.Behind)
		}
		named := f.selects(object.ID{}, a.Name) && f.finds(object.ID{}, words)
		if !named && !holdsMatch[a.Name] {
			continue
		}
		row := application{Application: a}
		row.Reason = locatedReason(r, a)
		for _, state := range r.PossibleStates() {
			if n := counts[key{a.Name, state}]; n > 0 && state != report.InSync {
				row.OutOfSync = append(row.OutOfSync, stateCount{state, n})
			}
		}
		rows = append(rows, row)
	}
	slices.SortStableFunc(rows, func(a, b application) int { return cmp.Compare(a.rank(), b.rank()) })
	return rows
}

func (a application) rank() int {
	troubles := []bool{a.State == report.Failed, a.IsUncovered(), len(a.OutOfSync) > 0, a.IsBehind(), true}
	return slices.Index(troubles, true)
}

// locatedReason returns why an application is not covered, after the file and line of its error if it has those.
func locatedReason(r *report.Report, a report.Application) string {
	for _, e := range r.Errors {
		if e.Application == a.Name && e.Message == a.Reason && e.Source != "" && e.Source != a.Name {
			return e.Source + ": " + a.Reason
		}
	}
	return a.Reason
}
