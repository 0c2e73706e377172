package text

import (
	"io"
	"math"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/duration"

	"github.com/driftd/driftd/internal/output/history"
	"github.com/driftd/driftd/internal/phrase"
	"github.com/driftd/driftd/internal/report"
)

// briefRelease is how long a release may leave an object differing from its manifest without that being worth a line.
const briefRelease = time.Minute

// History prints events as they are added, oldest first.
type History struct {
	p *printer
	// waiting has the events that cannot be printed until it is known whether the first of them is brief.
	waiting []*history.Event
	// brief has the IDs of the opening events that are left out, with all that follows from them.
	brief   map[string]bool
	printed int
}

// NewHistory returns a History that must be closed.
func NewHistory(w io.Writer, options Options) *History {
	return &History{p: newPrinter(w, options), brief: map[string]bool{}}
}

// Add prints an event. Unless verbose, it leaves out the drift that every release brings about while it runs.
func (h *History) Add(e *history.Event) {
	if !h.p.Verbose && e.Type == history.Closed && e.Cause == report.Release && e.Stood() < briefRelease {
		h.brief[e.Opened] = true
	}
	if e.Type == history.Gap { // its end says all that its beginning did
		h.waiting = slices.DeleteFunc(h.waiting, func(earlier *history.Event) bool { return earlier.ID == e.Opened })
	}
	h.waiting = append(h.waiting, e)
	for len(h.waiting) > 0 && e.Time.Sub(h.waiting[0].Time) > briefRelease {
		h.printNext()
	}
}

// Close prints what is left.
func (h *History) Close() error {
	for len(h.waiting) > 0 {
		h.printNext()
	}
	if h.printed == 0 {
		h.p.paragraph()
		h.p.line(0, span{dim, "No event matches."})
	}
	return h.p.out.Flush()
}

func (h *History) printNext() {
	e := h.waiting[0]
	h.waiting = h.waiting[1:]
	if h.brief[e.ID] || h.brief[e.Opened] {
		if e.Type == history.Closed {
			delete(h.brief, e.Opened)
		}
		return
	}
	h.p.paragraph()
	when := span{dim, moment(e.Time) + "  "}
	if e.Type == history.Gap {
		h.p.line(0, when, span{yellow, "gap"}, span{plain, "  " + Headline(e)})
		return
	}
	h.printed++
	h.p.line(0, when, span{bold, e.Object().String()},
		span{eventStyle(e), "  " + Headline(e)}, span{dim, prefix("  ", e.Application)})
	h.p.eventFields(e)
}

// Headline says in a few words what happened, as in "edited by ada (kubectl-edit)". It is not yet Safe.
func Headline(e *history.Event) string {
	by, found := prefix(" by ", e.AuthorNames()), ""
	if e.Found {
		found = "found "
	}
	switch {
	case e.Type == history.Gap:
		return e.Reason + prefix(", from ", moment(e.Since)) + prefix(" to ", gapEnd(e))
	case e.Type == history.Closed && e.Found: // driftd was down, so the time is only when it noticed
		return e.Ending.Words() + ", after at most " + duration.HumanDuration(e.Stood())
	case e.Type == history.Closed:
		return e.Ending.Words() + " after " + duration.HumanDuration(e.Stood())
	case e.Type == history.Accepted:
		return "accepted" + prefix(" by ", e.AcceptedBy) + prefix(" until ", moment(e.Until)) + prefix(": ", e.Reason)
	case e.Type == history.RepairFailed:
		return "not repaired, " + e.Reason
	case e.Type == history.Release:
		return string(e.Action) + " in a release" + prefix(", revision ", e.Revision) + prefix(",", by)
	case e.Action == report.Deleted:
		return "deleted" + by
	case e.Cause == report.Release:
		return found + e.State.Words() + " (release)" + by
	case !e.IsFreshDrift():
		return "partly ended"
	case e.State == report.Missing && e.User == "":
		return found + "missing"
	case e.State == report.Missing:
		return found + "deleted" + by
	case e.Type == history.Opened && e.State == report.Undeclared:
		return found + "made by hand" + prefix(",", by)
	case e.Cause == report.Edit:
		return found + "edited" + by
	}
	return found + "drifted" + by
}

func moment(t time.Time) string {
	if t.IsZero() {
		return ""
	}
	return t.UTC().Format(time.DateTime) + " UTC"
}

func gapEnd(e *history.Event) string {
	if e.Since.IsZero() {
		return ""
	}
	return moment(e.Until)
}

func eventStyle(e *history.Event) style {
	switch {
	case e.Ending != "":
		return green
	case e.Cause == report.Release:
		return plain
	default:
		return red
	}
}

// Fields returns what History prints beneath an event's heading, for a message to quote.
func Fields(e *history.Event) string { return capture(func(p *printer) { p.eventFields(e) }) }

// listedFields is how many of an event's fields are printed, unless verbose.
const listedFields = 20

func (p *printer) eventFields(e *history.Event) {
	if !p.Verbose {
		e = e.Trimmed(listedFields, math.MaxInt)
	}
	severalAuthors := len(e.Authors()) > 1
	for _, f := range e.Fields {
		remark := ""
		if severalAuthors || f.Ending != "" {
			author := f.Author
			remark = prefix(" by ", author.String())
		}
		if f.Ending != "" && f.Ending != e.Ending {
			remark += ", and then " + f.Ending.Words()
		}
		p.line(2, span{cyan, f.Path}, span{plain, prefix("  ", strings.TrimSpace(f.Change+remark))})
		switch {
		case f.TooLarge:
			p.line(4, span{dim, "(too large to keep)"})
		case f.Before == nil && f.After == nil:
		case f.Ending == history.PutBack, f.Ending == history.Repaired:
			p.sides(f.After, f.Before, "was", "now")
		default:
			p.sides(f.Before, f.After, "before", "after")
		}
	}
	if e.MoreFields > 0 {
		p.line(2, span{dim, "and " + phrase.Count(e.MoreFields, "more field")})
	}
}
