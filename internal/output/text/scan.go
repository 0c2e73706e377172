package text

import (
	"fmt"
	"slices"
	"strings"

	"github.com/driftd/driftd/internal/phrase"
	"github.com/driftd/driftd/internal/report"
)

// maxEdits is how many fields of one object are listed. A rollback by hand writes dozens.
const maxEdits = 10

// sensitiveKinds come first, in this order: what grants access, what intercepts
// requests, and what runs code. An empty kind stands for its whole group.
var sensitiveKinds = [][]struct{ group, kind string }{
	{{"rbac.authorization.k8s.io", ""}},
	{{"admissionregistration.k8s.io", ""}, {"apiregistration.k8s.io", ""}},
	{{"apps", ""}, {"batch", ""}, {"", "Pod"}, {"", "ReplicationController"}, {"argoproj.io", "Rollout"}},
}

// sensitivity is lowest for the kinds that come first.
func sensitivity(o *report.Object) int {
	id := o.ID()
	for rank, kinds := range sensitiveKinds {
		for _, k := range kinds {
			if k.group == id.Group && (k.kind == "" || k.kind == id.Kind) {
				return rank
			}
		}
	}
	return len(sensitiveKinds)
}

func (p *printer) scanned(o *report.Object) {
	state := string(o.State) + prefix(" (", suffix(string(o.Cause), ")"))
	p.line(0, span{bold, o.ID().String()}, span{plain, "  "}, span{yellow, state})
	if o.State == report.Undeclared {
		written := prefix("; last written", strings.TrimPrefix(p.when(o.Since), ","))
		p.line(2, span{plain, "made" + By(o.User, o.Manager)}, span{dim, written})
	}
	newestFirst := func(a, b report.Field) int { return b.Time.Compare(a.Time) }
	fields := slices.SortedStableFunc(slices.Values(o.Fields), newestFirst)
	for i, f := range fields {
		if i == maxEdits && !p.Verbose {
			p.line(2, span{dim, fmt.Sprintf("and %d more (see --verbose)", len(fields)-i)})
			break
		}
		p.line(2, span{cyan, f.Path}, span{plain, "  " + f.Change + By(f.User, f.Manager)}, span{dim, p.when(f.Time)})
		if f.Desired != nil || f.Live != nil { // a daemon has the values of an edit that it saw arrive
			p.values(f)
		}
	}
}

// coverage prints one line on all that the scan saw, on what it could not, and on what would cover more.
func (p *printer) coverage(r *report.Report) {
	c := r.Coverage
	if c == nil {
		return
	}
	line := fmt.Sprintf(": %d compared field by field, %d by ownership alone "+
		"(%d deployed by a tool, %d made by hand, %d other)",
		c.Declared, c.Objects()-c.Declared, c.Deployed, c.ByHand, c.Other)
	next := ""
	if c.Deployed > 0 {
		next = "; to compare more, give " + strings.Join(append(coveringFlags(r), "their manifests as a PATH"), " or ")
	}
	heading := "scanned " + phrase.Count(c.Objects(), "object") + prefix(" in ", r.Cluster)
	p.line(0, span{bold, heading}, span{plain, line},
		span{yellow, prefix("; could not list ", p.names(c.Unlisted))}, span{dim, next})
}
