// Package daemon runs `driftd run`: one source, one engine, and the parts that read its report or write to the cluster.
package daemon

import (
	"context"

	"golang.org/x/sync/errgroup"

	"github.com/driftd/driftd/internal/cluster/webhooks"
	"github.com/driftd/driftd/internal/daemon/leader"
	"github.com/driftd/driftd/internal/detect/admission"
	"github.com/driftd/driftd/internal/detect/engine"
	"github.com/driftd/driftd/internal/detect/scan"
	"github.com/driftd/driftd/internal/detect/state"
	"github.com/driftd/driftd/internal/output/history"
	"github.com/driftd/driftd/internal/report"
	"github.com/driftd/driftd/internal/source"
	"github.com/driftd/driftd/internal/wake"
	"github.com/driftd/driftd/internal/write/pause"
	"github.com/driftd/driftd/internal/write/repair"
	"github.com/driftd/driftd/internal/write/undo"
	"github.com/driftd/driftd/pkg/object"
)

// task runs until its context ends. An error from it stops the daemon.
type task func(context.Context) error

// daemon is what the parts are wired to. Each has a wire method, which sends no request.
// Only those methods set the fields.
type daemon struct {
	Options
	engine   *engine.Engine
	history  *history.Store
	recorder *history.Recorder
	// Each of these is nil if its feature is off.
	scanner *scan.Scanner
	webhook *admission.Webhook
	audit   *auditLog
	state   *state.Store
	elector *leader.Elector

	// ready is closed once the engine and the scan are.
	ready chan struct{}
	// Every replica runs the tasks. Only the leader runs the leaderTasks, which start again with each term.
	tasks, leaderTasks []task
	// beforeJudging must return before any object is judged. The listeners are up by then.
	beforeJudging []func(context.Context)

	// annotators add to each report, which is theirs to modify.
	annotators []func(*report.Report)
	onChange   []func(report.Change)
	onEvent    []func(*history.Event)
}

// Run returns once ctx has ended and everything has stopped, or with an error that waiting would not clear.
func Run(ctx context.Context, options Options) error {
	d := &daemon{Options: options, ready: make(chan struct{})}
	d.wireEngine(ctx)
	d.wireHistory()
	defer d.closeHistory()
	// The parts annotate the report in this order.
	for _, wire := range []func() error{
		d.findOwnNamespace, d.wireRepairs, d.wireAdmission, d.wireState, d.wireScan, d.wireAuditLog,
		d.wireNotifications, d.wireServers, d.wireElection, d.wireReloading,
	} {
		if err := wire(); err != nil {
			return err
		}
	}
	d.engine.Subscribe(d.notify)

	err := runAll(ctx, append(d.tasks, d.judge, d.announceReady, d.leadWhenElected))
	if err != nil && ctx.Err() == nil {
		return err
	}
	d.Log.Info("stopped")
	return nil
}

func (d *daemon) wireEngine(ctx context.Context) {
	d.Engine.Log, d.Engine.Previous = d.Log, d.previous
	if d.namesUsers() {
		d.Engine.Users = d
	}
	d.engine = engine.New(d.Engine)
	d.annotators = append(d.annotators, webhooks.Annotator(ctx, d.Cluster.Client))
	d.Commands.CanUndo = func(id object.ID) bool { return undo.Possible(d.engine, id) }
}

func (d *daemon) findOwnNamespace() (err error) {
	if d.OwnNamespace == "" && (d.Repair.Mode != repair.Off || d.StateConfigMap != "" || d.Lease != "") {
		d.OwnNamespace, err = pause.OwnNamespace(d.Cluster.Config, d.Cluster.Namespace)
	}
	return err
}

// reportErrors adds a part's open errors to each report.
func (d *daemon) reportErrors(open func() []report.Error) {
	d.annotators = append(d.annotators, func(r *report.Report) { r.Errors = append(r.Errors, open()...) })
}

func (d *daemon) isReady() bool { return wake.IsClosed(d.ready) }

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
	if d.scanner != nil {
		d.scanner.Declare(snapshot)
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
	readiness := []<-chan struct{}{d.engine.Ready()}
	if d.scanner != nil {
		readiness = append(readiness, d.scanner.Ready())
	}
	for _, ready := range readiness {
		if !wake.Wait(ctx, ready) {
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
	isComplete, r := d.isReady(), d.engine.Report()
	for _, annotate := range d.annotators {
		annotate(r)
	}
	if isComplete {
		d.Annotate(r)
	}
	return r
}

// notify tells every listener of a change: the engine's, or one that a part has found.
func (d *daemon) notify(change report.Change) {
	for _, listener := range d.onChange {
		listener(change)
	}
}

// reevaluate has the engine and the scan describe every finding again.
func (d *daemon) reevaluate() {
	d.engine.Reevaluate()
	if d.scanner != nil {
		d.scanner.Reevaluate()
	}
}
