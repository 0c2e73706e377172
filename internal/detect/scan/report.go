package scan

import (
	"cmp"
	"fmt"
	"maps"
	"reflect"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/driftd/driftd/internal/phrase"
	"github.com/driftd/driftd/internal/report"
	"github.com/driftd/driftd/internal/wake"
	"github.com/driftd/driftd/pkg/informer"
	"github.com/driftd/driftd/pkg/object"
)

const reasonUnreadable = "UnreadableObject"

// publish brings a finding's entry up to date, and tells the listener if it has changed.
func (w *watch) publish(f *finding) {
	s := w.scanner
	if s.options.Judging.Previous != nil {
		f.restore(s.options.Judging.Previous(f.id, f.live))
	}
	change := report.Change{Before: f.published, After: w.describe(f), Live: f.live}
	if reflect.DeepEqual(change.Before, change.After) {
		return
	}
	f.published = change.After
	before := change.Before
	if before == nil {
		before = w.identify(f.id)
		if w.listed {
			change.Before = before // only what the first list brings was found so
		}
	}
	change.New = freshFields(before, change.After)
	s.options.Notify(change)
}

// withdraw removes an object's finding, if it has one. The change says how it ended.
func (w *watch) withdraw(id object.ID, change report.Change) {
	if f := w.findings[id]; f != nil {
		delete(w.findings, id)
		change.Before = f.published
		w.scanner.options.Notify(change)
	}
}

// Annotate adds the findings, the coverage and the scan's errors to the engine's report.
func (s *Scanner) Annotate(r *report.Report) {
	s.noteSources(r)
	s.mu.Lock()
	coverage := &report.Coverage{Namespaces: sets.List(s.namespaces)}
	var found []*report.Object
	for _, w := range s.watches {
		coverage.Declared += w.counts[declared]
		coverage.Deployed += w.counts[deployed]
		coverage.ByHand += w.counts[byHand]
		coverage.Other += w.counts[other]
		for _, f := range w.findings {
			found = append(found, f.published)
		}
	}
	var problems []report.Error
	coverage.Unlisted, problems = s.problems()
	s.annotateCoverage(r, len(problems) == 0)
	s.mu.Unlock()

	r.Coverage, r.Errors, r.Objects = coverage, append(r.Errors, problems...), append(r.Objects, found...)
	// Of two entries for one object, the engine's stays.
	slices.SortStableFunc(r.Objects, func(a, b *report.Object) int { return a.ID().Compare(b.ID()) })
	r.Objects = slices.CompactFunc(r.Objects, func(a, b *report.Object) bool { return a.ID() == b.ID() })
	for _, o := range found {
		for _, t := range o.Tolerated {
			r.UnusedRules = slices.DeleteFunc(r.UnusedRules, func(rule string) bool { return rule == t.Rule })
		}
	}
	if s.options.HasSources && !s.sourcesLoaded.Load() && wake.IsClosed(s.ready) {
		const note = "Until all the manifests have loaded, the scan takes what `kubectl apply` made as deployed."
		r.Notes = append(r.Notes, note)
	}
}

// problems returns what cannot be listed, and one error for each cause. It is called with mu held.
func (s *Scanner) problems() (unlisted []string, problems []report.Error) {
	if _, err := s.discovery.Served(); err != nil {
		message := "the scan cannot learn the cluster's kinds: " + err.Error()
		problems = append(problems, report.Error{Reason: informer.Reason(err), Message: message})
	}
	failed := map[string][]*watch{}
	for _, w := range s.watches {
		for id, err := range w.unreadable {
			problem := report.Error{Reason: reasonUnreadable, Message: err.Error(), Object: id.String()}
			problems = append(problems, problem)
		}
		if w.isForbidden() {
			unlisted = append(unlisted, kindName(w.resource))
			continue
		}
		if w.err == nil || s.unavailable[anyKindOf(w.resource.Group)] {
			continue
		}
		// A kind that has gone has no objects, and discovery is about to say so.
		if reason := informer.Reason(w.err); reason != informer.ReasonUnknownKind {
			failed[reason] = append(failed[reason], w)
		}
	}
	for reason, watches := range failed {
		slices.SortFunc(watches, func(a, b *watch) int {
			byKind := cmp.Compare(kindName(a.resource), kindName(b.resource))
			return cmp.Or(byKind, cmp.Compare(a.namespace, b.namespace))
		})
		var names []string
		for _, w := range watches {
			names = append(names, kindName(w.resource))
		}
		names = slices.Compact(names)
		unlisted = append(unlisted, names...)
		problems = append(problems, report.Error{Reason: reason, Message: failureMessage(names, watches[0].err)})
	}
	slices.SortFunc(problems, func(a, b report.Error) int { return cmp.Compare(a.Message, b.Message) })
	// An aggregated API that is down is named, but is an error only for a declared kind.
	unlisted = slices.AppendSeq(unlisted, maps.Keys(s.unavailable))
	slices.Sort(unlisted)
	return slices.Compact(unlisted), problems
}

func failureMessage(kinds []string, first error) string {
	message := fmt.Sprintf("the scan cannot see %s: %v", phrase.List(kinds), first)
	if informer.Reason(first) == informer.ReasonForbidden {
		message += ". Grant list and watch, or leave them out with scan.exclude in --config"
	}
	return message
}
