package text

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/driftd/driftd/internal/report"
)

// maxEdits is how many fields of one object are listed. A rollback by hand writes dozens.
const maxEdits = 10

// weightyKinds come first, in this order: what grants access, what intercepts
// requests, and what runs code. An empty kind stands for its whole group.
var weightyKinds = [][]struct{ group, kind string }{
	{{"rbac.authorization.k8s.io", ""}},
	{{"admissionregistration.k8s.io", ""}, {"apiregistration.k8s.io", ""}},
	{{"apps", ""}, {"batch", ""}, {"", "Pod"}, {"", "ReplicationController"}, {"argoproj.io", "Rollout"}},
}

func weight(o *report.Object) int {
	id := o.ID()
	for rank, kinds := range weightyKinds {
		for _, k := range kinds {
			if k.group == id.Group && (k.kind == "" || k.kind == id.Kind) {
				return rank
			}
		}
	}
	return len(weightyKinds)
}

// scannedObjects prints the scan's findings: the weightiest kinds first, and of each the newest.
func (p *printer) scannedObjects(r *report.Report) {
	shown := slices.DeleteFunc(slices.Clone(r.Objects), func(o *report.Object) bool { return !o.State.FromScan() })
	slices.SortStableFunc(shown, func(a, b *report.Object) int {
		return cmp.Or(cmp.Compare(weight(a), weight(b)), b.Since.Compare(a.Since))
	})
	for i, o := range shown {
		p.paragraph()
		if i == 0 && len(r.Applications) > 0 {
			p.line(0, span{bold, "== in no manifest"})
			p.paragraph()
		}
		p.scanned(o)
	}
}

func (p *printer) scanned(o *report.Object) {
	p.line(0, span{bold, o.ID().String()}, span{plain, "  "}, span{yellow, string(o.State) + prefix(" (", suffix(string(o.Cause), ")"))})
	if o.State == report.Undeclared {
		p.line(2, span{plain, "made" + By(o.User, o.Manager)}, span{dim, prefix("; last written", strings.TrimPrefix(p.when(o.Since), ","))})
	}
	fields := slices.SortedStableFunc(slices.Values(o.Fields), func(a, b report.Field) int { return b.Time.Compare(a.Time) })
	for i, f := range fields {
		if i == maxEdits && !p.Verbose {
			p.line(2, span{dim, fmt.Sprintf("and %d more (see --verbose)", len(fields)-i)})
			break
		}
		p.line(2, span{cyan, f.Path}, span{plain, "  " + f.Change + By(f.User, f.Manager)}, span{dim, p.when(f.Time)})
	}
	if p.Verbose {
		for _, t := range o.Tolerated {
			p.tolerated(t)
		}
	}
}

// coverage prints one line on all that the scan saw, and on what it could not.
func (p *printer) coverage(c *report.Coverage) {
	if c == nil {
		return
	}
	unlisted := ""
	if len(c.Unlisted) > 0 {
		unlisted = "could not list " + strings.Join(c.Unlisted, ", ")
	}
	p.paragraph()
	p.line(0, span{bold, "scanned " + plural(c.Declared+c.Deployed+c.ByHand+c.Other, "object")},
		span{plain, fmt.Sprintf(": %d declared, %d deployed by a tool, %d made by hand, %d other", c.Declared, c.Deployed, c.ByHand, c.Other)},
		span{yellow, prefix("; ", unlisted)})
}
