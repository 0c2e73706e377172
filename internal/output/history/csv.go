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

// maxBatch bounds the bytes of the rows that wait to be sorted. It is about 25,000 rows.
const maxBatch = 16 << 20

var csvHeading = []string{
	"began", "ended", "seconds", "type", "cluster", "application", "apiVersion", "kind", "namespace", "name", "path",
	"change", "before", "after", "user", "impersonator", "manager", "ending", "acceptedBy", "acceptedUntil", "reason",
	"event",
}

// Ledger writes events as the CSV that an auditor wants: a row for each edit of a field, with both its ends.
// It holds only the rows that have not ended, and one batch of the others. Each batch is sorted by beginning.
type Ledger struct {
	query Query
	out   *csv.Writer
	// open has the rows that have not ended, by path. Those of gaps are under the zero ID, by their event's.
	open map[object.ID]map[string]*row
	// batch has the finished rows that the query selects, and batchBytes their size.
	batch      []*row
	batchBytes int
	begun      int
}

type row struct {
	// number keeps in order the rows that began together.
	number       int
	event        *Event
	field        Field
	began, ended time.Time
	ending       Ending
	acceptance   *Event
}

// NewLedger also returns the query for its events. That is wider than q: an edit that stood
// between its times may have begun earlier, and may end later and by another's hand.
func NewLedger(w io.Writer, q Query) (*Ledger, Query) {
	l := &Ledger{query: q, out: csv.NewWriter(w), open: map[object.ID]map[string]*row{}}
	_ = l.out.Write(csvHeading) // it is buffered, and the writer keeps an error for flush
	q.Since, q.Until, q.User, q.Cause = time.Time{}, time.Time{}, "", ""
	return l, q
}

// Add takes the events oldest first.
func (l *Ledger) Add(e *Event) error {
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
	if l.batchBytes < maxBatch {
		return nil
	}
	return l.flush()
}

func (l *Ledger) addGap(e *Event) {
	if r := l.open[object.ID{}][e.Opened]; r != nil {
		l.finish(r, e.Opened, e.Until)
		return
	}
	if e.isStart() {
		for id, r := range l.open[object.ID{}] {
			l.finish(r, id, e.Since)
		}
	}
	r := l.begin(e, Field{}, e.Since, e.ID)
	if !e.Until.IsZero() {
		l.finish(r, e.ID, e.Until)
	}
}

func (l *Ledger) addWrite(e *Event) {
	fields := e.Fields
	if len(fields) == 0 {
		fields = []Field{{Change: string(e.Action), Author: e.Author, Cause: e.Cause}}
	}
	if e.Action == report.Deleted || e.Action == report.Removed {
		// A deletion that the scan saw may be told late, when another object has the name.
		if e.Type == Release {
			l.endAll(e, Deleted)
		}
		l.finish(l.begin(e, fields[0], e.Time, e.ID), e.ID, e.Time)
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
		l.endAll(e, e.Ending)
	}
}

func (l *Ledger) begin(e *Event, f Field, began time.Time, key string) *row {
	l.begun++
	r := &row{number: l.begun, event: e, field: f, began: began}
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
	r.ending = ending
	if ending == InBaseline {
		r.acceptance = e
	}
	l.finish(r, f.Path, e.Time)
}

func (l *Ledger) endAll(e *Event, ending Ending) {
	for path := range l.open[e.Object()] {
		l.end(e, Field{Path: path}, ending)
	}
}

// finish moves the open row under a key to the batch.
func (l *Ledger) finish(r *row, key string, ended time.Time) {
	id := r.event.Object()
	delete(l.open[id], key)
	if len(l.open[id]) == 0 {
		delete(l.open, id)
	}
	r.ended = ended
	if l.selects(r) {
		l.batch, l.batchBytes = append(l.batch, r), l.batchBytes+r.event.size()
	}
}

// Close writes the remaining rows, also those that have not ended.
func (l *Ledger) Close() error {
	for _, rows := range l.open {
		for key, r := range rows {
			l.finish(r, key, time.Time{})
		}
	}
	return l.flush()
}

func (l *Ledger) flush() error {
	slices.SortFunc(l.batch, func(a, b *row) int { return cmp.Or(a.began.Compare(b.began), a.number-b.number) })
	for _, r := range l.batch {
		_ = l.out.Write(r.cells()) // Error returns it
	}
	l.batch, l.batchBytes = nil, 0
	l.out.Flush()
	return l.out.Error()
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
