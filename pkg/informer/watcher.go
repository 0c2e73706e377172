package informer

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"maps"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/driftd/driftd/internal/backoff"
	"github.com/driftd/driftd/internal/wake"
)

const (
	// Jitter adds up to half again to these.
	slowestRetry        = 8 * time.Second
	slowestRefusedRetry = 20 * time.Second
	// A session that lasted this long resets the backoff.
	steadySession = 30 * time.Second
	// onceAttempts bounds the tries of an Informer that only lists.
	onceAttempts = 5
	// A routine list takes longer than a reconnect, so it gets this many times the grace.
	relistGraceFactor = 3
)

// errRelist ends a session that has not failed.
var errRelist = errors.New("list again")

// watcher keeps one namespace, or the whole cluster, listed and watched, and
// judges the health of that. A shared informer's HasSynced cannot: it stays true
// through an outage. Whenever a watcher that has synced is not connected, its
// grace timer is running. Informer.mu guards the fields.
type watcher struct {
	informer  *Informer
	namespace string
	ctx       context.Context
	cancel    context.CancelFunc
	// selectionChanged has the session look for names that its list did not cover.
	selectionChanged wake.Signal

	session *session
	// connected is set while a watch is open and the list before it has been delivered.
	connected bool
	// polled is set if the last session could list, but not watch.
	polled bool
	// lastErr is the latest failure, which graceTimer reports unless the watcher connects first.
	lastErr    error
	graceTimer *time.Timer
	// reportedErr is the failure that the caches were told of, until the next list.
	reportedErr error
	// failedSinceList is set by any failure, and cleared by the next successful list.
	failedSinceList bool
}

func startWatcher(i *Informer, namespace string) *watcher {
	w := &watcher{informer: i, namespace: namespace, selectionChanged: wake.NewSignal()}
	w.ctx, w.cancel = context.WithCancel(i.ctx)
	i.running.Go(w.run)
	return w
}

func (w *watcher) stop() {
	w.cancel()
	w.stopGraceTimer()
}

// caches yields those that the watcher fills.
func (w *watcher) caches() iter.Seq[*namespaceCache] {
	if w.namespace == "" {
		return maps.Values(w.informer.caches)
	}
	return func(yield func(*namespaceCache) bool) {
		if c := w.informer.caches[w.namespace]; c != nil {
			yield(c)
		}
	}
}

// adoptCaches takes over the caches that the watcher covers.
func (w *watcher) adoptCaches() {
	for c := range w.caches() {
		switch {
		case c.watcher == w:
		case w.reportedErr != nil:
			c.fail(w.reportedErr) // the next try may be far off, or never come
		case c.err == nil && !w.connected:
			w.awaitList() // the watcher that filled it has stopped
		}
		c.watcher = w
	}
	w.selectionChanged.Send()
}

func (w *watcher) isConnected() bool {
	return w.connected && w.session != nil && w.session.ctx.Err() == nil
}

// everListed reports whether the identity has been allowed to read here before.
func (w *watcher) everListed() bool {
	for c := range w.caches() {
		if c.listed {
			return true
		}
	}
	return false
}

// evict removes an object that is no longer selected from the shared informer's store.
func (w *watcher) evict(namespace, name string) {
	if w != nil && w.session != nil {
		w.session.evict(namespace, name)
	}
}

// locked calls f under the lock, unless the watcher has been stopped.
func (w *watcher) locked(f func()) {
	w.informer.mu.Lock()
	defer w.informer.mu.Unlock()
	if w.ctx.Err() == nil {
		f()
	}
}

// run starts a new session whenever one ends.
func (w *watcher) run() {
	for failures := 0; ; {
		began := time.Now()
		err := w.runSession()
		if w.ctx.Err() != nil {
			return
		}
		if errors.Is(err, errRelist) {
			w.locked(w.awaitList)
			continue
		}
		if time.Since(began) > steadySession {
			failures = 0
		}
		failures++
		final := w.informer.client.timing.Once &&
			(failures == onceAttempts || !Transient(err) || errors.Is(err, errSilent))
		w.locked(func() { w.sessionFailed(err, failures, final) })
		if final || !w.waitToRetry(err, failures) {
			return
		}
	}
}

