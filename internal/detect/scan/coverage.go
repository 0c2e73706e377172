package scan

import (
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/driftd/driftd/internal/phrase"
	"github.com/driftd/driftd/internal/report"
	"github.com/driftd/driftd/internal/wake"
	"github.com/driftd/driftd/pkg/informer"
)

// isForbidden reports whether the identity was never let list the watch's kind, and no flag asked for it.
func (w *watch) isForbidden() bool {
	return w.scanner.options.Implied && !w.listed && w.err != nil && informer.Reason(w.err) == informer.ReasonForbidden
}

// needsFallback reports whether a kind is to be looked for in Options.Fallback, for want of the whole cluster.
func (s *Scanner) needsFallback(r informer.Resource) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	everywhere := s.watches[s.targetsIn(r, informer.AllNamespaces)[0]]
	return s.options.Fallback != "" && everywhere != nil && everywhere.isForbidden()
}

// annotateCoverage adds a note on the kinds that the identity may not list. If the scan is healthy,
// it also adds an error for each namespace that was asked for and holds nothing. It is called with mu held.
func (s *Scanner) annotateCoverage(r *report.Report, healthy bool) {
	refused, listed := sets.New[string](), sets.New[string]()
	for _, w := range s.watches {
		if w.isForbidden() {
			refused.Insert(kindName(w.resource))
		} else {
			listed.Insert(kindName(w.resource))
		}
	}
	if unread := refused.Difference(listed); unread.Len() > 0 {
		kinds := phrase.List(sets.List(unread))
		r.Notes = append(r.Notes, "The scan leaves out what this identity may not list: "+kinds+".")
	}
	if refused.Intersection(listed).Len() > 0 {
		r.Notes = append(r.Notes, fmt.Sprintf("Where this identity may not list a kind in the whole cluster, "+
			"the scan looks only in the namespace %s. --namespace names another.", s.options.Fallback))
	}
	// A scan of only some kinds cannot tell that a namespace is empty.
	if !healthy || !wake.IsClosed(s.ready) || s.options.Wants != nil || listed.Len() == 0 {
		return
	}
	unmatched := slices.Clone(s.options.Namespaces)
	for namespace := range s.namespaces {
		unmatched = slices.DeleteFunc(unmatched, selecting(namespace))
	}
	for _, pattern := range unmatched {
		r.Errors = append(r.Errors, report.Error{
			Reason:  report.ReasonNothingSelected,
			Message: "the scan found no object in " + pattern + ": is there such a namespace in this cluster?",
		})
	}
}
