package state

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"

	"github.com/driftd/driftd/internal/report"
	"github.com/driftd/driftd/pkg/object"
)

// server holds one ConfigMap, to test when a Store sends requests. test/who has a real one.
type server struct {
	corev1client.ConfigMapInterface

	mu       sync.Mutex
	cm       *corev1.ConfigMap
	requests int
	failure  error
}

func (s *server) Get(context.Context, string, metav1.GetOptions) (*corev1.ConfigMap, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.requests++; s.cm == nil {
		return nil, apierrors.NewNotFound(corev1.Resource("configmaps"), "state")
	}
	return s.cm.DeepCopy(), nil
}

func (s *server) Create(ctx context.Context, cm *corev1.ConfigMap, _ metav1.CreateOptions) (*corev1.ConfigMap, error) {
	return s.Update(ctx, cm, metav1.UpdateOptions{})
}

func (s *server) Update(_ context.Context, cm *corev1.ConfigMap, _ metav1.UpdateOptions) (*corev1.ConfigMap, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.requests++; s.failure != nil {
		return nil, s.failure
	}
	if s.cm != nil && s.cm.ResourceVersion != cm.ResourceVersion {
		return nil, apierrors.NewConflict(corev1.Resource("configmaps"), "state", errors.New("stale"))
	}
	s.cm = cm.DeepCopy()
	s.cm.ResourceVersion += "1"
	return s.cm.DeepCopy(), nil
}

// after lets time pass, and then calls look with the lock held.
func (s *server) after(d time.Duration, look func()) {
	time.Sleep(d)
	s.mu.Lock()
	defer s.mu.Unlock()
	look()
}

// lead runs a Store as the only replica, until stop is called or the test ends.
func lead(t *testing.T, api *server) (_ *Store, stop func()) {
	ready := make(chan struct{})
	close(ready)
	s := New(Options{
		Client: api, Namespace: "driftd", Name: "state", Ready: ready,
		Complete: func() bool { return true }, Reevaluate: func() {}, Log: slog.New(slog.DiscardHandler),
	})
	ctx, cancel := context.WithCancel(t.Context())
	s.Load(ctx)
	var running sync.WaitGroup
	running.Go(func() { s.Run(ctx) })
	running.Go(func() { s.Lead(ctx) })
	t.Cleanup(running.Wait)
	return s, func() { cancel(); running.Wait() }
}

func liveAt(seconds int64) *object.Live {
	return &object.Live{UID: "u1", Generation: seconds, Managers: []object.Manager{{Name: "k9s", Unix: seconds}}}
}

func edit(name, user string) report.Change {
	return report.Change{Live: liveAt(100), After: &report.Object{APIVersion: "v1", Kind: "Secret", Name: name, State: report.Drifted, Cause: report.Edit,
		Fields: []report.Field{{Path: ".data.a", Change: "modified", Manager: "k9s", Cause: report.Edit, User: user, Live: []byte(`"hunter2"`)}}}}
}

func errorsOf(s *Store) []report.Error {
	r := &report.Report{}
	s.Annotate(r)
	return r.Errors
}

const promised = 5 * time.Second

func TestEachChangeIsSavedInTimeAndNothingIsSentAtRest(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		api := &server{}
		s, stop := lead(t, api)
		expectStored := func(text string, want bool) func() {
			return func() {
				if got := api.cm.Data[dataKey]; strings.Contains(got, text) != want || strings.Contains(got, "hunter2") {
					t.Errorf("want %q stored to be %t, and no value: %s", text, want, got)
				}
			}
		}
		for i := range 20 { // changes that never cease must not put a save off
			s.Observe(edit(fmt.Sprint("secret", i), "ada"))
			time.Sleep(promised / 20)
		}
		api.after(0, expectStored(`"secret0"`, true))
		api.after(promised, expectStored(`"secret19"`, true))

		api.after(0, func() { api.requests = 0 })
		s.Observe(edit("secret0", "ada"))
		s.Observe(report.Change{After: &report.Object{Kind: "Secret", Name: "secret1", State: report.Unknown}})
		api.after(time.Hour, func() {
			if api.requests > 0 {
				t.Errorf("%d requests at rest", api.requests)
			}
		})

		s.Observe(report.Change{Before: edit("secret0", "ada").After})
		stop()
		api.after(0, expectStored(`"secret0"`, false))
	})
}

func TestAFailedSaveIsReportedAndTriedAgain(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		api := &server{failure: errors.New("etcd is down")}
		s, _ := lead(t, api)
		s.Observe(edit("db", "ada"))
		api.after(time.Minute, func() { api.failure = nil })
		if errs := errorsOf(s); len(errs) != 1 || errs[0].Reason != reasonNotSaved {
			t.Errorf("errors: %v", errs)
		}
		api.after(time.Minute, func() {
			if api.cm == nil || errorsOf(s) != nil {
				t.Errorf("stored %v, with the errors %v", api.cm, errorsOf(s))
			}
		})
	})
}

