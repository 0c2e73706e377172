package text

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/driftd/driftd/internal/phrase"
	"github.com/driftd/driftd/internal/report"
)

const (
	// foldedFrom is the least number of objects with equal findings that are printed as one, unless verbose.
	foldedFrom = 4
	// listedNames is how many of the objects or applications with one reason are named, unless verbose.
	listedNames = 10
)

// group is the objects under one heading: an application's, the paths', or those that only the scan knows.
type group struct {
	application string
	scanned     bool
}

// findings prints the objects that have something to show.
// People's edits come first, and so do the groups that have any.
func (p *printer) findings(r *report.Report) {
	groups := map[group][]*report.Object{}
	for _, o := range r.Objects {
		if o.HasFindings() || p.Verbose && len(o.Tolerated) > 0 {
			g := group{o.Application, o.State.FromScan() && o.Application == ""}
			groups[g] = append(groups[g], o)
		}
	}
	for _, objects := range groups {
		slices.SortStableFunc(objects, byUrgency)
	}
	revisions := map[string]string{}
	for _, a := range r.Applications {
		revisions[a.Name] = a.Revision
	}
	ordered := slices.SortedFunc(maps.Keys(groups), func(a, b group) int {
		return cmp.Or(cmp.Compare(urgency(groups[a][0]), urgency(groups[b][0])),
			cmp.Compare(a.application, b.application))
	})
	for i, g := range ordered {
		p.paragraph()
		switch {
		case g.application != "":
			p.line(0, span{bold, "== " + g.application}, span{dim, prefix("  revision ", revisions[g.application])})
		case g.scanned && len(r.Applications) > 0:
			p.line(0, span{bold, "== in no manifest"})
		case !g.scanned && i > 0:
			p.line(0, span{bold, "== in the manifests"})
		}
		p.fold(groups[g])
	}
}

// urgency is lowest for what a person did to a declared object.
func urgency(o *report.Object) int {
	return slices.Index([]bool{
		o.Cause == report.Edit && !o.State.FromScan(),
		o.State.FromScan() && o.Cause != report.Release,
		o.State != report.InSync && o.Cause != report.Release,
		o.State != report.InSync,
		true,
	}, true)
}

// byUrgency puts the most sensitive kinds first among the scan's findings, and of each the newest.
func byUrgency(a, b *report.Object) int {
	if order := cmp.Compare(urgency(a), urgency(b)); order != 0 || !a.State.FromScan() || !b.State.FromScan() {
		return order
	}
	return cmp.Or(cmp.Compare(sensitivity(a), sensitivity(b)), b.Since.Compare(a.Since))
}

// fold prints objects in order. Of many with equal findings it prints the first, and names the others.
func (p *printer) fold(objects []*report.Object) {
	keys, alike := make([]string, len(objects)), map[string][]*report.Object{}
	for i, o := range objects {
		keys[i] = findingsKey(o)
		alike[keys[i]] = append(alike[keys[i]], o)
	}
	for i, o := range objects {
		switch same := alike[keys[i]]; {
		case p.Verbose || len(same) < foldedFrom:
			p.object(o)
		case o == same[0]:
			p.object(o)
			var names []string
			for _, other := range same[1:] {
				names = append(names, other.ID().String())
			}
			p.line(2, span{bold, "the same for " + phrase.Count(len(names), "more object") + ": "},
				span{plain, p.names(names)})
		}
	}
}

// findingsKey is equal for objects whose findings differ only in their times and lines.
func findingsKey(o *report.Object) string {
	var key strings.Builder
	fmt.Fprintf(&key, "%q", []string{string(o.State), string(o.Cause), o.User, o.Manager})
	if o.State.FromScan() {
		key.WriteString(o.Kind) // a binding that was made by hand must not hide among ConfigMaps
	}
	for _, f := range o.Fields {
		fmt.Fprintf(&key, "%q", []string{f.Path, f.Change, f.User, f.Manager, string(f.Desired), string(f.Live)})
	}
	return key.String()
}

// names lists the first few, unless verbose.
func (p *printer) names(names []string) string {
	if len(names) <= listedNames || p.Verbose {
		return strings.Join(names, ", ")
	}
	return phrase.Join(names, ", ", listedNames) + " (--verbose lists all)"
}
