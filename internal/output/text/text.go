// Package text writes a report for a person at a terminal.
package text

import (
	"bufio"
	"io"
	"time"

	"k8s.io/apimachinery/pkg/util/duration"

	"github.com/driftd/driftd/internal/output/hint"
	"github.com/driftd/driftd/internal/phrase"
	"github.com/driftd/driftd/internal/report"
)

// Options says how to write a report.
type Options struct {
	Colour bool
	// Verbose adds what was tolerated or ignored, files that are not manifests,
	// and ignore rules that match nothing. It also shortens no list or diff.
	Verbose bool
	// Now is the moment from which ages count. It defaults to the present.
	Now time.Time
	// Example, if it has any commands, ends the report.
	Example hint.Example
}

type printer struct {
	Options
	out          *bufio.Writer
	gap, started bool
	// hints counts the fields of the report that have each hint. One that has been given has 0.
	hints map[string]int
}

func newPrinter(w io.Writer, options Options) *printer {
	if options.Now.IsZero() {
		options.Now = time.Now()
	}
	return &printer{Options: options, out: bufio.NewWriter(w)}
}

// Write prints the objects that are out of sync, remarks, errors, a summary and what to do next.
// Errors come late so that they are still on the screen at the end.
func Write(w io.Writer, r *report.Report, options Options) error {
	p := newPrinter(w, options)
	p.report(r)
	return p.out.Flush()
}

func (p *printer) report(r *report.Report) {
	p.hints = countHints(r.Objects)
	p.findings(r)
	p.remarks(r)
	problems := problemsOf(r)
	p.problems(problems)
	p.paragraph()
	p.summary(r, len(problems))
	p.coverage(r)
	p.answers()
}

func (p *printer) object(o *report.Object) {
	p.paragraph()
	if o.State.FromScan() {
		p.scanned(o)
	} else {
		p.declared(o)
	}
	if p.Verbose {
		for _, t := range o.Tolerated {
			p.tolerated(t)
		}
	}
}

func (p *printer) declared(o *report.Object) {
	p.line(0, span{bold, o.ID().String()}, span{plain, "  "},
		span{stateStyle(o.State), o.Verdict()}, span{plain, "  "}, span{dim, o.Source})
	switch o.State {
	case report.Missing:
		p.line(2, span{plain, "declared, but not in the cluster" + prefix("; deleted by ", o.User)})
	case report.Orphaned:
		p.line(2, span{plain, "still in the cluster, but no longer declared"})
	}
	for _, f := range o.Fields {
		p.line(2, span{cyan, f.Path}, span{plain, "  " + f.Change}, span{plain, By(f.User, f.Manager)},
			span{dim, p.when(f.Time)}, span{dim, prefix("  ", ownSource(f, o))})
		p.values(f)
		p.hint(f.Hint)
	}
	p.remediation(o.Remediation)
}

// remediation prints what a daemon is doing about an object, and why it leaves the rest.
func (p *printer) remediation(r *report.Remediation) {
	if r == nil {
		return
	}
	if r.Message != "" {
		p.line(2, span{yellow, "repair: "}, span{plain, r.Message})
	}
	for _, left := range r.Left {
		p.line(2, span{yellow, "not repaired: "}, span{plain, suffix(left.Path, ": ") + left.Reason})
	}
}

func countHints(objects []*report.Object) map[string]int {
	counts := map[string]int{}
	for _, o := range objects {
		for _, f := range o.Fields {
			counts[f.Hint]++
		}
	}
	return counts
}

// hint gives a report's hint once, with a count, unless verbose.
func (p *printer) hint(hint string) {
	count, counted := p.hints[hint]
	switch {
	case hint == "":
	case p.Verbose || !counted || count == 1:
		p.line(4, span{dim, "hint: " + hint})
	case count > 1:
		p.line(4, span{dim, "hint, also for " + phrase.Count(count-1, "more field") + ": " + hint})
		p.hints[hint] = 0
	}
}

// By reads " by USER with MANAGER", or has whichever of the two is known.
func By(user, manager string) string {
	if user == "" {
		return prefix(" by ", manager)
	}
	return " by " + user + prefix(" with ", manager)
}

// ownSource returns a finding's line, unless the object's heading has shown it.
func ownSource(f report.Field, o *report.Object) string {
	if f.Source == o.Source {
		return ""
	}
	return f.Source
}

func (p *printer) tolerated(t report.Tolerated) {
	verdict, why := "tolerated", t.Reason
	if t.Rule != "" {
		verdict, why = "ignored", t.Reason+" ("+t.Rule+")"
	}
	if t.Accepted {
		verdict = "accepted"
	}
	f := t.AcceptedField()
	if t.Acceptance != nil {
		why += prefix("; accepted by ", t.Acceptance.AcceptedBy)
	}
	p.line(2, span{dim, verdict + prefix(" ", t.Path) + prefix("  ", t.Change) + By(f.User, t.Manager) + ": " + why})
	if f.Desired != nil || f.Live != nil {
		p.values(f)
	}
}

func (p *printer) when(t time.Time) string {
	if t.IsZero() {
		return ""
	}
	when := ", " + moment(t)
	if age := p.Now.Sub(t); age >= 0 {
		when += " (" + duration.HumanDuration(age) + " ago)"
	}
	return when
}

func (p *printer) remarks(r *report.Report) {
	p.paragraph()
	for _, s := range r.Skipped {
		// A deployer's hooks are routine, and a cluster has hundreds.
		if (s.Object != "" || s.Empty) && s.Application == "" || p.Verbose {
			place := suffix(s.Source, ": ") + suffix(s.Object, ": ")
			p.line(0, span{yellow, "skipped: "}, span{plain, place + s.Reason})
		}
	}
	if p.Verbose {
		for _, rule := range r.UnusedRules {
			p.line(0, span{yellow, "unused ignore rule: "}, span{plain, rule})
		}
	}
	p.staleEntries(r.Baseline)
	p.applications(r.Applications)
	for _, note := range r.Notes {
		p.line(0, span{yellow, "note: "}, span{plain, note})
	}
}

func stateStyle(s report.State) style {
	switch s {
	case report.InSync:
		return green
	case report.Drifted, report.Missing:
		return red
	default:
		return yellow
	}
}

// prefix returns before+s, or nothing if s is empty.
func prefix(before, s string) string {
	if s == "" {
		return ""
	}
	return before + s
}

// suffix returns s+after, or nothing if s is empty.
func suffix(s, after string) string {
	if s == "" {
		return ""
	}
	return s + after
}
