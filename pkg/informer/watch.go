package informer

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"math/rand/v2"
	"strconv"
	"time"

	jsonv2 "github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/go-logr/logr"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/driftd/driftd/internal/backoff"
	"github.com/driftd/driftd/internal/wake"
	"github.com/driftd/driftd/pkg/object"
)

// A resource that cannot be watched is listed this often in the time that one watch would last.
const pollsPerRenewal = 4

// A watch that ends within a second, with no event, is taken for one that the server refuses, and costs a list.
const minWatchSeconds = 2

// watch is the shared informer's Watch. It rides out a brief failure, which spares a list.
// A session that only lists gets a watch that stays silent.
func (s *session) watch(_ context.Context, options metav1.ListOptions) (watch.Interface, error) {
	silent := watch.NewProxyWatcher(make(chan watch.Event))
	if s.informer.client.timing.Once {
		close(s.opened)
		return silent, nil
	}
	for failures := 1; ; failures++ {
		stream, err := s.openWatch(options.ResourceVersion)
		if err == nil {
			s.locked(s.resumed)
			return watch.NewStreamWatcherWithLogger(logr.Discard(), stream, stream), nil
		}
		if !wake.IsClosed(s.opened) && (apierrors.IsMethodNotSupported(err) || apierrors.IsForbidden(err)) {
			s.poll()
			return silent, nil
		}
		resumable := false
		s.locked(func() {
			resumable = s.inSync && Transient(err) && !isExpired(err)
			if resumable {
				s.watcher.disconnected(err, s.informer.client.timing.Grace)
			}
		})
		if !resumable || !backoff.Sleep(s.ctx, Backoff(err, failures, time.Second)) {
			s.end(err)
			return nil, err
		}
	}
}

// poll is for a resource that has just been listed and cannot be watched. It has it listed again after a while.
func (s *session) poll() {
	s.locked(func() { s.watcher.polled = true })
	period := s.informer.client.timing.Renewal / pollsPerRenewal
	timer := time.AfterFunc(wait.Jitter(period, 0.1), func() { s.end(errRelist) })
	context.AfterFunc(s.ctx, func() { timer.Stop() })
	close(s.opened)
}

// resumed is called whenever a watch has opened.
func (s *session) resumed() {
	w := s.watcher
	if !wake.IsClosed(s.opened) {
		w.polled = false
		close(s.opened)
		return
	}
	if !s.inSync {
		return
	}
	w.connected = true
	w.stopGraceTimer()
	for c := range w.caches() {
		if c.awaited && c.err == nil {
			c.awaited = false
			c.emitHealth()
		}
	}
}

// openWatch asks the server to end the watch after a while. That end is the only
// sign of life that a quiet watch is sure to give: if it does not come, the watch has hung.
func (s *session) openWatch(resourceVersion string) (*events, error) {
	timing := s.informer.client.timing
	spread := 1 - rand.Float64()/4 // so that the watches are not renewed together
	seconds := max(minWatchSeconds, int(timing.Renewal.Seconds()*spread))
	request := s.collection("PartialObjectMetadata").Param("watch", "true").Param("allowWatchBookmarks", "true").
		Param("resourceVersion", resourceVersion).Param("timeoutSeconds", strconv.Itoa(seconds))
	body, err := s.informer.client.open(s.ctx, request)
	if err != nil {
		return nil, err
	}
	timed := &watchBody{
		response: body, due: time.Now().Add(time.Duration(seconds) * time.Second), grace: timing.Grace,
	}
	return &events{session: s, body: body, decoder: jsontext.NewDecoder(timed, jsontext.AllowDuplicateNames(true))}, nil
}

// watchBody fails once the server has kept it waiting past the watch's end for the grace in all. So a
// watch that trickles, or lags far behind, has hung too, and one whose reader is late has not.
type watchBody struct {
	*response
	due   time.Time
	grace time.Duration // what is left of it
}

func (b *watchBody) Read(p []byte) (int, error) {
	began, untilDue := time.Now(), max(time.Until(b.due), 0)
	b.timer.Reset(untilDue + b.grace)
	n, err := b.body.Read(p)
	b.timer.Stop()
	if err != nil && !errors.Is(err, io.EOF) {
		err = b.explain(err)
	}
	b.grace -= max(time.Since(began)-untilDue, 0)
	return n, err
}

// events decodes one watch response.
type events struct {
	session  *session
	body     *response
	decoder  *jsontext.Decoder
	envelope struct {
		Type   watch.EventType `json:"type"`
		Object jsontext.Value  `json:"object"`
	}
}

// Decode returns the next event, or io.EOF when the watch is over for any reason.
func (e *events) Decode() (watch.EventType, runtime.Object, error) {
	s := e.session
	if !s.await(s.synced) {
		return "", nil, io.EOF
	}
	if err := jsonv2.UnmarshalDecode(e.decoder, &e.envelope); err != nil {
		if errors.Is(err, errSilent) {
			s.end(causef(ReasonUnreachable, "the watch of %s at %s has hung",
				s.informer.resource.GroupResource(), s.informer.client.host))
		}
		// The cause to report, should the next watch not open.
		s.locked(func() {
			s.watcher.disconnected(s.informer.client.explain(s.ctx, errSilent), s.informer.client.timing.Grace)
		})
		return "", nil, io.EOF
	}
	kind, obj, err := e.event()
	if err != nil {
		s.end(err)
		return "", nil, io.EOF
	}
	return kind, obj, nil
}

var arrivals = map[watch.EventType]Arrival{watch.Added: Created, watch.Modified: Updated, watch.Deleted: Deleted}

func (e *events) event() (watch.EventType, runtime.Object, error) {
	if e.envelope.Type == watch.Error {
		var status metav1.Status
		if err := json.Unmarshal(e.envelope.Object, &status); err != nil {
			return "", nil, err
		}
		return "", nil, apierrors.FromObject(&status)
	}
	s := e.session
	if e.envelope.Type == watch.Bookmark {
		header, err := object.ParseHeader(e.envelope.Object)
		return watch.Bookmark, s.informer.options.bookmark(header.ResourceVersion), err
	}
	header, obj, dropped, err := s.read(e.envelope.Object, arrivals[e.envelope.Type])
	switch {
	case dropped: // an earlier version may be in the store
		return watch.Deleted, &item{
			Namespace: header.Namespace, Name: header.Name, ResourceVersion: header.ResourceVersion,
		}, nil
	case obj == nil:
		// An object that is not selected still moves the place from which the next watch resumes.
		return watch.Bookmark, s.informer.options.bookmark(header.ResourceVersion), err
	}
	return e.envelope.Type, obj, err
}

// Close ends the request, and with it a Decode that is waiting.
func (e *events) Close() { e.body.close() }

// AsObject completes watch.Reporter. Decode deals with errors itself.
func (*events) AsObject(err error) runtime.Object { return &apierrors.NewInternalError(err).ErrStatus }
