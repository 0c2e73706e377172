// Package events writes Kubernetes Events, so that `kubectl describe` tells of
// an object's drift and its repair. They name fields and never hold a value:
// whoever may read Events may not be allowed to read the object.
package events

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"strings"
	"sync/atomic"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/record"

	"github.com/driftd/driftd/internal/detect/engine"
	"github.com/driftd/driftd/internal/output/history"
	"github.com/driftd/driftd/internal/output/text"
	"github.com/driftd/driftd/internal/phrase"
	"github.com/driftd/driftd/internal/report"
	"github.com/driftd/driftd/pkg/object"
)

// maxMessage is the limit of the events.k8s.io API, through which the same Events are read.
const maxMessage = 1024

// Recorder writes Events while Run runs, and drops them otherwise. Its other methods do not block.
type Recorder struct {
	client corev1client.EventsGetter
	log    *slog.Logger
	// drift is nil unless drift is recorded too.
	drift    *engine.Engine
	recorder atomic.Pointer[record.EventRecorder]
}

// New returns a Recorder. It sends no request.
func New(config *rest.Config, log *slog.Logger) (*Recorder, error) {
	client, err := corev1client.NewForConfig(config)
	if err != nil {
		return nil, fmt.Errorf("set up a client for Events: %w", err)
	}
	return &Recorder{client: client, log: log}, nil
}

// Follow also records drift: the engine's standing drift when Run begins, and each
// event that the returned listener is given. Call it before either runs.
func (r *Recorder) Follow(e *engine.Engine) (listener func(*history.Event)) {
	r.drift = e
	return r.observe
}

// observe records fresh drift, and a user who became known after it. What the
// scan finds at start is left out: it may be years old.
func (r *Recorder) observe(e *history.Event) {
	reason := "DriftDetected"
	switch {
	case e.Type == history.Attributed:
		reason = "DriftAttributed"
	case !e.IsFreshDrift(), e.State == report.Orphaned, e.Found && e.State.FromScan():
		return
	}
	o := e.Verdict()
	r.record(o, e.UID, corev1.EventTypeWarning, reason, describe(o))
}

// Run records while work runs, which should be until ctx ends. It may be called again.
func (r *Recorder) Run(ctx context.Context, work func(context.Context)) {
	// The broadcaster folds repeats into a count, and limits each object's rate.
	broadcaster := record.NewBroadcaster(record.WithContext(ctx))
	defer broadcaster.Shutdown()
	broadcaster.StartRecordingToSink(&sink{ctx: ctx, client: r.client, log: r.log})
	source := corev1.EventSource{Component: "driftd"}
	var recorder record.EventRecorder = broadcaster.NewRecorder(runtime.NewScheme(), source)
	r.recorder.Store(&recorder)
	defer r.recorder.Store(nil)

	if r.drift != nil {
		for _, o := range r.drift.Report().Objects {
			if o.State == report.Drifted || o.State == report.Missing {
				// It may have drifted while no replica was the leader.
				v, _ := r.drift.Verdict(o.ID())
				uid := cmp.Or(v.Input.Live, &object.Live{}).UID
				r.record(o, uid, corev1.EventTypeWarning, "DriftDetected", describe(o))
			}
		}
	}
	work(ctx)
}

// Repaired records an attempt at a repair.
func (r *Recorder) Repaired(repair report.Repair, uid string) {
	if repair.Result == "repaired" {
		r.record(repair.Object, uid, corev1.EventTypeNormal, "DriftRepaired", repair.Message+editors(repair))
	} else {
		r.record(repair.Object, uid, corev1.EventTypeWarning, "DriftRepairFailed", repair.Result+": "+repair.Message)
	}
}

// editors names the users whose writes a repair undid.
func editors(repair report.Repair) string {
	if users := repair.Users(); users != "" {
		return "; the edit was by " + users
	}
	return ""
}

func describe(o *report.Object) string {
	var parts []string
	for _, f := range o.Fields {
		parts = append(parts, f.Path+" "+f.Change+text.By(f.User, f.Manager))
	}
	switch {
	case o.State == report.Undeclared && len(parts) == 0:
		return "declared nowhere, and made" + text.By(o.User, o.Manager)
	case o.State.FromScan(), o.State == "":
		return "changed by hand: " + strings.Join(parts, ", ")
	case len(parts) > 0:
		return "differs from " + o.Source + ": " + strings.Join(parts, ", ")
	case o.User != "":
		return "declared in " + o.Source + ", and deleted by " + o.User
	}
	return "declared in " + o.Source + ", and missing"
}

func (r *Recorder) record(o *report.Object, uid, eventType, reason, message string) {
	recorder := r.recorder.Load()
	if recorder == nil {
		return
	}
	message = text.Safe(message)
	if len(message) > maxMessage {
		message = phrase.Cut(message, maxMessage-len("..."))
	}
	// `kubectl describe` selects Events by the uid.
	about := &corev1.ObjectReference{
		APIVersion: o.APIVersion, Kind: o.Kind, Namespace: o.Namespace, Name: o.Name, UID: types.UID(uid),
	}
	(*recorder).Event(about, eventType, reason, message)
}

// sink ties the broadcaster's writes to one term as leader, and logs the errors that it would swallow.
type sink struct {
	ctx    context.Context
	client corev1client.EventsGetter
	log    *slog.Logger
	// lastError is the one last logged. The broadcaster writes from one goroutine.
	lastError string
}

func (s *sink) Create(event *corev1.Event) (*corev1.Event, error) {
	return s.check(s.client.Events(event.Namespace).CreateWithEventNamespaceWithContext(s.ctx, event))
}

func (s *sink) Update(event *corev1.Event) (*corev1.Event, error) {
	return s.check(s.client.Events(event.Namespace).UpdateWithEventNamespaceWithContext(s.ctx, event))
}

func (s *sink) Patch(event *corev1.Event, patch []byte) (*corev1.Event, error) {
	result, err := s.client.Events(event.Namespace).PatchWithEventNamespaceWithContext(s.ctx, event, patch)
	if apierrors.IsNotFound(err) {
		return result, err // it has expired, and will be created again
	}
	return s.check(result, err)
}

func (s *sink) check(event *corev1.Event, err error) (*corev1.Event, error) {
	if err != nil && s.ctx.Err() == nil && err.Error() != s.lastError {
		s.lastError = err.Error()
		s.log.Warn("cannot write an Event", "error", err)
	}
	return event, err
}
