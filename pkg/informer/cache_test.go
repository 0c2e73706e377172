package informer

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/tools/cache"

	"github.com/driftd/driftd/internal/wake"
	"github.com/driftd/driftd/pkg/object"
)

// offline is an Informer with one cluster-wide watcher that sends no request: the test plays its sessions.
type offline struct {
	*testing.T
	informer *Informer
	watcher  *watcher
	events   []string
}

func withOffline(t *testing.T, selection Selection, test func(*offline)) {
	synctest.Test(t, func(t *testing.T) {
		o := &offline{T: t}
		client := &Client{timing: Timing{Renewal: DefaultRenewal, Grace: DefaultGrace}}
		o.informer = client.Start(t.Context(), Resource{}, Options{Handler: func(e Event) { o.events = append(o.events, describe(e)) }})
		o.watcher = &watcher{informer: o.informer, selectionChanged: wake.NewSignal()}
		o.watcher.ctx, o.watcher.cancel = context.WithCancel(t.Context())
		o.informer.watchers[""] = o.watcher
		o.informer.Want(selection)
		test(o)
	})
}

func describe(e Event) string {
	text := e.Namespace + "/" + e.Name
	switch {
	case e.Err != nil:
		text += " " + Reason(e.Err)
	case e.Live != nil:
		text += " v" + e.Live.ResourceVersion
	case e.Name != "":
		text += " absent"
	}
	if e.Gap {
		text += " after a gap"
	}
	return text
}

func stored(name string, n int) *item {
	return &item{Namespace: "shop", Name: name, ResourceVersion: fmt.Sprint(n)}
}

// list starts a session whose list has these objects.
func (o *offline) list(objects ...*item) *session {
	o.informer.epoch++
	s := &session{informer: o.informer, watcher: o.watcher, listEpoch: o.informer.epoch, store: cache.NewStore(cache.MetaNamespaceKeyFunc)}
	s.ctx, s.end = context.WithCancelCause(o.watcher.ctx)
	for _, obj := range objects {
		if err := s.store.Add(obj); err != nil {
			o.Fatal(err)
		}
	}
	o.watcher.session = s
	s.locked(s.sync)
	return s
}

// delivered checks the events since the last call, in any order.
func (o *offline) delivered(want ...string) {
	o.Helper()
	synctest.Wait()
	o.informer.mu.Lock()
	defer o.informer.mu.Unlock()
	slices.Sort(o.events)
	if slices.Sort(want); !slices.Equal(o.events, want) {
		o.Errorf("got %q, want %q", o.events, want)
	}
	o.events = nil
}

func TestASecondListDeliversOnlyWhatChanged(t *testing.T) {
	withOffline(t, Selection{"shop": {"a", "b", "c"}}, func(o *offline) {
		s := o.list(stored("a", 1), stored("b", 1))
		o.delivered("shop/a v1 after a gap", "shop/b v1 after a gap", "shop/c absent after a gap", "shop/")
		s.observe(stored("c", 2), false)
		s.observe(stored("other", 3), false)
		o.delivered("shop/c v2")

		o.list(stored("a", 1), stored("c", 4))
		o.delivered("shop/b absent after a gap", "shop/c v4 after a gap")
	})
}

func TestAllNamespacesKeepsEachObjectsOwn(t *testing.T) {
	withOffline(t, Selection{AllNamespaces: nil}, func(o *offline) {
		s := o.list(stored("a", 1), &item{Namespace: "bank", Name: "a", ResourceVersion: "2"})
		o.delivered("shop/a v1 after a gap", "bank/a v2 after a gap", "*/")
		s.observe(stored("a", 3), true)
		o.delivered("shop/a absent")
		if left, err := o.informer.List(AllNamespaces); err != nil || len(left) != 1 || left[0].Namespace != "bank" {
			o.Errorf("got %v, %v", left, err)
		}
	})
}

func TestANameSelectedAfterTheListIsFetched(t *testing.T) {
	withOffline(t, Selection{"shop": {"a"}}, func(o *offline) {
		s := o.list()
		o.informer.Want(Selection{"shop": {"a", "late"}})
		if _, err := o.informer.Get("shop", "late"); !errors.Is(err, ErrPending) {
			o.Errorf("it is not known to be absent, yet got %v", err)
		}
		gets, ok := s.pendingGets()
		if !ok || len(gets) != 1 {
			o.Fatalf("got %d GETs, and %t", len(gets), ok)
		}

		// The GET's answer may be ahead of the watch.
		gets[0].entry.set((*object.Live)(stored("late", 10)))
		gets[0].entry.fetched, o.events = true, nil
		s.observe(stored("late", 9), false)
		s.observe(stored("late", 11), false)
		o.delivered("shop/late v11")
	})
}

func TestNoCacheIsTrustedForLongWithoutAWatch(t *testing.T) {
	for name, c := range map[string]struct {
		disconnect func(*watcher)
		grace      time.Duration
		reason     string
	}{
		"a server error": {func(w *watcher) { w.sessionFailed(apierrors.NewServiceUnavailable(""), 1, false) }, DefaultGrace, ReasonServerError},
		"a compaction":   {func(w *watcher) { w.sessionFailed(apierrors.NewResourceExpired(""), 1, false) }, relistGraceFactor * DefaultGrace, ReasonUnreachable},
		"a routine list": {(*watcher).awaitList, relistGraceFactor * DefaultGrace, ReasonUnreachable},
	} {
		t.Run(name, func(t *testing.T) {
			withOffline(t, Selection{"shop": {"a"}}, func(o *offline) {
				o.list(stored("a", 1))
				o.events = nil
				o.watcher.locked(func() { c.disconnect(o.watcher) })
				time.Sleep(c.grace - time.Millisecond)
				o.delivered()
				if o.informer.Connected("shop") {
					o.Error("it counts as connected during the grace")
				}
				time.Sleep(time.Millisecond)
				o.delivered("shop/a "+c.reason, "shop/ "+c.reason)

				o.list(stored("a", 1))
				o.delivered("shop/a v1 after a gap", "shop/")
			})
		})
	}
}
