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
	// OutOfSync counts its objects in each state but in sync, zeros left out.
	OutOfSync []stateCount
}

// matchingApplications returns the applications that hold one of the objects, or that the search
// names. Those with an error come first, then the uncovered, then those with drift.
func (f filter) matchingApplications(all []report.Application, objects []*report.Object) (rows []application) {
	counts := map[string]map[report.State]int{}
	for _, o := range objects {
		if counts[o.Application] == nil {
			counts[o.Application] = map[report.State]int{}
		}
		counts[o.Application][o.State]++
	}
	for _, a := range all {
		named := f.selects(object.ID{}, a.Name) && f.finds(object.ID{}, []string{a.Name, string(a.State), a.Reason})
		if !named && counts[a.Name] == nil {
			continue
		}
		row := application{Application: a}
		for _, state := range report.States() {
			if n := counts[a.Name][state]; n > 0 && state != report.InSync {
				row.OutOfSync = append(row.OutOfSync, stateCount{state, n})
			}
		}
		rows = append(rows, row)
	}
	slices.SortStableFunc(rows, func(a, b application) int { return cmp.Compare(a.rank(), b.rank()) })
	return rows
}

func (a application) rank() int {
	return slices.Index([]bool{a.State == report.Failed, a.State == report.Uncovered, len(a.OutOfSync) > 0, true}, true)
}
