package events

import (
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/tools/record"

	"github.com/driftd/driftd/internal/report"
)

func TestAnEventNamesFieldsAndHoldsNoValue(t *testing.T) {
	edit := []report.Field{{Path: ".data.a", Change: "modified", Desired: []byte(`"one"`), Live: []byte(`"two"`)}}
	for want, o := range map[string]report.Object{
		"differs from a.yaml:1: .data.a modified":  {State: report.Drifted, Source: "a.yaml:1", Fields: edit},
		"changed by hand: .data.a modified":        {State: report.Edited, Fields: edit},
		"declared in a.yaml:1, and missing":        {State: report.Missing, Source: "a.yaml:1"},
		"declared in a.yaml:1, and deleted by ada": {State: report.Missing, Source: "a.yaml:1", User: "ada"},
	} {
		if got := describe(&o); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestAMessageFitsTheAPIAndHasNoEscapes(t *testing.T) {
	fake := record.NewFakeRecorder(1)
	var r Recorder
	var recorder record.EventRecorder = fake
	r.recorder.Store(&recorder)

	r.record(&report.Object{}, "", corev1.EventTypeWarning, "Reason", "\x1b[2J"+strings.Repeat("é", maxMessage))
	message := strings.TrimPrefix(<-fake.Events, "Warning Reason ")
	if len(message) > maxMessage || !strings.HasSuffix(message, "é...") || strings.Contains(message, "\x1b") {
		t.Errorf("got %d bytes: %q", len(message), message)
	}
}
