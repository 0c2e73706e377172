package rules

import (
	"fmt"
	"testing"

	"github.com/driftd/driftd/pkg/compare"
	"github.com/driftd/driftd/pkg/object"
	"github.com/driftd/driftd/test/yamltest"
)

func TestRestoredCount(t *testing.T) {
	const none, stays, asUsual = -1, -2, -3
	hpa := []compare.Autoscaler{{Min: 4, Max: 10}}
	for _, c := range []struct {
		name                           string
		declared, previous, live, want int64
		autoscalers                    []compare.Autoscaler
		declaredMinimum                int64
		unreadable                     bool
	}{
		{name: "declared", declared: 2, previous: none, live: 9, want: asUsual},
		{name: "undeclared, with no count before", declared: none, previous: none, live: 0, want: stays},
		{name: "undeclared, at the default before", declared: none, previous: 1, live: 9, want: asUsual},
		{name: "dropped from the manifest", declared: none, previous: 3, live: 3, want: stays},
		{name: "autoscaled", declared: none, previous: 7, live: 15, autoscalers: hpa, want: 7},
		{name: "autoscaled, and declared lower", declared: 4, previous: 7, live: 15, autoscalers: hpa, want: 7},
		{name: "autoscaled, with no count before", declared: 4, previous: none, live: 15, autoscalers: hpa, want: stays},
		{name: "below the minimum before", declared: none, previous: 1, live: 15, autoscalers: hpa, want: 4},
		{name: "declared below the minimum", declared: 2, previous: none, live: 0, autoscalers: hpa, want: stays},
		{name: "the declared autoscaler is missing", declared: none, previous: 1, live: 9, declaredMinimum: 4, want: stays},
		{name: "turned off by the manifest", declared: 0, previous: 7, live: 15, autoscalers: hpa, want: asUsual},
		{name: "autoscalers unreadable", declared: 2, previous: 2, live: 9, unreadable: true, want: stays},
	} {
		content := func(count int64) string {
			if count == none {
				return "{}"
			}
			return fmt.Sprintf("spec: {replicas: %d}", count)
		}
		s := subject(t, "Deployment.apps", content(c.declared), content(c.live))
		s.Previous, s.MinReplicas = &object.Live{Body: yamltest.JSON(t, content(c.previous))}, c.declaredMinimum
		s.Input.Autoscalers, s.Input.AutoscalersUnreadable = c.autoscalers, c.unreadable
		w, err := NewWrite(s, ForRepair)
		if err != nil {
			t.Fatal(err)
		}
		got := int64(asUsual)
		if count, reason := w.RestoredCount(compare.Finding{Path: ReplicasPath}); count != nil {
			got = *count
		} else if reason != "" {
			got = stays
		}
		if got != c.want {
			t.Errorf("%s: got %d, want %d", c.name, got, c.want)
		}
	}
}
