// Package apply runs `apply` and `wait`: it takes the engine's verdicts, writes
// in a safe order, follows the rollout, and accounts for every failure.
package apply

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"
	"time"

	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"

	"github.com/driftd/driftd/internal/cluster/discovery"
	"github.com/driftd/driftd/internal/cluster/membership"
	"github.com/driftd/driftd/internal/detect/engine"
	"github.com/driftd/driftd/internal/detect/selection"
	"github.com/driftd/driftd/internal/report"
	"github.com/driftd/driftd/internal/source"
	"github.com/driftd/driftd/pkg/informer"
	"github.com/driftd/driftd/pkg/manifest"
	"github.com/driftd/driftd/pkg/remediate"
)

// ErrIncomplete says that something was not done. What, and why, has been printed.
var ErrIncomplete = errors.New("not everything was done")

// Options says what to do.
type Options struct {
	// Engine must not be running. It is run, and stopped again.
	Engine *engine.Engine
	// Client, Discovery and Config reach the cluster that the engine reads.
	Client    *informer.Client
	Discovery *discovery.Cache
	Config    *rest.Config
	// Source is read once.
	Source source.Source
	// Selection is nil if the engine judges all objects.
	Selection *selection.Selection
	// Results gets what was done. Progress gets what is under way and, at the end, what failed.
	Results, Progress io.Writer
	// Timeout bounds the whole command. Zero means no bound.
	Timeout time.Duration

	// The rest is for Apply.
	// Set is unset if it has no name.
	Set          membership.Set
	DryRun, Wait bool
	// ConfirmWithDryRun takes a value that the server stores in place of the declared one as right.
	ConfirmWithDryRun bool
	// Overwrite, if set, chooses the objects to write as [rules.Subject.Overwrite] says.
	Overwrite *selection.Selection
	// Prune deletes what is no longer declared. The others are as in prune.Options.
	Prune, PruneAll, PruneUnlisted bool
	PruneLimit                     int
	PruneAlso                      []string
}

// command is one run of apply or wait.
type command struct {
	Options
	core     corev1client.CoreV1Interface
	verdicts *verdictCache
	out      *output
	desired  *source.Snapshot
	// snapshot has the manifests of all of desired's applications.
	snapshot *manifest.Snapshot

	// left has the fields that this run has left on purpose, and so does not wait for.
	left map[*manifest.Object][]report.Left

	mu       sync.Mutex
	failures []failure
}

// failure is something that was not done.
type failure struct {
	source manifest.Source
	// subject is the object, if there is one.
	subject, message string
}

// Apply makes the cluster match the manifests.
func Apply(ctx context.Context, options Options) error {
	writer, err := remediate.NewWriter(options.Config)
	if err != nil {
		return err
	}
	return run(ctx, options, func(ctx context.Context, c *command) {
		a := newApplier(c, writer)
		if !c.load(ctx, false) || !a.observeSet(ctx) || !c.judge(ctx) {
			return
		}
		defer a.unlock(ctx)
		a.apply(ctx)
		if c.Wait && !c.DryRun && c.proceed("waiting") {
			c.wait(ctx, a.created)
		}
		// Last, since the pods of the old version may need what is pruned.
		if c.Prune && c.proceed("pruning") {
			a.prune(ctx)
		}
		c.out.result(a.summary())
	})
}

// Wait returns once the cluster matches the manifests and has rolled them out. It only reads.
func Wait(ctx context.Context, options Options) error {
	return run(ctx, options, func(ctx context.Context, c *command) {
		if c.load(ctx, true) && c.judge(ctx) {
			c.wait(ctx, nil)
		}
	})
}

func run(parent context.Context, options Options, work func(context.Context, *command)) error {
	core, err := corev1client.NewForConfig(options.Config)
	if err != nil {
		return err
	}
	c := &command{Options: options, core: core, left: map[*manifest.Object][]report.Left{},
		verdicts: newVerdictCache(options.Engine), out: newOutput(options.Results, options.Progress)}
	// The engine outlives the timeout, so that no object's last verdict is merely that the engine stopped.
	engineCtx, stop := context.WithCancel(context.WithoutCancel(parent))
	var running sync.WaitGroup
	running.Go(func() { c.Engine.Run(engineCtx) })
	defer running.Wait()
	defer stop()

	ctx := parent
	if c.Timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(parent, c.Timeout, fmt.Errorf("timed out after %s", c.Timeout))
		defer cancel()
	}
	work(ctx, c)
	return c.finish()
}

func (c *command) fail(f failure) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.failures = append(c.failures, f)
}

// failObject blames the field of a manifest that steps leads to, or else the whole object.
func (c *command) failObject(v engine.Verdict, steps []string, message string) {
	f := failure{subject: v.Object.ID().String(), message: message}
	if v.Manifest != nil {
		f.source = v.Manifest.Locate(steps)
	}
	c.fail(f)
}

// proceed reports whether all has gone well so far, and otherwise says what is left undone.
func (c *command) proceed(next string) bool {
	if len(c.failures) > 0 {
		c.out.note("not " + next + ", because of the errors below")
	}
	return len(c.failures) == 0
}

func (c *command) finish() error {
	c.out.status("")
	if len(c.failures) == 0 {
		return c.out.err
	}
	slices.SortStableFunc(c.failures, func(a, b failure) int {
		return cmp.Or(cmp.Compare(a.source.File, b.source.File), cmp.Compare(a.source.Line, b.source.Line),
			cmp.Compare(a.subject, b.subject))
	})
	for _, f := range c.failures {
		line := "error: "
		for _, part := range []string{f.source.String(), f.subject} {
			if part != "" {
				line += part + ": "
			}
		}
		c.out.note(line + f.message)
	}
	return ErrIncomplete
}
