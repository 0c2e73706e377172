package discovery

import (
	"context"
	"iter"
	"sync/atomic"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/driftd/driftd/pkg/informer"
)

// Interest says what the owner of a View needs to know.
type Interest struct {
	// Kinds are resolved, and their schemas loaded.
	Kinds []schema.GroupVersionKind
	// Groups are those beside the kinds' own in which a change matters.
	Groups []string
	// AllGroups makes every change matter.
	AllGroups bool
}

func union(interests iter.Seq[Interest]) (all Interest) {
	for i := range interests {
		all.Kinds, all.Groups = append(all.Kinds, i.Kinds...), append(all.Groups, i.Groups...)
		all.AllGroups = all.AllGroups || i.AllGroups
	}
	return all
}

func (i Interest) covers(other Interest) bool {
	return sets.New(i.Kinds...).HasAll(other.Kinds...) && sets.New(i.Groups...).HasAll(other.Groups...) &&
		(i.AllGroups || !other.AllGroups)
}

// View is one part's share of a Cache. Its answers change only in Update, so that the
// owner works from one state of the cluster at a time. It is safe for concurrent use.
type View struct {
	*Cache
	wake   func()
	answer atomic.Pointer[answer]
}

// View returns a View that knows nothing yet. From its first Update until
// Close, wake is called whenever Update has something new. It must not block.
func (c *Cache) View(wake func()) *View {
	v := &View{Cache: c, wake: wake}
	v.answer.Store(&answer{})
	return v
}

// Update takes the Cache's latest answer. It waits for the server only if that answer does not cover the interest.
func (v *View) Update(ctx context.Context, interest Interest) {
	v.mu.Lock()
	_, open := v.views[v]
	v.views[v] = interest
	v.mu.Unlock()
	a := v.latest.Load()
	// Without a watch of the CRDs, an answer that was read for another View may be of any age.
	maybeOld := !open && !v.changes.watchingAll()
	if maybeOld || !a.interest.covers(interest) {
		if v.awaitRefresh(ctx, false) != nil {
			return
		}
		a = v.latest.Load()
	}
	v.answer.Store(a)
}

// Close withdraws the View's interest.
func (v *View) Close() {
	v.mu.Lock()
	defer v.mu.Unlock()
	delete(v.views, v)
}

// Lookup returns one of the kinds that Update was given.
func (v *View) Lookup(gvk schema.GroupVersionKind) Kind { return v.answer.Load().lookup(gvk) }

// Preferred finds a kind in any version. Only an error with the reason
// informer.ReasonUnknownKind means that the server does not have it.
func (v *View) Preferred(kind schema.GroupKind) (informer.Resource, error) {
	return v.answer.Load().preferred(kind)
}

// Served returns the last successful discovery, which is nil if there has been none, and the error of the latest.
func (v *View) Served() (*informer.Discovery, error) {
	a := v.answer.Load()
	return a.served, a.err
}

// Outdated returns why an older answer is still in force, once refreshes have failed for longer than a watch's grace.
func (v *View) Outdated() error {
	a := v.answer.Load()
	if a.served == nil || time.Since(a.failingSince) < v.client.Timing().Grace {
		return nil
	}
	return a.failure
}
