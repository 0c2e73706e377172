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

	"github.com/driftd/driftd/internal/cluster/membership"
	"github.com/driftd/driftd/internal/detect/engine"
	"github.com/driftd/driftd/internal/source"
	"github.com/driftd/driftd/pkg/manifest"
	"github.com/driftd/driftd/pkg/remediate"
)

// ErrIncomplete says that something was not done. What, and why, has been printed.
var ErrIncomplete = errors.New("not everything was done")

// Options says what to do.
type Options struct {
	// Engine must not be running. It is run, and stopped again.
	Engine *engine.Engine
	// Source is read once.
	Source source.Source
	// Results gets what was done. Progress gets what is under way and, at the end, what failed.
	Results, Progress io.Writer
	// Timeout bounds the whole command. Zero means no bound.
	Timeout time.Duration
	// Writer is asked by Wait only which fields an apply would leave.
	Writer *remediate.Writer

	// The rest is for Apply.
	// Set is unset if it has no name.
	Set          membership.Set
	DryRun, Wait bool
	// ConfirmWithDryRun takes a value that the server stores in place of the declared one as right.
	ConfirmWithDryRun bool
	// Narrowed is set if the engine judges only a selection of the objects.
	Narrowed bool
	// Prune deletes what is no longer declared. The other three are as in applyset.PruneOptions.
	Prune, PruneAll bool
	PruneLimit      int
	PruneAlso       []string
}

// command is one run of apply or wait.
type command struct {
	Options
	verdicts *verdictCache
	out      *output
	desired  *source.Snapshot
	// snapshot has the manifests of all of desired's applications.
	snapshot *manifest.Snapshot

	// left has the fields that this run has left on purpose, and so does not wait for.
	left map[*manifest.Object][]leftField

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
	return run(ctx, options, func(ctx context.Context, s *command) {
		a := newApplier(s)
		if !s.load(ctx, false) || !a.observeSet(ctx) || !s.judge(ctx) {
			return
		}
		defer a.unlock(ctx)
		a.apply(ctx)
		if s.Wait && !s.DryRun && s.proceed("waiting") {
			s.wait(ctx, a.created)
		}
		// Last, since the pods of the old version may need what is pruned.
		if s.Prune && s.proceed("pruning") {
			a.prune(ctx)
		}
		s.out.result(a.summary())
	})
}

// Wait returns once the cluster matches the manifests and has rolled them out. It only reads.
func Wait(ctx context.Context, options Options) error {
	return run(ctx, options, func(ctx context.Context, s *command) {
		if s.load(ctx, true) && s.judge(ctx) {
			s.wait(ctx, nil)
		}
	})
}

func run(parent context.Context, options Options, work func(context.Context, *command)) error {
	s := &command{Options: options, left: map[*manifest.Object][]leftField{},
		verdicts: newVerdictCache(options.Engine), out: newOutput(options.Results, options.Progress)}
	// The engine outlives the timeout, so that no object's last verdict is merely that the engine stopped.
	engineCtx, stop := context.WithCancel(context.WithoutCancel(parent))
	var running sync.WaitGroup
	running.Go(func() { s.Engine.Run(engineCtx) })
	defer running.Wait()
	defer stop()

	ctx := parent
	if s.Timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(parent, s.Timeout, fmt.Errorf("timed out after %s", s.Timeout))
		defer cancel()
	}
	work(ctx, s)
	return s.finish()
}

func (s *command) fail(f failure) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.failures = append(s.failures, f)
}

// failObject blames the field of a manifest that steps leads to, or else the whole object.
func (s *command) failObject(v engine.Verdict, steps []string, message string) {
	f := failure{subject: v.Object.ID().String(), message: message}
	if v.Manifest != nil {
		f.source = v.Manifest.Locate(steps)
	}
	s.fail(f)
}

// proceed reports whether all has gone well so far, and otherwise says what is left undone.
func (s *command) proceed(next string) bool {
	if len(s.failures) > 0 {
		s.out.note("not " + next + ", because of the errors below")
	}
	return len(s.failures) == 0
}

func (s *command) finish() error {
	s.out.status("")
	if len(s.failures) == 0 {
		return s.out.err
	}
	slices.SortStableFunc(s.failures, func(a, b failure) int {
		return cmp.Or(cmp.Compare(a.source.File, b.source.File), cmp.Compare(a.source.Line, b.source.Line), cmp.Compare(a.subject, b.subject))
	})
	for _, f := range s.failures {
		line := "error: "
		for _, part := range []string{f.source.String(), f.subject} {
			if part != "" {
				line += part + ": "
			}
		}
		s.out.note(line + f.message)
	}
	return ErrIncomplete
}
