// Package urgency orders verdicts for the outputs that cannot show them all.
package urgency

import (
	"slices"

	"github.com/driftd/driftd/internal/report"
)

const (
	edit = iota
	unclear
	release
	unknown
	inSync
	ranks
)

// Top returns at most n objects: edits, then unclear drift, releases, unknown
// objects and those in sync. Objects of one rank keep their order.
func Top(objects []*report.Object, n int) []*report.Object {
	var ranked [ranks][]*report.Object
	for _, o := range objects {
		if r := rank(o); len(ranked[r]) < n {
			ranked[r] = append(ranked[r], o)
		}
	}
	top := slices.Concat(ranked[:]...)
	return top[:min(len(top), n)]
}

func rank(o *report.Object) int {
	switch {
	case o.State == report.InSync:
		return inSync
	case o.State == report.Unknown:
		return unknown
	case o.Cause == report.Release:
		return release
	case o.Cause == report.Edit:
		return edit
	default:
		return unclear
	}
}
