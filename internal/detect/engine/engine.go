// Package engine keeps a verdict on every declared object. Snapshots of the
// sources and watch events go in, a work queue feeds the comparator, and a report comes out.
//
// It has three parts, which share the table of records. The planner turns
// snapshots and discovery into records and informers. Informers append events to
// the records. Workers evaluate each record that has changed, and never wait on the network.
//
// The lock order is: a subscriber's lock, an informer's, then the table's, the
// autoscaler index's or discovery's. None of the last three is held with another.
package engine

import (
	"context"
	"log/slog"
	"runtime"
	"sync"
	"time"

	"github.com/driftd/driftd/internal/cluster/autoscaler"
	"github.com/driftd/driftd/internal/cluster/discovery"
	"github.com/driftd/driftd/internal/cluster/membership"
	"github.com/driftd/driftd/internal/detect/attribution"
	"github.com/driftd/driftd/internal/report"
	"github.com/driftd/driftd/internal/source"
	"github.com/driftd/driftd/internal/wake"
	"github.com/driftd/driftd/pkg/compare"
	"github.com/driftd/driftd/pkg/informer"
	"github.com/driftd/driftd/pkg/object"
)

// Options says what an Engine judges, and how. Only Client, Discovery and Comparator are required.
type Options struct {
	// Client's timing says whether the cluster is read once or watched.
	Client     *informer.Client
	Discovery  *discovery.Cache
	Comparator *compare.Comparator
	// Set, if it has a name, is the ApplySet whose undeclared members are orphans.
	Set membership.Set
	// Labels names the declared labels to copy into the report.
	Labels []string
	// ConfirmWithDryRun asks the server whether a webhook explains a deployer's change.
	ConfirmWithDryRun bool
	// ReportOnly is for a cluster that is read once, against one snapshot, by a caller that needs no
	// more of an object in sync than the report says. Its Verdict then has only its name.
	ReportOnly bool
	// Select narrows the report to some objects. The others still count as
	// declared. Served may be nil. The labels are the declared ones, or an orphan's live ones.
	Select   func(served *informer.Discovery, id object.ID, labels map[string]string) bool
	Baseline Baseline
	Users    Users
	// Previous returns what an earlier process reported of an object, or nil. It is asked at each
	// comparison that finds drift, with the live object, and should answer only once.
	Previous func(object.ID, *object.Live) *report.Object
	// Log hears of errors as they open and close.
	Log *slog.Logger
}

// Baseline accepts some drift.
type Baseline interface {
	// Tolerate returns the result with what is accepted moved to Tolerated. It
	// modifies neither argument, and must not block.
	Tolerate(compare.Input, compare.Result) compare.Result
	// TolerateObject does the same for an object that no source declares.
	TolerateObject(*report.Object) *report.Object
}

// Users knows who made a write.
type Users interface {
	// UserOf is asked about a write that was seen on its own, perhaps more than once.
	// Before is nil for a creation, and after for a deletion. It must not block.
	UserOf(id object.ID, apiVersion string, before, after *object.Live) attribution.User
}

// Engine judges the declared objects. Its methods are safe for concurrent use.
type Engine struct {
	options     Options
	table       *table
	planner     *planner
	worker      *worker
	autoscalers *autoscaler.Index
}

// New returns an engine that does nothing until Run.
func New(options Options) *Engine {
	wake := wake.NewSignal()
	e := &Engine{options: options, table: newTable(options.Client.Timing().Grace)}
	kinds := options.Discovery.View(wake.Send)
	e.autoscalers = autoscaler.NewIndex(options.Client, kinds, e.table)
	e.planner = newPlanner(options, e.table, kinds, e.autoscalers, wake)
	e.worker = &worker{table: e.table, evaluator: &evaluator{
		options: options, autoscalers: e.autoscalers, related: &e.planner.related.current,
		rediscover: kinds.RefreshIfNotWatchingCRDs, secrets: e.Secrets(), secretReader: e.table,
		dryRunApply: options.Client.DryRunApply, requests: newRequests(), confirmTimeout: options.Client.Timing().Grace,
		started: time.Now(),
	}}
	e.planner.evaluator = e.worker.evaluator
	return e
}

// Subscribe adds a listener, before Run. It hears of each object's changes in
// order, those of its status included, with no lock held. It must not block.
func (e *Engine) Subscribe(listener func(report.Change)) {
	e.worker.subscribers = append(e.worker.subscribers, listener)
}

// Declare replaces the desired objects. Nothing is judged before the first snapshot that is not pending.
func (e *Engine) Declare(snapshot *source.Snapshot) { e.planner.declare(snapshot) }

// Declares reports whether a source declares an object. It may be called from an informer's handler.
func (e *Engine) Declares(id object.ID) bool { return e.table.declares(id) }

// Reevaluate compares every object again, for when the comparator's options or the baseline have changed.
func (e *Engine) Reevaluate() {
	e.planner.reconfigured()
	e.table.markAllDirty()
}

// SetUser names the user of a write about which Users was asked too early. The
// resourceVersion is that of the write, or for a deletion that of the last version.
func (e *Engine) SetUser(id object.ID, resourceVersion string, user attribution.User) {
	e.table.addLateUser(id, lateUser{resourceVersion, user})
}

// Ready is closed once every declared object has had a verdict, unknown included.
func (e *Engine) Ready() <-chan struct{} { return e.table.ready }

// Comparator returns the comparator that the engine judges with.
func (e *Engine) Comparator() *compare.Comparator { return e.options.Comparator }

// Run works until ctx ends, and returns once everything it started has stopped.
func (e *Engine) Run(ctx context.Context) {
	var running sync.WaitGroup
	for range runtime.GOMAXPROCS(0) {
		running.Go(func() { e.worker.run(ctx) })
	}
	if e.options.Log != nil {
		running.Go(func() { logErrors(ctx, e.options.Log, e.table.errorsChanged, e.Report) })
		running.Go(func() { e.table.signalOverdue(ctx) })
	}
	e.planner.run(ctx)
	e.table.queue.ShutDown()
	running.Wait()
	e.worker.evaluator.requests.wait()
}
