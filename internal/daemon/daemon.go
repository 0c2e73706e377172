// Package daemon runs `driftd run`: one source, one engine, and the parts that read its report or write to the cluster.
package daemon

import (
	"context"
	"io"
	"log/slog"

	"golang.org/x/sync/errgroup"
	"k8s.io/client-go/rest"

	"github.com/driftd/driftd/internal/cluster/webhooks"
	"github.com/driftd/driftd/internal/config"
	"github.com/driftd/driftd/internal/detect/engine"
	"github.com/driftd/driftd/internal/output/hint"
	"github.com/driftd/driftd/internal/output/history"
	"github.com/driftd/driftd/internal/report"
	"github.com/driftd/driftd/internal/source"
	"github.com/driftd/driftd/internal/write/pause"
	"github.com/driftd/driftd/internal/write/undo"
	"github.com/driftd/driftd/pkg/informer"
	"github.com/driftd/driftd/pkg/object"
)

// Options says what to run.
type Options struct {
	Config *rest.Config
	Client *informer.Client
	// Namespace is for objects that name none.
	Namespace string
	// OwnNamespace is driftd's own. It defaults to its pod's, or else to Namespace.
	OwnNamespace string
	Source       source.Source
	Engine       engine.Options
	// Commands answer a finding, on the page and in notifications. Run fills in CanUndo.
	Commands hint.Commands
	// Parts are wired in order, which is also the order in which they annotate the report.
	Parts []Part
	Log   *slog.Logger
}

// Part is a feature of the daemon.
type Part interface {
	// wire adds the part's tasks and listeners. It sends no request.
	wire(*daemon) error
}

// engineHook is a Part that the engine calls. It is consulted before the engine is made, and so before wire.
type engineHook interface {
	hook(*engine.Options)
}

// task runs until its context ends. An error from it stops the daemon.
type task func(context.Context) error

// daemon is what the parts are wired to. They add to its lists in wire, and not after.
type daemon struct {
	Options
	engine *engine.Engine
	// history and recorder are set by the part History.
	history  *history.Store
	recorder *history.Recorder
	// ready is closed once the engine is ready, and so is everything in readiness.
	ready     chan struct{}
	readiness []<-chan struct{}

	// Every replica runs the tasks. Only the leader runs the leaderTasks, which start again with each term.
	tasks, leaderTasks []task
	// elect runs lead for each term of this replica. Without it, the replica always leads.
	elect func(ctx context.Context, lead func(context.Context) error) error
	// beforeJudging must return before any object is judged. The listeners are up by then.
	beforeJudging []func(context.Context)

	// closers are closed once every task has ended.
	closers []io.Closer

	// annotators add to each report, which is theirs to modify.
	annotators []func(*report.Report)
	onSnapshot []func(*source.Snapshot)
	onChange   []func(report.Change)
	onEvent    []func(*history.Event)
	onRepair   []func(report.Repair)
	onLeader   []func(leading bool)
	// onReload is told when the configuration or the baseline has changed, or an acceptance has expired.
	onReload []func(before, after config.Config)
}

// Run returns once ctx has ended and everything has stopped, or with an error that waiting would not clear.
func Run(ctx context.Context, options Options) error {
	options.Engine.Log = options.Log
	for _, part := range options.Parts {
		if h, ok := part.(engineHook); ok {
			h.hook(&options.Engine)
		}
	}
	d := &daemon{Options: options, engine: engine.New(options.Engine), ready: make(chan struct{})}
	d.annotators = append(d.annotators, webhooks.Annotator(ctx, options.Client))
	d.Commands.CanUndo = func(id object.ID) bool { return undo.Possible(d.engine, id) }
	defer d.close()
	for _, part := range options.Parts {
		if err := part.wire(d); err != nil {
			return err
		}
	}
	d.engine.Subscribe(d.notify)
	d.setLeading(d.elect == nil)

	if err := runAll(ctx, append(d.tasks, d.judge, d.announceReady, d.contend)); err != nil && ctx.Err() == nil {
		return err
	}
	d.Log.Info("stopped")
	return nil
}

func (d *daemon) close() {
	for _, closer := range d.closers {
		if err := closer.Close(); err != nil {
			d.Log.Error("could not stop cleanly", "error", err)
		}
	}
}

// awaitReady returns false if ctx ends first.
func (d *daemon) awaitReady(ctx context.Context) bool {
	select {
	case <-d.ready:
		return true
	case <-ctx.Done():
		return false
	}
}

// runAll runs tasks until ctx ends or one of them fails.
func runAll(ctx context.Context, tasks []task) error {
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { <-ctx.Done(); return nil })
	for _, run := range tasks {
		group.Go(func() error { return run(ctx) })
	}
	return group.Wait()
}

// untilStopped makes a task of a function that cannot fail.
func untilStopped(run func(context.Context)) task {
	return func(ctx context.Context) error { run(ctx); return nil }
}

func (d *daemon) judge(ctx context.Context) error {
	for _, prepare := range d.beforeJudging {
		prepare(ctx)
	}
	return runAll(ctx, []task{
		untilStopped(d.engine.Run),
		untilStopped(func(ctx context.Context) { d.Source.Run(ctx, d.declare) }),
	})
}

func (d *daemon) declare(snapshot *source.Snapshot) {
	for _, tell := range d.onSnapshot {
		tell(snapshot)
	}
	d.engine.Declare(snapshot)
	if snapshot.Pending || snapshot.Reading() {
		return
	}
	log, objects, errors := d.Log, 0, len(snapshot.Errors)
	if revision := snapshot.Revision(); revision != "" {
		log = log.With("revision", revision)
	}
	for _, a := range snapshot.Applications {
		objects, errors = objects+len(a.Manifests.Objects), errors+len(a.Manifests.Errors)
	}
	log.Info("manifests loaded", "objects", objects, "errors", errors)
}

func (d *daemon) announceReady(ctx context.Context) error {
	for _, ready := range append(d.readiness, d.engine.Ready()) {
		select {
		case <-ready:
		case <-ctx.Done():
			return nil
		}
	}
	close(d.ready)
	log, r := d.Log, d.report()
	counts := r.Counts()
	for _, state := range r.PossibleStates() {
		log = log.With(string(state), counts[state])
	}
	log.Info("ready")
	return nil
}

// report is the engine's, with what the parts add to it.
func (d *daemon) report() *report.Report {
	r := d.engine.Report()
	for _, annotate := range d.annotators {
		annotate(r)
	}
	return r
}

// notify tells every listener of a change: the engine's, or one that a part has found.
func (d *daemon) notify(change report.Change) {
	for _, listener := range d.onChange {
		listener(change)
	}
}

func (d *daemon) ownNamespace() (string, error) {
	if d.OwnNamespace != "" {
		return d.OwnNamespace, nil
	}
	return pause.OwnNamespace(d.Config, d.Namespace)
}
