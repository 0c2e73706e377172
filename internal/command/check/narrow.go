package check

import (
	"slices"

	"github.com/driftd/driftd/internal/appname"
	"github.com/driftd/driftd/internal/detect/selection"
	"github.com/driftd/driftd/internal/report"
)

// Narrowing cuts a finished report down to what a check with the same arguments would show.
type Narrowing struct {
	// Namespace is empty for all, and Selection nil.
	Namespace string
	Selection *selection.Selection
	// Kinds resolves the selection's kinds. If it is nil, the report's own kinds and the usual short names do.
	Kinds selection.Kinds
}

// Apply narrows the report in place.
func (n Narrowing) Apply(r *report.Report) {
	if n.Namespace != "" {
		n.applyNamespace(r)
	}
	if n.Selection == nil {
		return
	}
	kinds := n.Kinds
	if kinds == nil {
		kinds = selection.KindsOf(r.Objects)
	}
	keepObjects(r, func(o *report.Object) bool { return n.Selection.Matches(kinds, o.ID(), nil) })
	if err := n.Selection.Unmatched(); err != nil {
		nothingSelected(r, err.Error()+" in the daemon's report")
	} else {
		keepSelectedApplications(r, n.Selection)
	}
}

func (n Narrowing) applyNamespace(r *report.Report) {
	isRecordedHere := func(application string) bool {
		tool, release := appname.Split(application)
		return tool == appname.Helm && release.Namespace == n.Namespace
	}
	// Where an application deploys is not known if it has no object at all, unless it is a release.
	mayDeployHere := map[string]bool{}
	for _, a := range r.Applications {
		mayDeployHere[a.Name] = a.Objects == 0 && a.State != report.Covered && appname.ToolOf(a.Name) != appname.Helm
	}
	keepObjects(r, func(o *report.Object) bool {
		return o.Namespace == n.Namespace || o.Namespace == "" && isRecordedHere(o.Application)
	})
	keepApplications(r, func(a report.Application) bool {
		return a.Objects > 0 || mayDeployHere[a.Name] || isRecordedHere(a.Name)
	})
	scanned := r.Coverage != nil && slices.Contains(r.Coverage.Namespaces, n.Namespace)
	if len(r.Objects) == 0 && !scanned {
		nothingSelected(r, "the daemon has seen no object in the namespace "+n.Namespace)
	}
}

// keepObjects drops the other objects from a report, with the errors that are only about those.
func keepObjects(r *report.Report, keep func(*report.Object) bool) {
	r.Objects = slices.DeleteFunc(r.Objects, func(o *report.Object) bool { return !keep(o) })
	r.CountObjects()
	names, causes := map[string]bool{}, map[string]int{}
	for _, o := range r.Objects {
		names[o.ID().String()] = true
		causes[o.Reason+o.Message]++
	}
	r.Errors = slices.DeleteFunc(r.Errors, func(e report.Error) bool {
		return e.Object != "" && !names[e.Object] && causes[e.Reason+e.Message] == 0
	})
	for i, e := range r.Errors {
		r.Errors[i].Affected = min(e.Affected, causes[e.Reason+e.Message])
	}
}
