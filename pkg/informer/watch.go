package informer

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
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
	"k8s.io/apimachinery/pkg/watch"
)

// watch continues the run from a resourceVersion. It rides out a brief failure, which spares a list.
func (r *run) watch(_ context.Context, options metav1.ListOptions) (watch.Interface, error) {
	if r.options.Once {
		close(r.opened)
		return watch.NewProxyWatcher(make(chan watch.Event)), nil
	}
	for failures := 1; ; failures++ {
		stream, err := r.openWatch(options.ResourceVersion)
		if err == nil {
			r.locked(r.resumed)
			return stream, nil
		}
		resumable := false
		r.locked(func() {
			if resumable = r.inSync && Transient(err) && !isExpired(err); resumable {
				r.interrupted(err)
			}
		})
		if !resumable || !sleep(r.ctx, Backoff(err, failures, time.Second)) {
			r.end(err)
			return nil, err
		}
	}
}

func (r *run) resumed() {
	select {
	case <-r.opened:
	default:
		close(r.opened)
	}
	if !r.inSync {
		return
	}
	r.connected = true
	r.disarm()
	for space := range r.covered() {
		if space.awaited && space.err == nil {
			space.awaited = false
			space.emit(Event{})
		}
	}
}

// openWatch asks the server to end the watch after a while. That end is the only
// sign of life that a quiet watch is sure to give: if it does not come, the watch has hung.
func (r *run) openWatch(resourceVersion string) (watch.Interface, error) {
	seconds := max(1, int(r.options.Renewal.Seconds()*(1-rand.Float64()/4))) // so that renewals spread out
	request := r.collection("PartialObjectMetadata").Param("watch", "true").Param("allowWatchBookmarks", "true").
		Param("resourceVersion", resourceVersion).Param("timeoutSeconds", strconv.Itoa(seconds))
	body, err := r.client.open(r.ctx, request, patience)
	if err != nil {
		return nil, err
	}
	events := &events{
		run: r, body: body, decoder: jsontext.NewDecoder(body, jsontext.AllowDuplicateNames(true)),
		deadline: time.Now().Add(time.Duration(seconds)*time.Second + r.options.Grace),
	}
	return watch.NewStreamWatcherWithLogger(logr.Discard(), events, events), nil
}

// events decodes one watch response.
type events struct {
	run      *run
	body     *response
	decoder  *jsontext.Decoder
	deadline time.Time
	envelope struct {
		Type   watch.EventType `json:"type"`
		Object jsontext.Value  `json:"object"`
	}
}

// Decode returns the next event, or io.EOF when the watch is over for any reason.
func (e *events) Decode() (watch.EventType, runtime.Object, error) {
	r := e.run
	// Events that are already on their way get time to arrive, so a late reader is no hang.
	e.body.silence = max(time.Until(e.deadline), r.options.Grace)
	if err := jsonv2.UnmarshalDecode(e.decoder, &e.envelope); err != nil {
		if errors.Is(err, errSilent) {
			r.end(causeError{ReasonUnreachable, fmt.Errorf("the watch of %s at %s has hung", r.resource.GroupResource(), r.client.host)})
		}
		r.locked(func() { r.interrupted(r.client.explain(r.ctx, errSilent)) }) // the cause, should the next watch not open
		return "", nil, io.EOF
	}
	kind, obj, err := e.event()
	if err != nil {
		r.end(err)
		return "", nil, io.EOF
	}
	return kind, obj, nil
}

func (e *events) event() (watch.EventType, runtime.Object, error) {
	if e.envelope.Type == watch.Error {
		var status metav1.Status
		if err := json.Unmarshal(e.envelope.Object, &status); err != nil {
			return "", nil, err
		}
		return "", nil, apierrors.FromObject(&status)
	}
	header, wanted, err := e.run.read(e.envelope.Object)
	if wanted == nil || e.envelope.Type == watch.Bookmark {
		// An unwanted object still moves the place from which the next watch resumes.
		return watch.Bookmark, &item{ResourceVersion: header.ResourceVersion}, err
	}
	return e.envelope.Type, wanted, err
}

// Close ends the request, and with it a Decode that is waiting.
func (e *events) Close() { e.body.close() }

// AsObject completes watch.Reporter. Decode deals with errors itself.
func (*events) AsObject(err error) runtime.Object { return &apierrors.NewInternalError(err).ErrStatus }
