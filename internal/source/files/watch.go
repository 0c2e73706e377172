package files

import (
	"context"
	"slices"
	"time"

	"github.com/driftd/driftd/internal/source/git"
	"github.com/driftd/driftd/pkg/manifest"
)

// timing is how long a watch waits for things.
type timing struct {
	quiet     time.Duration // without an event, for a burst to be over
	suspect   time.Duration // before accepting that a file shrank, broke or went
	emptied   time.Duration // before accepting that a file is empty, as while `helm template > file` runs
	limit     time.Duration // for files that never come to rest
	probe     time.Duration // between looks at where each path leads, and at its revision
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

// rescanAfter spaces the rescans of a large tree so that they take 0.2% of the time.
func (t timing) rescanAfter(cost time.Duration) time.Duration {
	return max(t.rescan, min(500*cost, t.maxRescan))
}

// Watch publishes the first load, and then each change once the files have
// come to rest, until ctx ends. It calls publish from its own goroutine.
func (l *Loader) Watch(ctx context.Context, publish func(*manifest.Snapshot)) {
	l.WatchReads(ctx, publish, nil)
}

// WatchReads is Watch, and also tells when it starts to read files, and when such a
// read has ended with nothing to publish for now. During a read it sees no change.
func (l *Loader) WatchReads(ctx context.Context, publish func(*manifest.Snapshot), reading func(bool)) {
	n := newNotifier()
	n.onRead = reading
	defer n.close()
	l.watch(ctx, n, publish)
}

func (l *Loader) watch(ctx context.Context, n *notifier, publish func(*manifest.Snapshot)) {
	n.nextRescan = time.Now().Add(l.timing.rescan)
	var last *manifest.Snapshot
	for {
		s := l.debounce(ctx, n)
		if s == nil {
			return
		}
		if last == nil || !s.Equal(last) {
			publish(s)
		}
		last = s
		n.reading(false)
		l.awaitChange(ctx, n)
	}
}

// awaitChange returns once something may have changed, or ctx has ended.
func (l *Loader) awaitChange(ctx context.Context, n *notifier) {
	n.reset()
	for !n.wait(ctx, l.timing.probe) && ctx.Err() == nil {
		n.reading(true)
		if l.poll(ctx, n) {
			n.lost()
			return
		}
		n.reading(false)
	}
}

// poll looks for the changes that no notification tells of.
func (l *Loader) poll(ctx context.Context, n *notifier) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	if start := time.Now(); start.After(n.nextRescan) {
		changed := l.scan(ctx, nil)
		n.nextRescan = start.Add(l.timing.rescanAfter(time.Since(start)))
		if changed {
			n.nextRescan = start.Add(l.timing.rescan) // parsing is no measure of a rescan
		}
		n.follow(l.roots)
		return changed
	}
	return slices.ContainsFunc(l.roots, func(r *root) bool {
		t := r.draft
		return r.stream == nil && (t.moved(r.abs) || t.info != nil && git.FindCheckout(t.resolved) != t.checkout)
	})
}

// debounce scans until two scans agree and nothing has changed for debounceDelay.
// It publishes the result, or returns nil if ctx ends first.
func (l *Loader) debounce(ctx context.Context, n *notifier) *manifest.Snapshot {
	deadline := time.Now().Add(l.timing.limit)
	var since time.Time // when the draft last changed
	for {
		for time.Now().Before(deadline) && n.wait(ctx, l.timing.quiet-time.Since(n.last)) {
			continue
		}
		if ctx.Err() != nil {
			return nil
		}

		n.reading(true)
		l.mu.Lock()
		changed := l.scan(ctx, n.edited) || since.IsZero()
		if ctx.Err() != nil { // a build may have been interrupted
			l.mu.Unlock()
			return nil
		}
		widened := n.follow(l.roots)
		if changed || slices.ContainsFunc(l.roots, func(r *root) bool { return r.draft.checkout.Busy() }) {
			changed, since = true, time.Now()
		}
		delay := l.debounceDelay(n)
		remaining := delay - time.Since(since)
		if !changed && !widened && remaining <= 0 || time.Since(deadline) > delay {
			defer l.mu.Unlock()
			return l.publish()
		}
		l.mu.Unlock()
		if remaining > l.timing.suspect {
			n.reading(false) // that wait is on purpose
		}

		// However short, the wait takes in the events from during the scan.
		n.wait(ctx, max(remaining, l.timing.quiet/4))
	}
}

// debounceDelay is how long the files must stay unchanged. It is longer when they hold
// less than before, since that is how a half-finished write or checkout looks.
func (l *Loader) debounceDelay(n *notifier) time.Duration {
	var delay time.Duration
	for _, r := range l.roots {
		replaced := r.replaced()
		if len(replaced) == 0 {
			continue
		}
		if n.missedEvents {
			delay = max(delay, l.timing.suspect)
		}
		fresh := map[unitKey]*unit{}
		for _, u := range r.draft.units {
			if !u.published {
				fresh[u.unitKey] = u
			}
		}
		for _, old := range replaced {
			switch u := fresh[old.unitKey]; {
			case len(old.Objects) == 0:
			case u != nil && u.emptiedSince(old):
				delay = max(delay, l.timing.emptied)
			case u == nil || len(u.Errors) > 0 || len(u.Objects) < len(old.Objects) || u.size() < old.size():
				delay = max(delay, l.timing.suspect)
			}
		}
	}
	return delay
}

func (u *unit) size() int64 {
	if u.build != nil {
		return u.build.size()
	}
	return u.version.stamp.size
}

func (u *unit) emptiedSince(old *unit) bool {
	if u.build != nil && old.build != nil {
		return u.build.emptiedSince(&old.build.reads)
	}
	return u.kind == fileUnit && u.size() == 0 && len(u.Errors) == 0
}
