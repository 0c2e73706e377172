// Package engine keeps a verdict on every declared object. Manifests and watch
// events go in, a work queue feeds the comparator, and a report comes out.
//
// One goroutine, the planner, turns manifests and discovery into records and
// informers. Informers hand each event to its record, and workers judge records.
package engine

import (
	"context"
	"log/slog"
	"runtime"
	"sync"
	"time"

	"k8s.io/client-go/util/workqueue"

	"github.com/driftd/driftd/internal/report"
	"github.com/driftd/driftd/pkg/compare"
	"github.com/driftd/driftd/pkg/informer"
	"github.com/driftd/driftd/pkg/manifest"
	"github.com/driftd/driftd/pkg/object"
)

// A worker that waits for a dry run uses no CPU, so there are more of them then.
const dryRunWorkers = 8

// Options says what an Engine judges, and how.
type Options struct {
	Client     *informer.Client
	Comparator *compare.Comparator
	// Namespace is for namespaced objects that name none.
	Namespace string
	// Set names the ApplySet whose undeclared members are orphans. Its parent is in Namespace.
	Set string
	// Labels names the declared labels to copy into the report.
	Labels []string
	// ConfirmWithDryRun asks the server whether a webhook explains a deployer's change.
	ConfirmWithDryRun bool
	// Once reads the cluster without watching it, and gives up on errors that last.
	Once bool
	// WatchRenewal and WatchGrace are informer.Options' Renewal and Grace.
	WatchRenewal, WatchGrace time.Duration
	// Log hears of errors as they open and close. It may be nil.
	Log *slog.Logger
}

// Engine judges the declared objects. Its methods are safe for concurrent use.
type Engine struct {
	options     Options
	queue       workqueue.TypedRateLimitingInterface[*record]
	subscribers []func(report.Change)
	planner     *planner
	autoscalers *autoscalers
	ready       chan struct{}
	// troubled is signalled when the report's errors may have changed.
	troubled signal

	// mu guards what follows, and every record. Informers call in with their own
	// lock held, so no informer may be called under this one.
	mu      sync.Mutex
	records map[object.ID]*record
	// order has the records sorted by ID. It is replaced, never modified.
	order   []*record
	outline outline
	// unjudged counts the records that have had no verdict yet.
	unjudged int
}

// New returns an engine that does nothing until Run.
func New(options Options) *Engine {
	e := &Engine{
		options: options,
		queue: workqueue.NewTypedRateLimitingQueueWithConfig(
			workqueue.NewTypedItemExponentialFailureRateLimiter[*record](time.Second, 5*time.Minute),
			workqueue.TypedRateLimitingQueueConfig[*record]{Name: "verdicts"}),
		ready:    make(chan struct{}),
		troubled: newSignal(),
		records:  map[object.ID]*record{},
	}
	e.autoscalers = newAutoscalers(e)
	e.planner = newPlanner(e)
	return e
}

// Subscribe adds a listener, before Run. It hears of each object's changes in
// order, those of its status included, and must not block.
func (e *Engine) Subscribe(listener func(report.Change)) {
	e.subscribers = append(e.subscribers, listener)
}

// Declare replaces the manifests.
func (e *Engine) Declare(snapshot *manifest.Snapshot) {
	e.planner.declared.Store(snapshot)
	e.planner.wake.send()
}

// Rediscover looks at the server's kinds and schemas again.
func (e *Engine) Rediscover() { e.planner.catalog.doubt() }

// Ready is closed once every declared object has had a verdict, unknown included.
func (e *Engine) Ready() <-chan struct{} { return e.ready }

// Run works until ctx ends, and returns once everything it started has stopped.
func (e *Engine) Run(ctx context.Context) {
	workers := runtime.GOMAXPROCS(0)
	if e.options.ConfirmWithDryRun {
		workers += dryRunWorkers
	}
	var running sync.WaitGroup
	for range workers {
		running.Go(func() { e.work(ctx) })
	}
	if e.options.Log != nil {
		running.Go(func() { e.logErrors(ctx) })
	}
	e.planner.run(ctx)
	e.queue.ShutDown()
	running.Wait()
}

// checkReady is called with mu held.
func (e *Engine) checkReady() {
	if e.unjudged > 0 || !e.outline.complete {
		return
	}
	select {
	case <-e.ready:
	default:
		close(e.ready)
	}
}

// start runs an informer with the engine's timing.
func (e *Engine) start(ctx context.Context, resource informer.Resource, options informer.Options) *informer.Informer {
	options.Once, options.Renewal, options.Grace = e.options.Once, e.options.WatchRenewal, e.options.WatchGrace
	return e.options.Client.Start(ctx, resource, options)
}

// signal wakes one goroutine. Signals that it has not yet seen merge.
type signal chan struct{}

func newSignal() signal { return make(signal, 1) }

func (s signal) send() {
	select {
	case s <- struct{}{}:
	default:
	}
}
