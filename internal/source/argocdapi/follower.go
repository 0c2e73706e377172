package argocdapi

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/driftd/driftd/internal/source"
	"github.com/driftd/driftd/internal/source/gitops/argocd/app"
)

// parallelRenders is how many requests for manifests may be under way. Each may make the repo server run Helm.
const parallelRenders = 4

// follower holds the Applications of one Run. Only the goroutine in run touches it.
// Other goroutines pass it functions through do.
type follower struct {
	*Source
	running sync.WaitGroup
	tasks   chan func()

	// here has the names and URLs under which Argo CD knows this cluster.
	here []string
	// rules has the ignoreDifferences of argocd-cm.
	rules map[string]string
	// entries has the Applications for this cluster by name, and elsewhere the cluster of each other one.
	entries   map[string]*entry
	elsewhere map[string]string
	// listed is set after the first list, even if it failed. Err is set from a failure until a stream works again.
	listed bool
	err    error

	// asking counts the requests for manifests that are under way, and answeredAt is when one last got an answer.
	asking     int
	answeredAt time.Time
	// sorted has the entries by name. It is nil once one has come or gone.
	sorted []*entry
	// waiting has the entries that may want manifests.
	waiting sets.Set[*entry]
}

func (f *follower) do(ctx context.Context, task func()) {
	select {
	case f.tasks <- task:
	case <-ctx.Done():
	}
}

func (f *follower) run(ctx context.Context, publish func(*source.Snapshot)) {
	publisher, started := source.NewPublisher(publish), false
	var retry <-chan time.Time
	for {
		select {
		case task := <-f.tasks:
			task()
		case <-retry:
		case <-ctx.Done():
			return
		}
		for range len(f.tasks) { // a burst makes one snapshot
			task := <-f.tasks
			task()
		}
		retry = f.ask(ctx, started)
		if !started && (!f.listed || f.asking > 0) {
			continue
		}
		if next := f.snapshot(ctx); ctx.Err() == nil {
			publisher.Publish(next)
		}
		started = true
		if f.options.Once {
			return
		}
	}
}

// replace makes the entries match a new list of all Applications.
func (f *follower) replace(all []*app.Application, here []string, rules map[string]string) {
	f.here, f.rules, f.listed = here, rules, true
	f.outdateAll()
	names := sets.New[string]()
	for _, a := range all {
		names.Insert(nameOf(a))
		f.put(a)
	}
	for name := range sets.KeySet(f.entries).Union(sets.KeySet(f.elsewhere)).Difference(names) {
		f.remove(name)
	}
}

// setError records the state of the connection, on which every policy depends.
func (f *follower) setError(err error) {
	if (err == nil) != (f.err == nil) {
		f.outdateAll()
	}
	f.err, f.listed = err, true
}

func (f *follower) outdateAll() {
	for _, e := range f.entries {
		e.outdated = true
	}
}

// handle applies an event of the stream.
func (f *follower) handle(e event) {
	f.setError(nil)
	switch {
	case e.Application == nil:
	case e.Type == "DELETED":
		f.remove(nameOf(e.Application))
	default:
		f.put(e.Application)
	}
}

func (f *follower) put(a *app.Application) {
	name := nameOf(a)
	e := f.entries[name]
	if e != nil && e.application.UID == a.UID && isOlder(a, e.application) {
		return
	}
	if !slices.ContainsFunc(f.here, a.Spec.Destination.Is) {
		f.remove(name)
		f.elsewhere[name] = clusterOf(a)
		return
	}
	if e == nil || e.application.UID != a.UID {
		f.remove(name)
		e = &entry{}
		f.entries[name] = e
	}
	e.update(a)
	f.waiting.Insert(e)
}

func (f *follower) remove(name string) {
	f.waiting.Delete(f.entries[name])
	delete(f.entries, name)
	f.sorted = nil
	delete(f.elsewhere, name)
}

// ask starts the requests for manifests that are due and have room. It returns when to call it again for a retry.
func (f *follower) ask(ctx context.Context, mayRetry bool) <-chan time.Time {
	var nextRetry time.Time
	for e := range f.waiting {
		if f.asking == parallelRenders {
			break
		}
		revision, wanted := e.wanted()
		switch {
		case e.asking || !wanted || !f.inScope(e.application):
			f.waiting.Delete(e)
		case e.retryAt.After(time.Now()) || e.err != nil && !mayRetry:
			if nextRetry.IsZero() || e.retryAt.Before(nextRetry) {
				nextRetry = e.retryAt
			}
		default:
			f.waiting.Delete(e)
			f.startRender(ctx, e, revision)
		}
	}
	if nextRetry.IsZero() {
		return nil
	}
	return time.After(max(time.Until(nextRetry), time.Second))
}

func (f *follower) startRender(ctx context.Context, e *entry, revision app.Revision) {
	a, began := e.application, time.Now()
	versions, _ := versionsToAsk(a, revision)
	e.asking = true
	f.asking++
	f.running.Go(func() {
		var r *render
		texts, err := f.client.manifests(ctx, a, versions)
		if err == nil {
			r, err = parseRender(a, revision, texts)
		}
		f.do(ctx, func() { f.finishRender(e, a, began, r, err) })
	})
}

func (f *follower) finishRender(e *entry, then *app.Application, began time.Time, r *render, err error) {
	now := time.Now()
	f.asking--
	e.answered(then, r, err, now)
	if f.entries[nameOf(then)] == e {
		f.waiting.Insert(e)
	}
	switch {
	case !errors.Is(err, errTimeout):
		f.answeredAt = now
	case f.answeredAt.Before(began):
		// Nothing was answered in all that time, so those in line need not each wait as long.
		for other := range f.waiting {
			if _, wanted := other.wanted(); wanted && !other.asking && other.err == nil {
				other.answered(other.application, nil, err, now)
			}
		}
	}
}

// inScope reports whether an Application may deploy something to the namespace that was asked for.
func (f *follower) inScope(a *app.Application) bool {
	namespace := f.options.Namespace
	return namespace == "" || a.Spec.Destination.Namespace == namespace || source.HasAnyIn(a.Inventory(), namespace)
}
