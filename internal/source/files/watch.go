package files

import (
	"context"
	"slices"
	"time"

	"github.com/driftd/driftd/pkg/manifest"
)

// timing is how long a watch waits for things.
type timing struct {
	quiet     time.Duration // without an event, for a burst to be over
	suspect   time.Duration // before accepting that a file shrank, broke or went, or a change that no event told of
	emptied   time.Duration // before accepting that a file is empty, as while `helm template > file` runs
	limit     time.Duration // for files that never come to rest
	probe     time.Duration // between looks at where a path leads, and at its revision
	rescan    time.Duration // at least, between looks at every file
	maxRescan time.Duration
}

func defaultTiming() timing {
	return timing{
		quiet:     200 * time.Millisecond,
		suspect:   time.Second,
		emptied:   10 * time.Second,
		limit:     30 * time.Second,
		probe:     2 * time.Second,
		rescan:    10 * time.Second,
		maxRescan: 2 * time.Minute,
	}
}

// restAfter is how long the files must stay as they are. It is longer when they hold
// less than before, since that is how a half-finished write or checkout looks.
func (t timing) restAfter(kind changeKind, notified bool) time.Duration {
	switch {
	case kind == emptied:
		return t.emptied
	case kind == shrunk || !notified:
		return t.suspect
	}
	return t.quiet
}

// Watcher waits for changes to the files that Inputs have read. It is for one goroutine.
type Watcher struct {
	timing   timing
	notifier *notifier
	// reading is told when the watcher starts and stops looking at files. Meanwhile it sees no change.
	reading func(bool)
}

// NewWatcher returns a Watcher, which the caller must close.
func NewWatcher() *Watcher {
	return &Watcher{timing: defaultTiming(), notifier: newNotifier(), reading: func(bool) {}}
}

// Close releases the file system's watches.
func (w *Watcher) Close() { w.notifier.close() }

// Wait returns the inputs that have changed, once there are some and the files
// have come to rest. It returns nil when ctx ends.
func (w *Watcher) Wait(ctx context.Context, inputs []*Inputs) []*Inputs {
	c, _ := w.settle(ctx, inputs, time.Time{})
	return c.inputs
}

// settle is Wait. It takes and returns the time at which the change began, or zero for a change that is yet to come.
func (w *Watcher) settle(ctx context.Context, inputs []*Inputs, began time.Time) (change, time.Time) {
	var last change
	var lastLook, since time.Time // since is when the files last changed
	for ctx.Err() == nil {
		now := time.Now()
		w.reading(true)
		w.notifier.follow(inputs) // a folder may have come that is still empty
		c := compare(inputs)
		w.reading(false)
		if c.kind == unchanged {
			w.awaitHint(ctx, inputs, time.Since(now))
			last, lastLook, began = c, now, time.Time{}
			continue
		}
		if began.IsZero() {
			began = now
		}
		// The last event tells when a change was made, unless it was made later, with no event.
		event := w.notifier.lastEvent
		if isBusy(inputs, c.inputs) || c.sum != last.sum && (lastLook.IsZero() || event.Before(lastLook)) {
			since = now
		} else if event.After(since) {
			since = event
		}
		rest := w.timing.restAfter(c.kind, began.Sub(event) < w.timing.suspect)
		if now.Sub(since) >= rest || now.Sub(began) >= w.timing.limit+rest {
			return c, began
		}
		last, lastLook = c, now
		w.awaitQuiet(ctx, max(w.timing.limit-now.Sub(began), w.timing.quiet))
	}
	return change{}, began
}

// awaitHint returns once the inputs may have changed, or a rescan is due. cost is the time that the last one took.
func (w *Watcher) awaitHint(ctx context.Context, inputs []*Inputs, cost time.Duration) {
	// The rescans of a large tree are spaced so that they take 0.2% of the time.
	due := time.Now().Add(max(w.timing.rescan, min(500*cost, w.timing.maxRescan)))
	for ctx.Err() == nil && time.Now().Before(due) {
		if w.notifier.wait(ctx, min(w.timing.probe, time.Until(due))) {
			return
		}
		w.reading(true)
		moved := slices.ContainsFunc(inputs, func(in *Inputs) bool {
			_, moved := in.anchor.moved()
			return moved
		})
		w.reading(false)
		if moved {
			return
		}
	}
}

// awaitQuiet returns once events have stopped, or have gone on for the limit.
func (w *Watcher) awaitQuiet(ctx context.Context, limit time.Duration) {
	start := time.Now()
	for time.Since(start) < limit && w.notifier.wait(ctx, w.timing.quiet) {
		continue
	}
}

// isBusy reports whether git is changing the checkout of any changed inputs, or of any path that a Loader was given.
func isBusy(all, changed []*Inputs) bool {
	return slices.ContainsFunc(changed, func(in *Inputs) bool { return in.checkout().Busy() }) ||
		slices.ContainsFunc(all, func(in *Inputs) bool { return in.anchor != nil && in.checkout().Busy() })
}

// Watch publishes the first load, and then each change once the files have come to rest, until ctx ends.
// It calls reading when it starts to read files, and when it has stopped. Meanwhile it sees no change.
func (l *Loader) Watch(ctx context.Context, publish func(*manifest.Snapshot), reading func(bool)) {
	w := NewWatcher()
	defer w.Close()
	w.reading = reading
	l.watch(ctx, w, publish)
}

func (l *Loader) watch(ctx context.Context, w *Watcher, publish func(*manifest.Snapshot)) {
	var last *manifest.Snapshot
	var seen change
	for began := time.Now(); ctx.Err() == nil; {
		w.reading(true)
		l.scan(ctx)
		accepted := time.Since(began) > w.timing.limit || l.scanIsWhole(ctx, w, seen)
		if ctx.Err() != nil { // a build may have been interrupted
			return
		}
		if accepted {
			if s := l.publish(); last == nil || !s.Equal(last) {
				last = s
				publish(s)
			}
			began = time.Time{}
		}
		w.reading(false)
		seen, began = w.settle(ctx, l.inputs(published), began)
	}
}

// scanIsWhole reports whether the files stayed as they were seen before the
// last scan, during it and for a moment after.
func (l *Loader) scanIsWhole(ctx context.Context, w *Watcher, seen change) bool {
	moment := w.timing.quiet / 4
	if seen.kind == modified && l.countErrors(scanned) > l.countErrors(published) {
		moment = w.timing.suspect // a file that has grown and broken may be half written
	}
	inputs := l.inputs(scanned)
	w.notifier.follow(inputs)
	return !w.notifier.wait(ctx, moment) && compare(inputs).kind == unchanged && !isBusy(inputs, nil) &&
		(seen.kind == unchanged || compare(l.inputs(published)).sum == seen.sum)
}
