// Package scan finds what people made or edited among the objects that no source
// declares. One run reads only metadata. A scan that watches also keeps the last version of what a
// deployer or a person made, and so has both values of an edit. It never writes.
package scan

import (
	"cmp"
	"context"
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/driftd/driftd/internal/cluster/discovery"
	"github.com/driftd/driftd/internal/detect/engine"
	"github.com/driftd/driftd/internal/report"
	"github.com/driftd/driftd/internal/source"
	"github.com/driftd/driftd/internal/wake"
	"github.com/driftd/driftd/pkg/informer"
	"github.com/driftd/driftd/pkg/object"
)

// Options says what to scan. Only Engine, Judging and Notify are required.
type Options struct {
	// Engine says which objects are declared.
	Engine *engine.Engine
	// Judging is what the engine was made with. The scan shares its client,
	// comparator, labels, selection, baseline, earlier history and log.
	Judging engine.Options
	// Namespaces holds names and globs. With none, cluster-scoped objects are scanned too.
	Namespaces []string
	// Exclude holds more kinds not to watch: KIND or KIND.GROUP, with * for any text.
	Exclude []string
	// Wants, if set, leaves out the kinds of which Judging.Select could choose no object.
	Wants func(*informer.Discovery, schema.GroupKind) bool
	// Implied is set if no flag asked for the scan. A kind that the identity may not list
	// is then a note and no error, and is looked for in the namespace Fallback instead.
	Implied  bool
	Fallback string
	// HasSources is set if anything could declare an object.
	HasSources bool
	// Followed names the known tools whose objects a source declares even without HasSources.
	Followed []string
	Writer   WriterFunc
	Memory   Memory
	// Notify hears of each change to a finding or its generation, in order. It must not block or call the Scanner.
	Notify func(report.Change)
}

// Scanner follows every kind that the cluster serves. It is safe for concurrent use.
type Scanner struct {
	options   Options
	discovery *discovery.View
	wake      wake.Signal
	ready     chan struct{}
	// sourcesLoaded is set once all the manifests have loaded. Until then, an
	// object from `kubectl apply` may be declared in one that has not.
	sourcesLoaded atomic.Bool
	exclude       atomic.Pointer[[]string]
	// newSecrets is set when the scan has read a Secret's value that a finding may show.
	newSecrets atomic.Bool
	// releaseFindings is set while the engine waits for readSecrets. Only Run uses it.
	releaseFindings func()

	mu          sync.Mutex
	owners      *source.Owners
	watches     map[target]*watch
	byKind      map[schema.GroupKind][]*watch
	unavailable map[string]bool
	// namespaces has those in which any object has been seen.
	namespaces sets.Set[string]
}

// New returns a Scanner that does nothing until Run. One that watches must be made before the engine runs.
func New(options Options) *Scanner {
	s := &Scanner{
		options: options, wake: wake.NewSignal(), ready: make(chan struct{}),
		watches: map[target]*watch{}, byKind: map[schema.GroupKind][]*watch{},
		namespaces: sets.New[string](), owners: source.NewOwners(&source.Snapshot{}),
	}
	s.exclude.Store(&options.Exclude)
	s.discovery = options.Judging.Discovery.View(s.wake.Send)
	if !options.Judging.Client.Timing().Once {
		s.releaseFindings = options.Engine.HoldFindings()
	}
	return s
}

// Ready is closed once every kind has been listed, or has failed to be.
func (s *Scanner) Ready() <-chan struct{} { return s.ready }

