// Package check compares a cluster with its sources once, or several clusters side by side,
// and compares the outcome with what was asked for.
package check

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/driftd/driftd/internal/cluster/webhooks"
	"github.com/driftd/driftd/internal/detect/attribution"
	"github.com/driftd/driftd/internal/detect/audit"
	"github.com/driftd/driftd/internal/detect/engine"
	"github.com/driftd/driftd/internal/detect/scan"
	"github.com/driftd/driftd/internal/report"
	"github.com/driftd/driftd/internal/source"
	"github.com/driftd/driftd/internal/wake"
)

const reasonTimeout = "Timeout" // --timeout ran out

// Options says what to compare.
type Options struct {
	Source source.Source
	Engine engine.Options
	// Scan is nil for no scan.
	Scan *scan.Options
	// CoversCluster is set if no PATH or flag chose the sources, and InOneNamespace if --namespace narrows them.
	CoversCluster, InOneNamespace bool
	// Timeout is zero for none.
	Timeout time.Duration
	// Probe asks the server first, so that one which is down gives one error, and soon, and not one for each source.
	Probe bool
	// AuditLogs, if it has paths, names the users of the findings, and Users classes them.
	AuditLogs audit.Logs
	Users     attribution.Users
}

// Comparison judges every object once.
type Comparison struct {
	// Engine can be asked for each verdict, from Run until Stop.
	Engine *engine.Engine

	options Options
	past    audit.Past
	cancel  context.CancelFunc
	running sync.WaitGroup
}

// New returns a Comparison that does nothing until Run.
func New(options Options) *Comparison {
	c := &Comparison{Engine: engine.New(options.Engine), options: options}
	if len(options.AuditLogs.Paths) > 0 {
		c.Engine.Subscribe(c.past.Observe)
	}
	return c
}

// Run returns the report. One that is not complete has the verdicts so far, and an error that says why.
// Whatever it returns, call Stop.
func (c *Comparison) Run(ctx context.Context) (r *report.Report, complete bool, err error) {
	ctx, c.cancel = context.WithCancel(ctx)
	// The report is taken before the engine stops, as stopping makes errors of its own.
	partial := make(chan *report.Report, 1)
	stopTimer := func() bool { return true }
	if c.options.Timeout > 0 {
		stopTimer = time.AfterFunc(c.options.Timeout, func() {
			partial <- c.Engine.Report()
			c.cancel()
		}).Stop
	}
	r = c.probe(ctx)
	if r == nil {
		r, err = c.judge(ctx)
		complete = err == nil
	}
	if complete {
		webhooks.Annotator(ctx, c.options.Engine.Client)(r)
	}
	if complete && len(c.options.AuditLogs.Paths) > 0 {
		err = c.past.Name(ctx, c.options.AuditLogs, c.options.Users, r)
	}
	if stopTimer() {
		return r, complete, err
	}
	r = <-partial
	r.Errors = append(r.Errors, report.Error{Reason: reasonTimeout, Message: fmt.Sprintf(
		"--timeout %s passed before every object was judged; those without a verdict are left out", c.options.Timeout)})
	return r, false, nil
}

// Stop ends the engine.
func (c *Comparison) Stop() {
	c.cancel()
	c.running.Wait()
}

// probe asks the server for discovery. It returns nil, or a report with the error if there is no answer.
func (c *Comparison) probe(ctx context.Context) *report.Report {
	if !c.options.Probe {
		return nil
	}
	if _, err := c.options.Engine.Discovery.Discover(ctx); err != nil && ctx.Err() == nil {
		return failure(err)
	}
	return nil
}

func (c *Comparison) judge(ctx context.Context) (*report.Report, error) {
	c.running.Go(func() { c.Engine.Run(ctx) })
	snapshot, err := source.Load(ctx, c.options.Source)
	if err == nil {
		c.Engine.Declare(snapshot)
	}
	if wake.Wait(ctx, c.Engine.Ready()) {
		err = c.hideOtherSecrets(ctx)
	}
	if ctx.Err() != nil {
		return nil, errors.New("interrupted before every object was judged")
	}
	if err != nil {
		return nil, fmt.Errorf("read the Secrets whose values the findings must hide: %w", err)
	}
	if c.options.Scan == nil {
		return c.Engine.Report(), nil
	}
	options := *c.options.Scan
	options.Engine, options.Judging = c.Engine, c.options.Engine
	options.Notify = c.past.Observe
	scanner := scan.New(options)
	scanner.Declare(snapshot)
	scanner.Run(ctx)
	if ctx.Err() != nil {
		return nil, errors.New("interrupted before the scan was complete")
	}
	r := c.Engine.Report()
	scanner.Annotate(r)
	return r, nil
}
