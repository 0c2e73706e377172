package status

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/driftd/driftd/internal/history"
	"github.com/driftd/driftd/internal/report"
	"github.com/driftd/driftd/pkg/object"
)

// recentEvents is how much of its history shows beside an object.
const recentEvents = 10

// detail is all that the page says about one object.
type detail struct {
	ID object.ID
	// Verdict is nil for an object that is not in the report, which may still have a past.
	Verdict   *report.Object
	Fields    listing[report.Field]
	Tolerated listing[report.Tolerated]
	Events    []*history.Event
}

// findDetail looks up an object as spelled by ref.
func findDetail(ref string, objects []*report.Object, events []*history.Event) *detail {
	kind, rest, _ := strings.Cut(ref, "/")
	namespace, name, _ := strings.Cut(rest, "/")
	groupKind := schema.ParseGroupKind(kind)
	id := object.ID{Group: groupKind.Group, Kind: groupKind.Kind, Namespace: namespace, Name: name}
	if i := slices.IndexFunc(objects, func(o *report.Object) bool { return o.ID() == id }); i >= 0 {
		return newDetail(id, objects[i], events)
	}
	return newDetail(id, nil, events)
}

func newDetail(id object.ID, verdict *report.Object, events []*history.Event) *detail {
	d := &detail{ID: id, Verdict: verdict}
	if verdict != nil {
		d.Fields, d.Tolerated = list(verdict.Fields), list(verdict.Tolerated)
	}
	for _, e := range events {
		if e.ID == id && len(d.Events) < recentEvents {
			d.Events = append(d.Events, e)
		}
	}
	return d
}
