package statuspage

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/driftd/driftd/internal/output/hint"
	"github.com/driftd/driftd/internal/report"
	"github.com/driftd/driftd/pkg/object"
)

// detail is all that the page says about one object.
type detail struct {
	query
	ID object.ID
	// Verdict is nil for an object that is not in the report, which may still have a past.
	Verdict *report.Object
	// Starting is set while an object that has no verdict may yet get one.
	Starting bool
	// LoadError says why the object's manifest does not load, if driftd can tell that it is this one.
	// MayBeOutdated is set if any manifest fails to load that is not another application's,
	// since a broken base or patch holds back the objects of other files too.
	LoadError     string
	MayBeOutdated bool

	Fields    listing[report.Field]
	Tolerated listing[report.Tolerated]
	Answers   []hint.Hint
	Events    events
}

// sides is the table of a field's two values.
type sides struct {
	sideBySide
	Left, Right column
	FullURL     string
}

// column heads one value.
type column struct {
	Title  string
	Absent bool
}

// ref reads "Deployment.apps/shop/web". Alerts link to an object in this form.
func ref(id object.ID) string {
	return id.GroupKind().String() + "/" + id.Namespace + "/" + id.Name
}

// kindName adds the group to a kind that is not Kubernetes' own, since two groups may have kinds of one name.
func kindName(id object.ID) string {
	if !strings.Contains(id.Group, ".") || strings.HasSuffix(id.Group, ".k8s.io") {
		return id.Kind
	}
	return id.GroupKind().String()
}

func parseRef(ref string) object.ID {
	kind, rest, _ := strings.Cut(ref, "/")
	namespace, name, _ := strings.Cut(rest, "/")
	groupKind := schema.ParseGroupKind(kind)
	return object.ID{Group: groupKind.Group, Kind: groupKind.Kind, Namespace: namespace, Name: name}
}

func (s *server) newDetail(q query, id object.ID, r *report.Report) *detail {
	d := &detail{query: q, ID: id, Events: s.eventsOf(q, id)}
	i := slices.IndexFunc(r.Objects, func(o *report.Object) bool { return o.ID() == id })
	if i < 0 {
		return d
	}
	o := r.Objects[i]
	d.Verdict, d.Fields, d.Tolerated = o, list(o.Fields), list(o.Tolerated)
	if q.Full {
		d.Fields, d.Tolerated = listing[report.Field]{Items: o.Fields}, listing[report.Tolerated]{Items: o.Tolerated}
	}
	if s.Answers != nil {
		d.Answers = s.Answers(r, o)
	}
	d.findLoadError(r)
	return d
}

func (d *detail) findLoadError(r *report.Report) {
	for _, a := range r.Applications {
		if a.Name == d.Verdict.Application && a.State == report.Failed {
			d.LoadError, d.MayBeOutdated = locatedReason(r, a), true
		}
	}
	for _, e := range r.Errors {
		if e.Source == "" || e.Object != "" || e.Application != "" && e.Application != d.Verdict.Application {
			continue
		}
		d.MayBeOutdated = true
		if report.SourceFile(e.Source) == report.SourceFile(d.Verdict.Source) {
			d.LoadError = e.Source + ": " + e.Message
		}
	}
}

// Sides lays out a finding's values.
func (d *detail) Sides(f report.Field) sides { return d.sidesOf(f, "Declared", "Live") }

func (d *detail) sidesOf(f report.Field, left, right string) sides {
	return sides{layOut(f, d.Full), column{left, len(f.Desired) == 0}, column{right, len(f.Live) == 0}, d.FullURL(d.ID)}
}

// isAbsent reports whether the object is not in the cluster, and that is tolerated.
func isAbsent(o *report.Object) bool {
	return slices.ContainsFunc(o.Tolerated, func(t report.Tolerated) bool {
		return t.Path == "" && t.Change == "removed"
	})
}

func hasAccepted(o *report.Object) bool {
	return slices.ContainsFunc(o.Tolerated, func(t report.Tolerated) bool { return t.Accepted })
}

// suspension says in a few words why the object's repair is on hold, if it is.
func suspension(o *report.Object) string {
	switch {
	case o.Remediation == nil || o.Remediation.Suspended == "":
		return ""
	case o.Remediation.Suspended == "paused":
		return "paused"
	default:
		return "repair on hold"
	}
}