// Run reads the Secrets if the engine waits for them, and scans from when the engine is ready until
// ctx ends. With a client that reads once, it returns as soon as every kind has been listed.
func (s *Scanner) Run(ctx context.Context) {
	engineReady := s.options.Engine.Ready() // nil once it has been closed
	defer s.stopAll()
	markReady := sync.OnceFunc(func() { close(s.ready) })
	var logged []report.Error
	for ctx.Err() == nil {
		if s.newSecrets.Swap(false) {
			s.options.Engine.MaskAgain()
			s.Reevaluate()
		}
		s.discovery.Update(ctx, discovery.Interest{AllGroups: true})
		served, _ := s.discovery.Served() // problems reports the error
		if served != nil && s.releaseFindings != nil {
			s.readSecrets(ctx, served)
			if ctx.Err() != nil {
				return
			}
			s.releaseFindings()
			s.releaseFindings = nil
		}
		if engineReady == nil && (served == nil || s.syncWatches(ctx, served)) {
			markReady()
			if s.options.Judging.Client.Timing().Once {
				return
			}
			logged = s.logErrors(ctx, logged)
		}
		select {
		case <-engineReady:
			engineReady = nil
			s.noteSources(s.options.Engine.Report())
		case <-s.wake:
		case <-ctx.Done():
		}
	}
}

func (s *Scanner) stopAll() {
	s.discovery.Close()
	for _, w := range s.watches { // only Run changes the map
		w.informer.Stop()
	}
}

// logErrors logs each cause once when it opens and once when it closes, however many kinds come to share it.
func (s *Scanner) logErrors(ctx context.Context, logged []report.Error) (open []report.Error) {
	s.mu.Lock()
	_, open = s.problems()
	s.mu.Unlock()
	log := func(level slog.Level, prefix string, these, except []report.Error) {
		for _, e := range these {
			if ctx.Err() == nil && !slices.ContainsFunc(except,
				func(o report.Error) bool { return o.Reason == e.Reason && o.Object == e.Object }) {
				s.options.Judging.Log.Log(ctx, level, prefix+e.Message, "reason", e.Reason)
			}
		}
	}
	log(slog.LevelError, "", open, logged)
	log(slog.LevelInfo, "error cleared: ", logged, open)
	return open
}

// Observe follows the engine's changes, to learn which objects come to be declared, or cease to be.
func (s *Scanner) Observe(c report.Change) {
	if c.Before != nil && c.After != nil && (c.Before.State == report.Orphaned) == (c.After.State == report.Orphaned) {
		return
	}
	id := cmp.Or(c.After, c.Before).ID()
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, w := range s.byKind[id.GroupKind()] {
		w.redeclare(id, c.After != nil)
	}
}

// Reevaluate describes every finding again, for when the ignore rules, the baseline or Previous have changed.
func (s *Scanner) Reevaluate() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, w := range s.watches {
		for _, f := range w.findings {
			w.publish(f)
		}
	}
}

// Reconfigure replaces Options.Exclude.
// It reads everything again, since the comparator may now class managers otherwise.
func (s *Scanner) Reconfigure(exclude []string) {
	s.exclude.Store(&exclude)
	s.relist()
}

func (s *Scanner) relist() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, w := range s.watches {
		w.stale = true
	}
	s.wake.Send()
}

// noteSources learns from the engine's report whether all the manifests have loaded.
func (s *Scanner) noteSources(r *report.Report) {
	if !s.options.HasSources || s.sourcesLoaded.Load() || !wake.IsClosed(s.options.Engine.Ready()) {
		return
	}
	unloaded := slices.ContainsFunc(r.Errors, func(e report.Error) bool { return e.Source != "" && e.Object == "" })
	if !unloaded && s.sourcesLoaded.CompareAndSwap(false, true) {
		s.relist()
	}
}

func (s *Scanner) classifier() classifier {
	return classifier{comparator: s.options.Judging.Comparator, applyIsByHand: s.sourcesLoaded.Load()}
}

func (s *Scanner) selects(id object.ID, live *object.Live) bool {
	if s.options.Judging.Select == nil {
		return true
	}
	served, _ := s.discovery.Served()
	return s.options.Judging.Select(served, id, live.Metadata().Labels)
}

// isOrphan reports whether the engine reports an object that is not declared, as it does an ApplySet's orphan.
func (s *Scanner) isOrphan(id object.ID) bool {
	_, reported := s.options.Engine.Verdict(id)
	return reported
}
