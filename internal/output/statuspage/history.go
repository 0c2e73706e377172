package statuspage

import (
	"encoding/json"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/driftd/driftd/internal/detect/selection"
	"github.com/driftd/driftd/internal/output/history"
	"github.com/driftd/driftd/internal/report"
	"github.com/driftd/driftd/pkg/object"
)

// events is one page of history, newest first.
type events struct {
	history.Page
	// Error says why there is none.
	Error string
}

// serveHistory answers with one page, oldest first.
func (s *server) serveHistory(w http.ResponseWriter, r *http.Request) {
	q, err := history.ParseQuery(r.URL.Query(), time.Now())
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	if kind := s.KindNamed(q.Kind); !kind.Empty() && !selection.NamesKind(q.Kind, kind) {
		q.Kind = kind.String()
	}
	page, err := s.History.Read(q)
	if err != nil {
		http.Error(w, "read the history: "+err.Error(), http.StatusInternalServerError)
		return
	}
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(report.EscapeJSON(w)).Encode(page) // it fails only if the client has gone
}

// listEvents returns the rows of the History view.
func (s *server) listEvents(q query) events {
	now := time.Now()
	since, err := history.ParseTime(strings.TrimSpace(q.Since), now)
	if err != nil {
		return events{Error: "From " + err.Error()}
	}
	until, err := history.ParseTime(strings.TrimSpace(q.Until), now)
	if err != nil {
		return events{Error: "To " + err.Error()}
	}
	if !until.IsZero() && !since.Before(until) {
		return events{Error: "From must be earlier than To. A date stands for the start of that day, in UTC."}
	}
	return s.readEvents(history.Query{Since: since, Until: until, Cursor: q.Cursor, Match: q.matchesEvent})
}

// eventsOf returns an object's latest events, and the one that the query names however old it is.
func (s *server) eventsOf(q query, id object.ID) events {
	found := s.readEvents(history.Query{Name: id.Name, Match: func(e *history.Event) bool { return e.Object() == id }})
	if q.Event == "" || found.Has(q.Event) {
		return found
	}
	named, err := s.History.Get(q.Event)
	switch {
	case err != nil:
		found.Error = "The history cannot be read: " + err.Error()
	case named != nil && named.Object() == id:
		found.Events = append(found.Events, named)
	}
	return found
}

func (s *server) readEvents(q history.Query) events {
	q.NewestFirst, q.Limit = true, pageSize
	page, err := s.History.Read(q)
	if err != nil {
		return events{Error: "The history cannot be read: " + err.Error()}
	}
	return events{Page: page}
}

// Has reports whether the event with an ID is among these.
func (e events) Has(id string) bool {
	return slices.ContainsFunc(e.Events, func(e *history.Event) bool { return e.ID == id })
}

// matchesEvent applies the filter to an event. A gap passes only if the list is not narrowed.
// An ending repeats its fields, so a search for their authors finds it too.
func (f filter) matchesEvent(e *history.Event) bool {
	if e.Type == history.Gap {
		return !f.Narrowed()
	}
	words := []string{
		e.Application, e.Source, string(e.Type), string(e.State),
		string(e.Action), string(e.Cause), e.Ending.Words(), e.AcceptedBy,
		editWords(e),
	}
	for _, a := range e.Authors() {
		words = append(words, a.String())
	}
	for _, field := range e.Fields {
		words = append(words, field.Path)
	}
	return f.selects(e.Object(), e.Application) && f.finds(e.Object(), words)
}

// editWords says what an edit did.
// It is empty for an event that has another cause, or that neither opens nor changes drift.
func editWords(e *history.Event) string {
	switch {
	case e.Cause != report.Edit || e.Type != history.Opened && e.Type != history.Changed:
		return ""
	case e.State == report.Missing || e.Action == report.Deleted:
		return "deleted"
	case !e.IsFreshDrift():
		return "part of the drift ended: an edit"
	case e.State == report.Undeclared && e.Type == history.Opened:
		return "made"
	case e.Action != "" && e.Action != report.Updated:
		return string(e.Action)
	case e.Type == history.Changed:
		return "another edit"
	default:
		return "edited"
	}
}

// EventSides lays out the values of an event's field. An ending repeats the edit's, so a repair's are swapped.
func (d *detail) EventSides(f history.Field) sides {
	if f.Ending == history.Repaired || f.Ending == history.PutBack {
		f.Before, f.After = f.After, f.Before
		return d.sidesOf(f.Finding(), "Edited", "Restored")
	}
	return d.sidesOf(f.Finding(), "Before", "After")
}
