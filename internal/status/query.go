package status

import (
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/driftd/driftd/internal/history"
	"github.com/driftd/driftd/internal/report"
	"github.com/driftd/driftd/pkg/object"
)

// clusterScoped is the namespace filter for objects that have none. No namespace can be so named.
const clusterScoped = "(cluster)"

// query is all the state of the page. It lives in the URL, so any view can be shared.
type query struct {
	History                 bool
	Search, Namespace, Kind string
	State                   report.State
	Page                    int
	// Object is the one whose details show, as spelled by ref.
	Object string

	terms []string
}

func parseQuery(values url.Values) query {
	page, _ := strconv.Atoi(values.Get("page")) // anything else is the first
	return query{
		History: values.Get("view") == "history",
		Search:  values.Get("q"), Namespace: values.Get("namespace"), Kind: values.Get("kind"),
		State: report.State(values.Get("state")), Page: page, Object: values.Get("object"),
		terms: strings.Fields(strings.ToLower(values.Get("q"))),
	}
}

func (q query) url() string {
	values := url.Values{}
	for key, value := range map[string]string{"q": q.Search, "namespace": q.Namespace, "kind": q.Kind, "state": string(q.State), "object": q.Object} {
		if value != "" {
			values.Set(key, value)
		}
	}
	if q.History {
		values.Set("view", "history")
	}
	if q.Page > 1 {
		values.Set("page", strconv.Itoa(q.Page))
	}
	return "?" + values.Encode()
}

// StateURL links to the objects in a state, or in any if that is empty.
func (q query) StateURL(state report.State) string {
	q.History, q.State, q.Page, q.Object = false, state, 0, ""
	return q.url()
}

// HistoryURL links to the history under the same search.
func (q query) HistoryURL() string {
	q.History, q.State, q.Page, q.Object = true, "", 0, ""
	return q.url()
}

// PageURL links to another page of the same list.
func (q query) PageURL(page int) string {
	q.Page, q.Object = page, ""
	return q.url()
}

// ObjectURL links to an object's details.
func (q query) ObjectURL(id object.ID) string {
	if q.History {
		q = query{}
	}
	q.Object = ref(id)
	return q.url()
}

// ref reads "Deployment.apps/shop/web".
func ref(id object.ID) string {
	return id.GroupKind().String() + "/" + id.Namespace + "/" + id.Name
}

// matchesObject applies every filter but the state.
func (q query) matchesObject(o *report.Object) bool {
	return q.matches(o.ID(), o.Fields, o.Source, string(o.State), string(o.Cause), o.Reason)
}

func (q query) matchesEvent(e *history.Event) bool {
	return q.matches(e.ID, e.Fields, slices.Concat(e.Paths, []string{e.Source, string(e.What), string(e.Cause), e.Result})...)
}

// matches requires each word of the search somewhere, in any case.
func (q query) matches(id object.ID, fields []report.Field, more ...string) bool {
	if q.Kind != "" && q.Kind != id.Kind || q.Namespace != "" && q.Namespace != namespaceOf(id.Namespace) {
		return false
	}
	if len(q.terms) == 0 {
		return true
	}
	words := append([]string{id.String(), id.Group}, more...)
	for _, f := range fields {
		words = append(words, f.Path, f.Manager)
	}
	text := strings.ToLower(strings.Join(words, " "))
	return !slices.ContainsFunc(q.terms, func(term string) bool { return !strings.Contains(text, term) })
}

func namespaceOf(namespace string) string {
	if namespace == "" {
		return clusterScoped
	}
	return namespace
}