func (w *watcher) sessionFailed(err error, failures int, final bool) {
	i := w.informer
	w.connected, w.failedSinceList = false, true
	switch {
	case apierrors.IsForbidden(err) && w.namespace == "" && i.resource.Namespaced && i.caches[AllNamespaces] == nil:
		i.namespacedOnly = true // the identity may still read single namespaces
		i.arrangeWatchers()
	case final || !Transient(err):
		w.report(err)
		if apierrors.IsNotFound(err) {
			i.options.OnKindChange()
		}
	case i.client.timing.Once:
	case isExpired(err) && failures == 1: // compaction is routine
		w.stopGraceTimer()
		w.awaitList()
	default:
		w.disconnected(err, i.client.timing.Grace)
	}
}

// awaitList bounds the time for which the caches are trusted while a routine list is under way or queued.
func (w *watcher) awaitList() {
	w.connected = false
	if timing := w.informer.client.timing; !timing.Once && w.reportedErr == nil && w.everListed() {
		grace := relistGraceFactor * timing.Grace
		w.disconnected(causef(ReasonUnreachable, "a new list of %s from %s has taken more than %s",
			w.informer.resource.GroupResource(), w.informer.client.host, grace), grace)
	}
}

// disconnected starts the grace timer, if it is not running.
func (w *watcher) disconnected(err error, grace time.Duration) {
	w.connected, w.lastErr = false, err
	if w.graceTimer != nil {
		return
	}
	var timer *time.Timer
	timer = time.AfterFunc(grace, func() {
		w.locked(func() {
			if w.graceTimer == timer {
				w.report(w.lastErr)
			}
		})
	})
	w.graceTimer = timer
}

func (w *watcher) stopGraceTimer() {
	if w.graceTimer != nil {
		w.graceTimer.Stop()
		w.graceTimer = nil
	}
}

// report tells the caches that they cannot be trusted.
func (w *watcher) report(err error) {
	w.stopGraceTimer()
	w.failedSinceList = true
	// A watch that came back now would replay old versions as if they were new.
	if w.session != nil && w.session.inSync {
		w.session.end(err)
	}
	if reason := Reason(err); reason != ReasonUnreachable && reason != ReasonUnauthorized {
		err = fmt.Errorf("read %s: %w", w.informer.resource.GroupResource(), err)
	}
	w.reportedErr = err
	for c := range w.caches() {
		c.fail(err)
	}
}

// listed is called once a session's list has been delivered.
func (w *watcher) listed() {
	i := w.informer
	if w.failedSinceList {
		w.failedSinceList = false
		i.options.OnKindChange()
	}
	switch {
	case w.namespace == "":
		i.hadClusterAccess = true
	case i.namespacedOnly && i.hadClusterAccess:
		// The 403 may have been temporary, as when the API server starts, so try the cluster-wide list once more.
		i.namespacedOnly, i.hadClusterAccess = false, false
		i.arrangeWatchers()
	}
}

// waitToRetry returns false if the watcher was stopped meanwhile.
func (w *watcher) waitToRetry(err error, failures int) bool {
	slowest, neverAllowed := slowestRetry, false
	if !Transient(err) {
		w.locked(func() {
			// Each namespace is refused separately, so together they must not flood the audit log.
			slowest = slowestRefusedRetry + time.Duration(len(w.informer.watchers))*time.Second
			// Access that was there may well come back: an API server refuses everyone as it starts.
			neverAllowed = apierrors.IsForbidden(err) && !w.everListed()
		})
	}
	if neverAllowed {
		wake.Wait(w.ctx, w.informer.retryForbidden)
	}
	return backoff.Sleep(w.ctx, Backoff(err, failures, slowest))
}
