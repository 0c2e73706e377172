package apply

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/driftd/driftd/internal/detect/engine"
	"github.com/driftd/driftd/internal/phrase"
	"github.com/driftd/driftd/internal/write/rollout"
	"github.com/driftd/driftd/pkg/manifest"
)

const (
	// firstStatusTimeout is how long the controller of a new custom resource, if it has one, gets to write a status.
	firstStatusTimeout = 3 * time.Second
	// staleStatusTimeout is how long a controller that reports no generation
	// gets to replace a good status after a change.
	staleStatusTimeout = 30 * time.Second
	// confirmFailureAfter is how long a controller gets to withdraw a tentative failure.
	confirmFailureAfter = 3 * time.Second
)

// objectStatus is how far one object has come.
type objectStatus struct {
	verdict engine.Verdict
	rollout.Progress
}

// waiter is one wait for a rollout.
type waiter struct {
	*command
	started time.Time
	// created has the uids of the objects that this run has made.
	created  map[*manifest.Object]string
	statuses map[*manifest.Object]objectStatus
	details  map[*manifest.Object]details
	pending  map[*manifest.Object]bool
	// provisional has the objects whose controller may be about to change their
	// result, with the time at which it counts.
	provisional map[*manifest.Object]time.Time
	failed      bool
}

// wait follows the watches until every object is rolled out, one has failed, or ctx ends.
func (c *command) wait(ctx context.Context, created map[*manifest.Object]string) {
	w := &waiter{
		command: c, started: time.Now(), created: created,
		statuses: map[*manifest.Object]objectStatus{}, details: map[*manifest.Object]details{},
		pending: map[*manifest.Object]bool{}, provisional: map[*manifest.Object]time.Time{},
	}
	ask := time.NewTimer(0)
	defer ask.Stop()
	c.verdicts.markAllChanged()
	for {
		for _, entry := range c.verdicts.drainChanged() {
			w.update(entry)
		}
		next := w.expire()
		if w.failed || len(w.pending) == 0 {
			w.printResults(nil)
			return
		}
		w.showPending()
		select {
		case <-c.verdicts.changed:
		case <-next:
		case <-ask.C:
			w.askDetails(ctx)
			ask.Reset(detailInterval)
		case <-ctx.Done():
			w.printResults(context.Cause(ctx))
			return
		}
	}
}

// update takes in the latest verdict on one object.
func (w *waiter) update(entry verdictEntry) {
	m, progress := entry.latest.Manifest, w.progressOf(entry)
	counts := w.countsFrom(entry, progress)
	delete(w.provisional, m)
	if time.Now().Before(counts) {
		w.provisional[m] = counts
		if progress.Stale {
			progress = rollout.Progress{Message: "its status is from before this change"}
		}
	}
	if progress.Stage == rollout.Pending && progress.Message != w.statuses[m].Message && w.out.width == 0 {
		w.out.note(fmt.Sprintf("waiting for %s: %s", entry.latest.Object.ID(), progress.Message))
	}
	w.statuses[m] = objectStatus{entry.latest, progress}
	if _, isProvisional := w.provisional[m]; isProvisional || progress.Stage == rollout.Pending {
		w.pending[m] = true
		return
	}
	delete(w.pending, m)
	w.failed = w.failed || progress.Stage == rollout.Failed
}

func (w *waiter) progressOf(entry verdictEntry) rollout.Progress {
	m := entry.latest.Manifest
	protected, known := w.protectedFields(entry.latest), w.details[m]
	progress := rolloutStatus(entry, w.created[m], slices.Concat(w.left[m], protected))
	switch {
	case known.deletedJob != nil && isUnseenJob(entry, w.created[m]):
		return *known.deletedJob
	case progress.Stage != rollout.Done && known.stuckPod != "":
		progress.Message += "; " + known.stuckPod
	case progress.Stage == rollout.Done && progress.Message == "" && len(protected) > 0 && w.left[m] == nil:
		var paths []string
		for _, field := range protected {
			paths = append(paths, field.Path)
		}
		progress.Message = fmt.Sprintf("it differs at %s, which was not awaited: %s",
			strings.Join(paths, ", "), protected[0].Reason)
	}
	return progress
}

// countsFrom returns the time from which a result is believed, which for most is the zero time.
func (w *waiter) countsFrom(entry verdictEntry, progress rollout.Progress) time.Time {
	m := entry.latest.Manifest
	switch {
	case progress.Tentative && w.statuses[m].Tentative:
		return w.provisional[m]
	case progress.Tentative:
		return time.Now().Add(confirmFailureAfter)
	case progress.Silent && w.created[m] != "":
		return w.started.Add(firstStatusTimeout)
	case progress.Stale && time.Since(rollout.SpecChanged(entry.latest.Input.Live)) < 2*staleStatusTimeout:
		// The server's clock only tells a recent change from an old one, since it may differ from ours.
		return entry.generationSeen.Add(staleStatusTimeout)
	}
	return time.Time{}
}

// expire settles the provisional results whose time has come. Its channel fires when the next one's does.
func (w *waiter) expire() <-chan time.Time {
	var next time.Time
	for m, counts := range w.provisional {
		if !time.Now().Before(counts) {
			entry, _ := w.verdicts.get(m)
			w.update(entry)
		}
	}
	for _, counts := range w.provisional {
		if next.IsZero() || counts.Before(next) {
			next = counts
		}
	}
	if next.IsZero() {
		return nil
	}
	return time.After(time.Until(next))
}

func (w *waiter) showPending() {
	if w.out.width == 0 {
		return
	}
	if i := slices.IndexFunc(w.snapshot.Objects, func(m *manifest.Object) bool { return w.pending[m] }); i >= 0 {
		first := w.statuses[w.snapshot.Objects[i]]
		w.out.status(fmt.Sprintf("waiting for %d of %d; %s: %s", len(w.pending), len(w.statuses),
			first.verdict.Object.ID(), first.Message))
	}
}

// printResults says how each object stood when the wait ended. Cause is why it was cut short, if it was.
func (w *waiter) printResults(cause error) {
	done := 0
	for _, m := range w.snapshot.Objects {
		at, ok := w.statuses[m]
		switch {
		case !ok:
		case at.Stage == rollout.Failed:
			w.failObject(at.verdict, nil, at.Message)
		case at.Stage == rollout.Pending && cause != nil:
			w.failObject(at.verdict, nil, fmt.Sprintf("%v: %s", cause, at.Message))
		case at.Stage == rollout.Pending:
			w.out.result(fmt.Sprintf("%s is still pending: %s", at.verdict.Object.ID(), at.Message))
		default:
			done++
			if at.Message != "" {
				w.out.result(fmt.Sprintf("%s: %s", at.verdict.Object.ID(), at.Message))
			}
		}
	}
	w.out.result(fmt.Sprintf("%d of %s rolled out", done, phrase.Count(len(w.statuses), "object")))
}
