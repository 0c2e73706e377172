package files

import (
	"context"
	"slices"
	"time"
)

// Watcher waits for changes to the files that builds have read. It is for one goroutine.
type Watcher struct {
	timing   timing
	notifier *notifier
}

// NewWatcher returns a Watcher, which the caller must close.
func NewWatcher() *Watcher { return &Watcher{timing: defaultTiming(), notifier: newNotifier()} }

// Close releases the file system's watches.
func (w *Watcher) Close() { w.notifier.close() }

// Wait returns the inputs that have changed, once there are some and the files
// have come to rest. It returns nil when ctx ends.
func (w *Watcher) Wait(ctx context.Context, inputs []*Inputs) []*Inputs {
	n, t := w.notifier, &tree{folders: map[string]bool{}, paths: map[string]bool{}}
	for _, in := range inputs {
		in.addTo(t)
	}
	n.trees, n.edited = []*tree{t}, nil
	n.updateWatches()

	var deadline time.Time // for files that never come to rest
	var rested time.Duration
	for ctx.Err() == nil {
		start := time.Now()
		changed, worst := changedInputs(inputs)
		delay := w.timing.delayAfter(worst)
		switch {
		case len(changed) == 0:
			deadline, rested = time.Time{}, 0
			if !n.wait(ctx, w.timing.rescanAfter(time.Since(start))) {
				continue
			}
		case deadline.IsZero():
			deadline = start.Add(w.timing.limit)
		case start.After(deadline):
			return changed
		case slices.ContainsFunc(changed, func(in *Inputs) bool { return in.checkout().Busy() }):
			rested = 0
		case rested >= delay:
			return changed
		}
		if deadline.IsZero() {
			deadline = time.Now().Add(w.timing.limit)
		}
		for n.wait(ctx, w.timing.quiet) && time.Now().Before(deadline) {
			rested = 0
		}
		rested += w.timing.quiet
	}
	return nil
}

func (t timing) delayAfter(c change) time.Duration {
	switch c {
	case emptied:
		return t.emptied
	case shrunk:
		return t.suspect
	default:
		return t.quiet
	}
}

func changedInputs(inputs []*Inputs) (changed []*Inputs, worst change) {
	for _, in := range inputs {
		if c := in.change(); c != noChange {
			changed, worst = append(changed, in), max(worst, c)
		}
	}
	return changed, worst
}

// addTo has t take in every path that decides what the inputs read.
func (in *Inputs) addTo(t *tree) {
	in.mu.Lock()
	defer in.mu.Unlock()
	if in.reads.view != nil {
		return
	}
	for path := range in.reads.lookups {
		t.trace(path)
	}
	for dir := range in.reads.listings {
		t.folders[dir] = true
	}
}
