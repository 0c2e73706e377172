package informer

import (
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/internalversion"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"
)

// A running shared informer costs ten goroutines and some 75 KiB, and an identity
// without cluster-wide access needs one for each kind in each namespace. Past
// this many of a kind, each session feeds the informer's store from its own goroutine.
const manyWatchers = 16

// runInline does what run does, but without the informer's reflector, queue and listener.
func (s *session) runInline() {
	var stream *events
	var resourceVersion string
	onNewStack(func() {
		if stream, resourceVersion = s.listInline(); s.ctx.Err() == nil {
			s.locked(func() {
				s.sync()
				s.relistIfIncomplete()
			})
			close(s.synced)
		}
	})
	for stream != nil {
		if resourceVersion = s.followInline(stream, resourceVersion); s.ctx.Err() != nil {
			return
		}
		onNewStack(func() { stream, _ = s.resume(resourceVersion) }) // an error has ended the session
	}
	<-s.ctx.Done()
}

// onNewStack calls f. A goroutine keeps most of the stack that a deep call has
// given it, and a session's own then only waits, beside thousands of others.
func onNewStack(f func()) {
	var done sync.WaitGroup
	done.Go(f)
	done.Wait()
}

// listInline fills the store and opens the first watch. Any error ends the session.
func (s *session) listInline() (stream *events, resourceVersion string) {
	result, err := s.list(s.ctx, metav1.ListOptions{})
	list, ok := result.(*internalversion.List)
	if err != nil || !ok {
		return nil, ""
	}
	for _, obj := range list.Items {
		_ = s.store.Add(obj) // it fails only for an object without metadata
	}
	stream, _ = s.resume(list.ResourceVersion)
	return stream, list.ResourceVersion
}

// followInline reads one watch to its end, and returns where the next resumes.
func (s *session) followInline(stream *events, resourceVersion string) string {
	defer stream.Close()
	for opened, received := time.Now(), false; ; received = true {
		stream.awaitEvent()
		var err error
		if onNewStack(func() { err = s.storeEvent(stream, &resourceVersion) }); err != nil {
			if !received && time.Since(opened) < time.Second {
				s.end(errWatchClosed)
			}
			return resourceVersion
		}
	}
}

// storeEvent applies the next event, and moves resourceVersion on to it.
func (s *session) storeEvent(stream *events, resourceVersion *string) error {
	kind, obj, err := stream.Decode()
	if err != nil {
		return err
	}
	*resourceVersion = liveOf(obj).ResourceVersion
	switch kind {
	case watch.Bookmark:
		return nil
	case watch.Deleted:
		_ = s.store.Delete(obj)
	default:
		_ = s.store.Update(obj)
	}
	s.observe(obj, kind == watch.Deleted)
	return nil
}

// relistIfIncomplete stands in for fetchNew, as one namespace is cheap to list. It is called with the lock held.
func (s *session) relistIfIncomplete() {
	if gets, ok := s.pendingGets(); !ok || len(gets) > 0 {
		s.end(errRelist)
	}
}
