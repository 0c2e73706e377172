package history

import (
	"cmp"
	"encoding/csv"
	"encoding/json"
	"io"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/driftd/driftd/internal/report"
	"github.com/driftd/driftd/pkg/object"
)

// changedAgain ends a row whose field got yet another value. That has a row of its own.
const changedAgain Ending = "changed_again"

// Ledger gathers events into the rows that an auditor wants: one for each edit of a field, with both its ends.
type Ledger struct {
	query Query
	rows  []*row
	// open has the rows that have not ended, by path. Those of gaps are under the zero ID, by their event's.
	open map[object.ID]map[string]*row
}

type row struct {
	event        *Event
	field        Field
	began, ended time.Time
	ending       Ending
	acceptance   *Event
}

// NewLedger also returns the query for its events. That is wider than q: an edit that stood
// between its times may have begun earlier, and may end later and by another's hand.
func NewLedger(q Query) (*Ledger, Query) {
	l := &Ledger{query: q, open: map[object.ID]map[string]*row{}}
	q.Since, q.Until, q.User, q.Cause = time.Time{}, time.Time{}, "", ""
	return l, q
}

// Add takes the events oldest first.
func (l *Ledger) Add(e *Event) {
	switch {
	case e.Type == Gap:
		l.addGap(e)
	case e.Action != "":
		if e.Cause != report.Release || l.query.Cause == report.Release {
			l.addWrite(e)
		}
	case e.Cause != report.Release && e.Type != RepairFailed:
		l.addDrift(e)
	}
}

func (l *Ledger) addGap(e *Event) {
	if r := l.open[object.ID{}][e.Opened]; r != nil {
		r.ended = e.Until
		return
	}
	if e.isStart() {
		for _, r := range l.open[object.ID{}] {
			r.ended = cmp.Or(r.ended, e.Since)
		}
		delete(l.open, object.ID{})
	}
	l.begin(e, Field{}, e.Since, e.ID).ended = e.Until
}

func (l *Ledger) addWrite(e *Event) {
	fields := e.Fields
	if len(fields) == 0 {
		fields = []Field{{Change: string(e.Action), Author: e.Author, Cause: e.Cause}}
	}
	if e.Action == report.Deleted { // it has no end to wait for, and another object may have the name by now
		l.rows = append(l.rows, &row{event: e, field: fields[0], began: e.Time, ended: e.Time})
		return
	}
	for _, f := range fields {
		l.end(e, f, changedAgain)
		l.begin(e, f, e.Time, f.Path)
	}
}

func (l *Ledger) addDrift(e *Event) {
	began := e.Time
	if e.Type == Opened {
		began = e.Since
	}
	whole := Field{Change: string(e.State), Author: e.Author, Cause: e.Cause}
	if open := l.open[e.Object()][wholeObject]; open != nil && open.event.State != e.State {
		l.end(e, whole, changedAgain)
	}
	fields := e.Fields
	if isWhole(e.State) && (e.Ending != "" || l.open[e.Object()][wholeObject] == nil) {
		whole.Ending = e.Ending
		fields = append(slices.Clip(fields), whole)
	}
	for _, f := range fields {
		if f.Ending == "" {
			l.end(e, f, changedAgain)
			l.begin(e, f, began, f.Path)
			continue
		}
		if l.open[e.Object()][f.Path] == nil { // the event that began it has been dropped
			l.begin(e, f, e.Since, f.Path)
		}
		l.end(e, f, f.Ending)
	}
	if e.Ending != "" {
		for path := range l.open[e.Object()] {
			l.end(e, Field{Path: path}, e.Ending)
		}
	}
}

func (l *Ledger) begin(e *Event, f Field, began time.Time, key string) *row {
	r := &row{event: e, field: f, began: began}
	l.rows = append(l.rows, r)
	if l.open[e.Object()] == nil {
		l.open[e.Object()] = map[string]*row{}
	}
	l.open[e.Object()][key] = r
	return r
}

func (l *Ledger) end(e *Event, f Field, ending Ending) {
	r := l.open[e.Object()][f.Path]
	if r == nil {
		return
	}
	r.ended, r.ending = e.Time, ending
	if ending == InBaseline {
		r.acceptance = e
	}
	delete(l.open[e.Object()], f.Path)
}

// WriteCSV writes a heading, and the rows in the order in which they began.
func (l *Ledger) WriteCSV(w io.Writer) error {
	slices.SortStableFunc(l.rows, func(a, b *row) int { return a.began.Compare(b.began) })
	table := [][]string{{
		"began", "ended", "seconds", "type", "cluster", "application", "apiVersion", "kind", "namespace", "name", "path", "change",
		"before", "after", "user", "impersonator", "manager", "ending", "acceptedBy", "acceptedUntil", "reason", "event",
	}}
	for _, r := range l.rows {
		if l.selects(r) {
			table = append(table, r.cells())
		}
	}
	return csv.NewWriter(w).WriteAll(table)
}

func (l *Ledger) selects(r *row) bool {
	q := l.query
	switch {
	case !q.Until.IsZero() && !r.began.Before(q.Until), !r.ended.IsZero() && r.ended.Before(q.Since):
		return false
	case r.event.Type == Gap:
		return true
	}
	accepted := r.acceptance != nil && r.acceptance.AcceptedBy == q.User
	return (q.Cause == "" || q.Cause == r.field.Cause) && (q.User == "" || isBy(r.field.Author, q.User) || accepted)
}

func (r *row) cells() []string {
	e, f, acceptance := r.event, r.field, cmp.Or(r.acceptance, &Event{})
	seconds, before, after := "", cellOf(f.Before), cellOf(f.After)
	if !r.began.IsZero() && !r.ended.IsZero() {
		seconds = strconv.Itoa(int(r.ended.Sub(r.began).Round(time.Second).Seconds()))
	}
	if f.TooLarge {
		before, after = "(too large to keep)", "(too large to keep)"
	}
	kind, reason := string(f.Cause), acceptance.Reason
	if e.Type == Gap {
		kind, reason = string(Gap), e.Reason
	}
	cells := []string{
		timeCell(r.began), timeCell(r.ended), seconds, kind, e.Cluster, e.Application, e.APIVersion, e.Kind, e.Namespace, e.Name,
		f.Path, f.Change, before, after, f.User, f.Impersonator, f.Manager,
		string(r.ending), acceptance.AcceptedBy, timeCell(acceptance.Until), reason, e.ID,
	}
	for i, cell := range cells {
		cells[i] = asText(cell)
	}
	return cells
}

func timeCell(t time.Time) string {
	if t.IsZero() {
		return ""
	}
	return t.UTC().Format(time.RFC3339)
}

// cellOf gives a string without its quotes, and any other value as JSON.
func cellOf(value json.RawMessage) string {
	var text string
	if json.Unmarshal(value, &text) == nil && text != "" {
		return text
	}
	return string(value)
}

// asText keeps a spreadsheet from running a cell as a formula, and a terminal from obeying it.
func asText(cell string) string {
	if strings.ContainsFunc(cell, func(r rune) bool { return r != '\n' && r != '\t' && !strconv.IsGraphic(r) }) {
		cell = strconv.QuoteToGraphic(cell)
	}
	if strings.IndexAny(strings.TrimSpace(cell), "=+-@＝＋－＠") == 0 || strings.HasPrefix(cell, "\t") {
		return "'" + cell
	}
	return cell
}
