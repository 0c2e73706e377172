package history

import (
	"bytes"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/driftd/driftd/internal/report"
)

func verdict(name string, state report.State, cause report.Cause) *report.Object {
	return &report.Object{APIVersion: "v1", Kind: "ConfigMap", Namespace: "shop", Name: name, State: state, Cause: cause}
}

func drift(name string, cause report.Cause, value []byte) report.Change {
	return report.Change{
		Before: verdict(name, report.InSync, ""), After: verdict(name, report.Drifted, cause),
		New: []report.Field{{Path: ".data.a", Change: "modified", Manager: "k9s", Live: value}},
	}
}

func TestOneObjectsStory(t *testing.T) {
	var logged bytes.Buffer
	h := New(slog.New(slog.NewTextHandler(&logged, nil)))
	var last *report.Object
	step := func(next *report.Object, fields ...report.Field) {
		h.Observe(report.Change{Before: last, After: next, New: fields})
		last = next
	}
	step(verdict("a", report.InSync, ""))
	step(verdict("a", report.Unknown, ""))
	step(verdict("a", report.InSync, ""))
	step(verdict("a", report.Drifted, report.Edit), drift("a", report.Edit, []byte(`"hunter2"`)).New...)
	step(last)
	step(verdict("a", report.Unknown, ""))
	step(verdict("a", report.Drifted, report.Edit))
	h.ObserveRepair(report.Repair{Object: last, Result: "repaired"})
	step(verdict("a", report.Unknown, ""))
	step(verdict("a", report.InSync, ""))
	step(verdict("a", report.Missing, report.Release))
	step(nil)

	var got []What
	for _, e := range slices.Backward(h.Events()) {
		got = append(got, e.What)
	}
	if d := cmp.Diff([]What{Drifted, Repair, InSync, Missing, Untracked}, got); d != "" {
		t.Error(d)
	}
	log := logged.String()
	if want := `level=WARN msg="drift detected" object="ConfigMap shop/a" state=drifted cause=edit path=.data.a change=modified manager=k9s`; !strings.Contains(log, want) ||
		strings.Count(log, "drift cleared") != 2 || strings.Contains(log, "hunter2") {
		t.Errorf("the log is\n%s", log)
	}
	if len(h.open) > 0 {
		t.Errorf("still open: %v", h.open)
	}
}

func TestAnEditOutlivesNoise(t *testing.T) {
	big := make([]byte, 100<<10)
	for name, noise := range map[string]func(int) report.Change{
		"a large release":  func(i int) report.Change { return drift(fmt.Sprint(i), report.Release, nil) },
		"a flapping field": func(int) report.Change { return drift("flaps", report.Edit, nil) },
		"large values":     func(i int) report.Change { return drift(fmt.Sprint(i%100), report.Edit, big) },
	} {
		h := New(slog.New(slog.DiscardHandler))
		h.Observe(drift("precious", report.Edit, []byte("1")))
		for i := range 2 * maxEvents {
			h.Observe(noise(i))
		}
		events, size := h.Events(), 0
		for _, e := range events {
			size += e.size()
		}
		if oldest := events[len(events)-1]; oldest.ID.Name != "precious" || len(events) > maxEvents+1 || size > maxBytes {
			t.Errorf("%s: %d events of %d bytes, back to %s", name, len(events), size, oldest.ID)
		}
	}
}

func TestAFloodIsNotLogged(t *testing.T) {
	var logged bytes.Buffer
	h := New(slog.New(slog.NewTextHandler(&logged, nil)))
	for i := range 20 * logBurst {
		h.Observe(drift(fmt.Sprint(i), report.Edit, nil))
	}
	if log := logged.String(); strings.Count(log, "\n") > 10*logBurst || strings.Count(log, "too much drift") != 1 {
		t.Errorf("%d lines", strings.Count(log, "\n"))
	}
}

func TestAUserWhoIsLearntLate(t *testing.T) {
	var logged bytes.Buffer
	h := New(slog.New(slog.NewTextHandler(&logged, nil)))
	first := drift("a", report.Edit, nil)
	first.After.Fields = first.New
	h.Observe(first)
	h.Observe(first)
	read := h.Events()

	named := *first.After
	named.Fields = []report.Field{{Path: ".data.a", User: "ada"}}
	h.Observe(report.Change{Before: first.After, After: &named})
	events := h.Events()
	if len(events) != 2 || events[0].Fields[0].User != "ada" || events[1].Fields[0].User != "" || read[0].Fields[0].User != "" {
		t.Errorf("want only a copy of the latest event to have the user, got %+v", events)
	}
	if !strings.Contains(logged.String(), "path=.data.a user=ada") {
		t.Errorf("the log lacks the user:\n%s", &logged)
	}
}
