package scan

import (
	"context"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/driftd/driftd/internal/secret"
	"github.com/driftd/driftd/internal/wildcard"
	"github.com/driftd/driftd/pkg/informer"
)

// concurrentLists bounds the first lists in flight, as a cluster may have hundreds of kinds.
const concurrentLists = 8

// target is what one watch follows.
type target struct {
	resource informer.Resource
	// namespace is a key of an informer.Selection.
	namespace string
	// whole is set if more than the metadata is read. fieldSelector may be empty.
	whole         bool
	fieldSelector string
}

// helmRecords selects the Secrets in which Helm keeps its releases. They are large and many, and hold nothing to edit.
const helmRecords, notHelmRecords = "type=helm.sh/release.v1", "type!=helm.sh/release.v1"

// targetsIn returns the watches for one kind in one namespace.
func (s *Scanner) targetsIn(r informer.Resource, namespace string) []target {
	switch {
	case s.options.Judging.Client.Timing().Once, slices.Contains(derivedKinds, r.Kind+"."+r.Group):
		return []target{{resource: r, namespace: namespace}}
	case secret.Is(r.ID("", "")):
		return []target{
			{resource: r, namespace: namespace, fieldSelector: helmRecords},
			{resource: r, namespace: namespace, whole: true, fieldSelector: notHelmRecords},
		}
	}
	return []target{{resource: r, namespace: namespace, whole: true}}
}

// kindName reads "Secret", or "Deployment.apps".
func kindName(r informer.Resource) string { return r.GroupKind().String() }

func anyKindOf(group string) string { return "*." + group }

func isExcluded(kind, group string, patterns []string) bool {
	return wildcard.MatchAny(slices.Concat(unwatchedKinds, patterns), kind+"."+group) ||
		wildcard.MatchAny(patterns, kind)
}

// covers reports whether a namespace is scanned. The empty one holds the cluster-scoped objects.
func (s *Scanner) covers(namespace string) bool {
	return len(s.options.Namespaces) == 0 || slices.ContainsFunc(s.options.Namespaces, selecting(namespace))
}

// selecting returns a test of whether a name or a glob selects the namespace.
func selecting(namespace string) func(pattern string) bool {
	return func(pattern string) bool { return wildcard.MatchGlob(pattern, namespace) }
}

// targets returns the watches that the scan needs. Namespaces that are named in
// full are watched one by one, for which a Role in each is enough.
func (s *Scanner) targets(served *informer.Discovery) sets.Set[target] {
	namespaces, exclude := s.options.Namespaces, *s.exclude.Load()
	wholeCluster := len(namespaces) == 0
	if wholeCluster || slices.ContainsFunc(namespaces, wildcard.IsGlob) {
		namespaces = []string{informer.AllNamespaces}
	}
	targets := sets.New[target]()
	for _, r := range served.Watchable() {
		switch {
		case isExcluded(r.Kind, r.Group, exclude):
		case s.options.Wants != nil && !s.options.Wants(served, r.GroupKind()):
		case r.Namespaced:
			for _, namespace := range namespaces {
				targets.Insert(s.targetsIn(r, namespace)...)
			}
			if s.needsFallback(r) {
				targets.Insert(s.targetsIn(r, s.options.Fallback)...)
			}
		case wholeCluster:
			targets.Insert(s.targetsIn(r, "")...)
		}
	}
	return targets
}

// syncWatches starts and stops watches to match what is served, and reports whether each has had its first answer.
func (s *Scanner) syncWatches(ctx context.Context, served *informer.Discovery) (answered bool) {
	wanted, unavailable := s.targets(served), map[string]bool{}
	down := served.Unavailable()
	for _, gv := range down {
		if !isExcluded("*", gv.Group, *s.exclude.Load()) {
			unavailable[anyKindOf(gv.Group)] = true
		}
	}
	s.mu.Lock()
	s.unavailable = unavailable
	current := maps.Clone(s.watches)
	s.mu.Unlock()

	waiting := 0
	for t, w := range current {
		// The findings of an API that is down stand until it is back.
		if !wanted.Has(t) && !slices.Contains(down, t.resource.GroupVersion()) {
			s.stop(t, w)
			continue
		}
		delete(wanted, t)
		s.mu.Lock()
		stale := w.stale && !w.listing
		w.stale = w.stale && !stale
		if !w.answered {
			waiting++
		}
		s.mu.Unlock()
		if stale {
			w.informer.Relist()
		}
	}
	for t := range wanted {
		if waiting >= concurrentLists {
			break
		}
		s.start(ctx, t)
		waiting++
	}
	return waiting == 0
}

func (s *Scanner) start(ctx context.Context, t target) {
	w := newWatch(s, t)
	w.informer = s.options.Judging.Client.Start(ctx, t.resource, informer.Options{
		MetadataOnly: !t.whole, FieldSelector: t.fieldSelector, Optional: s.options.Implied,
		Filter: w, Handler: w.observeHealth, OnKindChange: s.discovery.RefreshSoon,
	})
	s.mu.Lock()
	s.watches[t] = w
	s.byKind[t.resource.GroupKind()] = append(s.byKind[t.resource.GroupKind()], w)
	s.mu.Unlock()
	w.informer.Want(informer.Selection{t.namespace: nil})
}

func (s *Scanner) stop(t target, w *watch) {
	w.informer.Stop()
	s.mu.Lock()
	defer s.mu.Unlock()
	w.sweep(func(summary) bool { return true })
	delete(s.watches, t)
	kind := t.resource.GroupKind()
	s.byKind[kind] = slices.DeleteFunc(s.byKind[kind], func(other *watch) bool { return other == w })
}
