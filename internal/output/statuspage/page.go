package statuspage

import (
	"bytes"
	"cmp"
	"fmt"
	"hash/fnv"
	"io"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/driftd/driftd/internal/report"
	"github.com/driftd/driftd/internal/wake"
)

// The limits that keep a page small, whatever the fleet. The JSON report has none.
const (
	pageSize   = 50
	maxListed  = 50  // errors, remarks, and an object's fields
	maxChoices = 500 // entries in a drop-down list
)

// page is what the templates see.
type page struct {
	query
	Server, Version string
	Ready           bool
	Report          *report.Report
	// OutOfSync counts over the whole fleet. Total and Counts follow objectFilter, but for its state.
	OutOfSync, Total                    int
	Counts                              []stateCount
	Namespaces, Kinds, ApplicationNames []string
	// NotCovered counts the applications whose objects are not all judged.
	NotCovered int
	Errors     listing[report.Error]
	Skipped    listing[report.Skipped]

	// One of Rows, Applications and Events is the list.
	Pager        pager
	Rows         []*report.Object
	Applications []application
	Events       events
	Detail       *detail
}

type stateCount struct {
	State report.State
	Count int
}

// listing is the start of a list, and how many more there are.
type listing[T any] struct {
	Items []T
	More  int
}

func list[T any](all []T) listing[T] {
	shown := all[:min(len(all), maxListed)]
	return listing[T]{shown, len(all) - len(shown)}
}

// pager describes items First to Last of Total, counting from 1.
// Previous and Next are pages, and equal Current at the ends.
type pager struct {
	First, Last, Total      int
	Previous, Current, Next int
}

// newPager moves a page number that is out of range to the nearest page: lists shrink as drift clears.
func newPager(number, total int) pager {
	pages := max(1, (total+pageSize-1)/pageSize)
	number = min(max(number, 1), pages)
	return pager{
		First: (number-1)*pageSize + 1, Last: min(number*pageSize, total), Total: total,
		Previous: max(number-1, 1), Current: number, Next: min(number+1, pages),
	}
}

func paginate[T any](all []T, number int) (pager, []T) {
	p := newPager(number, len(all))
	return p, all[p.First-1 : p.Last]
}

func (s *server) servePage(w http.ResponseWriter, r *http.Request) {
	var body bytes.Buffer
	if err := s.render(&body, parseQuery(r.URL.Query())); err != nil {
		s.Log.Error("could not render the status page", "error", err)
		http.Error(w, "could not render the page: "+err.Error(), http.StatusInternalServerError)
		return
	}
	// The page holds times and no ages, so at rest it does not change, and a poll gets no body.
	sum := fnv.New64a()
	sum.Write(body.Bytes())
	tag := fmt.Sprintf(`"%x"`, sum.Sum64())
	w.Header().Set("ETag", tag)
	// A proxy that compresses the page turns the tag into W/"...".
	if strings.TrimPrefix(r.Header.Get("If-None-Match"), "W/") == tag {
		w.WriteHeader(http.StatusNotModified)
		return
	}
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	_, _ = w.Write(body.Bytes()) // it fails only if the browser has gone
}

func (s *server) render(w io.Writer, q query) error {
	s.rendering.Lock()
	defer s.rendering.Unlock()
	return s.templates.ExecuteTemplate(w, "page.html", s.newPage(q))
}

func (s *server) newPage(q query) *page {
	q.findKinds(s.KindNamed)
	p := &page{query: q, Server: s.Server, Version: s.Version, Ready: wake.IsClosed(s.Ready)}
	p.Report = s.Report()
	p.Errors, p.Skipped = list(p.Report.Errors), list(p.Report.Skipped)
	objects := p.countAndFilter()
	shown := q.Object
	switch q.View {
	case historyView:
		p.Events = s.listEvents(q)
	case applicationsView:
		p.Pager, p.Applications = paginate(q.matchingApplications(p.Report, objects), q.Page)
	case objectsView:
		p.Pager = newPager(q.Page, len(objects))
		p.Rows = report.TopByPriority(objects, p.Pager.Last)[p.Pager.First-1:]
		shown = cmp.Or(shown, q.shown)
		if shown == "" && len(p.Rows) > 0 {
			shown = ref(p.Rows[0].ID())
		}
	}
	if shown != "" {
		p.Detail = s.newDetail(q, parseRef(shown), p.Report)
		p.Detail.Starting = !p.Ready
	}
	return p
}

// countAndFilter fills in the counts and the choices, and returns the objects that pass all filters.
func (p *page) countAndFilter() (matching []*report.Object) {
	namespaces, kinds, applications := map[string]bool{}, map[string]bool{}, map[string]bool{}
	counts := map[report.State]int{}
	counted := p.objectFilter()
	for _, o := range p.Report.Objects {
		namespaces[namespaceOf(o.Namespace)], kinds[kindName(o.ID())] = true, true
		if o.State != report.InSync {
			p.OutOfSync++
		}
		if !counted.matchesObject(o) {
			continue
		}
		p.Total++
		counts[o.State]++
		if hasAccepted(o) {
			counts[accepted]++
		}
		if p.State == "" || p.State == o.State || p.State == accepted && hasAccepted(o) {
			matching = append(matching, o)
		}
	}
	states := p.Report.PossibleStates()
	if p.Report.Baseline != nil {
		states = append(states, accepted)
	}
	for _, state := range states {
		p.Counts = append(p.Counts, stateCount{state, counts[state]})
	}
	for _, a := range p.Report.Applications {
		applications[a.Name] = true
		if a.State != report.Covered {
			p.NotCovered++
		}
	}
	p.Namespaces, p.Kinds = choices(namespaces, p.Namespace), choices(kinds, p.Kind)
	p.ApplicationNames = choices(applications, p.Application)
	return matching
}

func choices(values map[string]bool, chosen string) []string {
	sorted := slices.Sorted(maps.Keys(values))
	sorted = sorted[:min(len(sorted), maxChoices)]
	if chosen != "" && !slices.Contains(sorted, chosen) {
		sorted = append(sorted, chosen)
	}
	return sorted
}
