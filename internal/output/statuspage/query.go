package statuspage

import (
	"net/url"
	"strconv"

	"github.com/driftd/driftd/internal/output/history"
	"github.com/driftd/driftd/internal/report"
	"github.com/driftd/driftd/pkg/object"
)

// view is what the list holds.
type view string

const (
	objectsView      view = ""
	applicationsView view = "applications"
	historyView      view = "history"
)

// query is all the state of the page. It lives in the URL, so any view can be shared.
type query struct {
	View view
	filter
	Page int
	// Object is the one that the user chose, in the form KIND.GROUP/NAMESPACE/NAME,
	// and Event the one of its events whose values show.
	Object string
	Event  string
	// Since and Until bound the History view, as history.ParseTime reads them. Cursor is where its page begins.
	Since, Until, Cursor string
	// Full lifts the limits on the details.
	Full bool
	// shown is the object whose details a wide screen shows though the user chose none.
	// page.js sends it, so that an update does not switch to another.
	shown string
}

// parseQuery takes a value that it cannot read as absent.
func parseQuery(values url.Values) query {
	q := query{
		filter: parseFilter(values), Full: values.Has("full"),
		Object: values.Get("object"), Event: values.Get("event"), shown: values.Get("shown"),
		Since: values.Get("since"), Until: values.Get("until"), Cursor: values.Get("cursor"),
	}
	if v := view(values.Get("view")); v == applicationsView || v == historyView {
		q.View = v
	}
	q.Page, _ = strconv.Atoi(values.Get("page"))
	return q
}

func (q query) url() string {
	values := url.Values{}
	for key, value := range map[string]string{
		"view": string(q.View), "q": q.Search, "namespace": q.Namespace, "kind": q.Kind,
		"application": q.Application, "state": string(q.State), "object": q.Object,
		"event": q.Event, "since": q.Since, "until": q.Until, "cursor": q.Cursor,
	} {
		if value != "" {
			values.Set(key, value)
		}
	}
	if q.Page > 1 {
		values.Set("page", strconv.Itoa(q.Page))
	}
	if q.Full {
		values.Set("full", "1")
	}
	return "?" + values.Encode()
}

// objectFilter leaves out the search of the History view, whose words are about events.
func (q query) objectFilter() filter {
	if q.View == historyView {
		q.Search, q.terms = "", nil
	}
	return q.filter
}

// StateURL links to the objects in a state, or in any if that is empty.
func (q query) StateURL(state report.State) string {
	q.State = state
	return query{filter: q.objectFilter()}.url()
}

// ViewURL links to another list under the same search.
func (q query) ViewURL(v view) string {
	q.State = ""
	return query{View: v, filter: q.filter}.url()
}

// ApplicationURL links to all the objects of an application.
func (query) ApplicationURL(name string) string {
	return query{filter: filter{Application: name}}.url()
}

// PageURL links to a page of the same list.
func (q query) PageURL(page int) string {
	return query{View: q.View, filter: q.filter, Page: page}.url()
}

// CursorURL links to a page of the same history.
func (q query) CursorURL(cursor string) string {
	return query{View: historyView, filter: q.filter, Since: q.Since, Until: q.Until, Cursor: cursor}.url()
}

// HistoryURL links to the history of the objects with a name.
func (query) HistoryURL(id object.ID) string {
	named := filter{Search: id.Name, Namespace: namespaceOf(id.Namespace), Kind: kindName(id)}
	return query{View: historyView, filter: named}.url()
}

// ObjectURL links to an object's details. In this link and those below, the fragment names what gets the focus.
func (q query) ObjectURL(id object.ID) string {
	q.Object, q.Event, q.Full = ref(id), "", false
	return q.url() + "#title"
}

// EventURL links to an event's values, among its object's details.
func (q query) EventURL(e *history.Event) string {
	q.Object, q.Event, q.Full = ref(e.Object()), e.ID, false
	return q.url() + "#event-" + e.ID
}

// FullURL links to the same details with nothing left out.
func (q query) FullURL(id object.ID) string {
	q.Object, q.Full = ref(id), true
	return q.url()
}

// ListURL links back to the row from which the details were opened. A wide screen goes on showing them.
func (q query) ListURL() string {
	if q.View == historyView {
		return q.CursorURL(q.Cursor) + "#row-" + url.QueryEscape(q.Event)
	}
	return q.PageURL(q.Page) + "&shown=" + url.QueryEscape(q.Object) + "#row-" + url.QueryEscape(q.Object)
}