func TestWhatIsNotUnderstoodIsNeverOverwritten(t *testing.T) {
	for want, data := range map[string]map[string]string{
		"unexpected end":   {dataKey: `{"version": 1, "objects": [`},
		"no version":       {dataKey: `{}`},
		"format version 2": {dataKey: `{"version": 2, "objects": 7}`},
		"unknown cause":    {dataKey: `{"version": 1, "objects": [null]}`},
		"other data":       {"settings.ini": "a = b"},
	} {
		synctest.Test(t, func(t *testing.T) {
			api := &server{}
			s, _ := lead(t, api)
			s.Observe(edit("first", "ada"))
			api.after(promised, func() { api.cm.Data, api.cm.ResourceVersion = data, "2" })
			s.Observe(edit("second", "ada"))
			api.after(time.Hour, func() {
				if errs := errorsOf(s); api.cm.ResourceVersion != "2" || len(errs) != 1 || !strings.Contains(errs[0].Message, want) {
					t.Errorf("stored %v, with the errors %v; want it unchanged, and %q", api.cm.Data, errs, want)
				}
				api.cm = nil
			})
			api.after(time.Minute, func() {
				if api.cm == nil || errorsOf(s) != nil {
					t.Errorf("once it is deleted: stored %v, with the errors %v", api.cm, errorsOf(s))
				}
			})
		})
	}
}

func TestAUserIsKeptOnlyIfNobodyCanHaveWrittenSince(t *testing.T) {
	c := edit("db", "ada")
	c.After.Fields = append(c.After.Fields,
		report.Field{Path: ".spec.replicas", Change: "modified", Cause: report.Release, User: "bob"},
		report.Field{Path: ".data.gone", Change: "removed", Cause: report.Edit, User: "cyd"})
	r := newRecord(c.After, c.Live)
	for seconds, want := range map[int64]string{100: "ada:edit bob:release cyd:edit ", 101: ":edit : :edit "} {
		got := ""
		for _, f := range r.stillTrueOf(liveAt(seconds)).Fields {
			got += f.User + ":" + string(f.Cause) + " "
		}
		if got != want {
			t.Errorf("last written at %d: got %q, want %q", seconds, got, want)
		}
	}
	if o := r.stillTrueOf(&object.Live{UID: "u2"}); o != nil {
		t.Errorf("an object that was made anew inherits %+v", o)
	}
}

func TestAScalingKeepsItsUserUntilAnUnseenWrite(t *testing.T) {
	// `kubectl apply --server-side` and `kubectl scale` share a manager's name, and only the first has a time.
	at := func(generation int64) *object.Live {
		return &object.Live{UID: "u1", Generation: generation, Managers: []object.Manager{
			{Name: "kubectl", Operation: "Apply", Unix: 100}, {Name: "kubectl", Operation: "Update", Subresource: "scale"},
		}}
	}
	scaled := &report.Object{APIVersion: "apps/v1", Kind: "Deployment", Name: "web", State: report.Edited,
		Fields: []report.Field{{Path: ".spec.replicas", Change: "edited", Manager: "kubectl", User: "ada"}}}
	s := New(Options{})
	s.Observe(report.Change{After: scaled, Live: at(2)})
	s.Observe(report.Change{Before: scaled, After: scaled, Live: at(3)})
	for generation, want := range map[int64]string{3: "ada", 4: ""} {
		if got := s.records()[0].stillTrueOf(at(generation)).Fields[0].User; got != want {
			t.Errorf("at generation %d the user is %q, want %q", generation, got, want)
		}
	}
}

func TestAnUndoneEditIsRememberedUntilItsManagerWrites(t *testing.T) {
	at := func(uid string, seconds int64) *object.Live {
		return &object.Live{UID: uid, Managers: []object.Manager{{Name: "k9s", Unix: seconds}}}
	}
	id := object.ID{Kind: "ConfigMap", Name: "app"}
	old, next := New(Options{}), New(Options{})
	old.SetUndone(id, at("u1", 100), []report.Field{{Path: ".data.a", Change: "edited", Manager: "k9s"}})
	next.inherit(old.records())
	if next.Previous(id, at("u1", 100)) != nil {
		t.Error("it is taken for a finding")
	}
	for live, want := range map[*object.Live]int{at("u1", 100): 1, at("u1", 101): 0, at("u2", 100): 0} {
		if got := next.Undone(id, live); len(got) != want {
			t.Errorf("%+v: got %v, want %d fields", live, got, want)
		}
	}
	next.SetUndone(id, nil, nil)
	if left := next.records(); len(left) > 0 {
		t.Errorf("%+v is left", left[0])
	}
}

func TestAFullConfigMapKeepsTheEdits(t *testing.T) {
	records := []*record{{Kind: "Secret", Name: "z", Cause: report.Edit}}
	for i := range 20_000 {
		records = append(records, &record{Kind: "Secret", Name: fmt.Sprint("released-", i), Cause: report.Release})
	}
	text, omitted, err := encode(records)
	kept, decodeErr := decode(&corev1.ConfigMap{Data: map[string]string{dataKey: text}})
	if err := errors.Join(err, decodeErr); err != nil {
		t.Fatal(err)
	}
	if len(text) > maxBytes || omitted == 0 || len(kept)+omitted != len(records) || kept[0].Name != "z" {
		t.Errorf("%d bytes, with %d objects kept and %d omitted, and %s first", len(text), len(kept), omitted, kept[0].Name)
	}
}
