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

	"github.com/driftd/driftd/internal/phrase"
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

// CSVWriter writes events as the CSV that an auditor wants: a row for each edit of a field, with both its ends.
// It holds only the rows that have not ended, and one batch of the others. Each batch is sorted by beginning.
type CSVWriter struct {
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

// NewCSVWriter returns a writer that must be closed, and the query for the events to give it. That is wider
// than q: an edit that stood between q's times may have begun earlier, and may end later and by another's hand.
func NewCSVWriter(out io.Writer, q Query) (*CSVWriter, Query) {
	w := &CSVWriter{query: q, out: csv.NewWriter(out), open: map[object.ID]map[string]*row{}}
	_ = w.out.Write(csvHeading) // it is buffered, and the writer keeps an error for flush
	q.Since, q.Until, q.User, q.Cause = time.Time{}, time.Time{}, "", ""
	return w, q
}

// Add takes the events oldest first.
func (w *CSVWriter) Add(e *Event) error {
	switch {
	case e.Type == Gap:
		w.addGap(e)
	case e.Action != "":
		if e.Cause != report.Release || w.query.Cause == report.Release {
			w.addWrite(e)
		}
	case e.Cause != report.Release && e.Type != RepairFailed:
		w.addDrift(e)
	}
	if w.batchBytes < maxBatch {
		return nil
	}
	return w.flush()
}

func (w *CSVWriter) addGap(e *Event) {
	if r := w.open[object.ID{}][e.Opened]; r != nil {
		w.finish(r, e.Opened, e.Until)
		return
	}
	if e.isStart() {
		for id, r := range w.open[object.ID{}] {
			w.finish(r, id, e.Since)
		}
	}
	r := w.begin(e, Field{}, e.Since, e.ID)
	if !e.Until.IsZero() {
		w.finish(r, e.ID, e.Until)
	}
}

func (w *CSVWriter) addWrite(e *Event) {
	fields := e.Fields
	if len(fields) == 0 {
		fields = []Field{{Change: string(e.Action), Author: e.Author, Cause: e.Cause}}
	}
	if e.Action == report.Deleted || e.Action == report.Removed {
		// A deletion that the scan saw may be told late, when another object has the name.
		if e.Type == Release {
			w.endAll(e, Deleted)
		}
		w.finish(w.begin(e, fields[0], e.Time, e.ID), e.ID, e.Time)
		return
	}
	for _, f := range fields {
		w.end(e, f, changedAgain)
		w.begin(e, f, e.Time, f.Path)
	}
}

func (w *CSVWriter) addDrift(e *Event) {
	began := e.Time
	if e.Type == Opened {
		began = e.Since
	}
	whole := Field{Change: string(e.State), Author: e.Author, Cause: e.Cause}
	if open := w.open[e.Object()][wholeObject]; open != nil && open.event.State != e.State {
		w.end(e, whole, changedAgain)
	}
	fields := e.Fields
	if isWhole(e.State) && (e.Ending != "" || w.open[e.Object()][wholeObject] == nil) {
		whole.Ending = e.Ending
		fields = append(slices.Clip(fields), whole)
	}
	for _, f := range fields {
		if f.Ending == "" {
			w.end(e, f, changedAgain)
			w.begin(e, f, began, f.Path)
			continue
		}
		if w.open[e.Object()][f.Path] == nil { // the event that began it has been dropped
			w.begin(e, f, e.Since, f.Path)
		}
		w.end(e, f, f.Ending)
	}
	if e.Ending != "" {
		w.endAll(e, e.Ending)
	}
}

func (w *CSVWriter) begin(e *Event, f Field, began time.Time, key string) *row {
	w.begun++
	r := &row{number: w.begun, event: e, field: f, began: began}
	if w.open[e.Object()] == nil {
		w.open[e.Object()] = map[string]*row{}
	}
	w.open[e.Object()][key] = r
	return r
}

func (w *CSVWriter) end(e *Event, f Field, ending Ending) {
	r := w.open[e.Object()][f.Path]
	if r == nil {
		return
	}
	r.ending = ending
	if ending == InBaseline {
		r.acceptance = e
	}
	w.finish(r, f.Path, e.Time)
}

func (w *CSVWriter) endAll(e *Event, ending Ending) {
	for path := range w.open[e.Object()] {
		w.end(e, Field{Path: path}, ending)
	}
}

// finish moves the open row under a key to the batch.
func (w *CSVWriter) finish(r *row, key string, ended time.Time) {
	id := r.event.Object()
	delete(w.open[id], key)
	if len(w.open[id]) == 0 {
		delete(w.open, id)
	}
	r.ended = ended
	if w.selects(r) {
		w.batch, w.batchBytes = append(w.batch, r), w.batchBytes+r.event.size()
	}
}

// Close writes the remaining rows, also those that have not ended.
func (w *CSVWriter) Close() error {
	for _, rows := range w.open {
		for key, r := range rows {
			w.finish(r, key, time.Time{})
		}
	}
	return w.flush()
}

func (w *CSVWriter) flush() error {
	slices.SortFunc(w.batch, func(a, b *row) int { return cmp.Or(a.began.Compare(b.began), a.number-b.number) })
	for _, r := range w.batch {
		_ = w.out.Write(r.cells()) // Error returns it
	}
	w.batch, w.batchBytes = nil, 0
	w.out.Flush()
	return w.out.Error()
}

func (w *CSVWriter) selects(r *row) bool {
	q := w.query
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
		phrase.Time(r.began), phrase.Time(r.ended), seconds, kind,
		e.Cluster, e.Application, e.APIVersion, e.Kind, e.Namespace, e.Name,
		f.Path, f.Change, before, after, f.User, f.Impersonator, f.Manager,
		string(r.ending), acceptance.AcceptedBy, phrase.Time(acceptance.Until), reason, e.ID,
	}
	for i, cell := range cells {
		cells[i] = asText(cell)
	}
	return cells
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
