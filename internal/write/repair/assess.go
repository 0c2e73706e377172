package repair

import (
	"cmp"
	"reflect"
	"strings"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/structured-merge-diff/v4/fieldpath"

	"github.com/driftd/driftd/internal/cluster/membership"
	"github.com/driftd/driftd/internal/detect/attribution"
	"github.com/driftd/driftd/internal/detect/engine"
	"github.com/driftd/driftd/internal/fields"
	"github.com/driftd/driftd/internal/report"
	"github.com/driftd/driftd/pkg/compare"
	"github.com/driftd/driftd/pkg/object"
	"github.com/driftd/driftd/pkg/remediate"
)

// assessment is what one verdict calls for, whatever the time and the other objects.
type assessment struct {
	verdict engine.Verdict
	// skip, if set, is why nothing at all may be repaired.
	skip string
	// selection is of the verdict's findings, if it has any.
	selection  attribution.Selection
	overwrites bool
	// otherwise is the write to make when no finding is to be undone, if any.
	otherwise action
}

// isOf reports whether a verdict differs from the assessed one only in the object's status.
func (a *assessment) isOf(v engine.Verdict) bool {
	old := a.verdict
	return old.Object == v.Object && old.History == v.History && old.Manifest == v.Manifest && old.Policy == v.Policy &&
		old.Input.Live.SameContent(v.Input.Live)
}

// assess returns nil if there is nothing to write or to say. It is called with mu held.
func (c *Controller) assess(o *objectState, v engine.Verdict) *assessment {
	if v.Object.State == report.Unknown {
		return nil
	}
	a := &assessment{verdict: v}
	t := c.target(o, v)
	switch {
	case v.Result.Missing:
		a.otherwise = create
	case v.Input.Live == nil, v.Manifest == nil: // a Job that has been cleaned up, or an orphan
	case c.Writer.Unfinished(t):
		a.otherwise = transferOwnership
	case c.membership().Name != "" && !remediate.InSet(v.Input.Live, c.Set):
		a.otherwise = addToApplySet
	}
	if v.Object.State == report.InSync && a.otherwise == "" {
		return nil
	}
	a.skip = c.skipReason(v)
	if len(v.Result.Findings) > 0 {
		a.selection = c.selectFindings(o, v, t, a.skip)
		a.overwrites = len(a.selection.Findings()) > 0
	}
	return a
}

// membership is the set that objects are made members of, if it has a name.
func (c *Controller) membership() membership.Set {
	if c.Mode != All {
		return membership.Set{}
	}
	return c.Set
}

func (c *Controller) target(o *objectState, v engine.Verdict) remediate.Target {
	t := remediate.Target{
		Resource: v.Resource.GroupVersionResource, Input: v.Input, Result: v.Result, Former: o.lastInSync, Previous: o.lastScaled,
		Judge: func(live *object.Live) (compare.Result, error) { return c.Engine.Compare(v, live) },
	}
	for _, minimum := range c.minimums[v.Input.ID] {
		t.MinReplicas = max(t.MinReplicas, minimum)
	}
	if release, ok := strings.CutPrefix(v.Object.Application, "helm:"); ok {
		_, name, _ := strings.Cut(release, "/")
		t.HelmRelease = types.NamespacedName{Namespace: v.Policy.Namespace, Name: name}
	}
	return t
}

// writeRefusal says why the object is not this daemon's to write to, even to store a protection, or returns "".
func (c *Controller) writeRefusal(v engine.Verdict) string {
	if v.Manifest == nil {
		return "the daemon never deletes: use `driftd apply --prune`"
	}
	if v.Input.Live != nil && v.Input.Live.Terminating {
		return remediate.ErrTerminating.Error()
	}
	if err := remediate.CheckSet(v.Input.Live, c.Set); err != nil {
		return err.Error()
	}
	return cmp.Or(v.Policy.WriteRefusal(v.Input.ID), v.Result.NoWrite)
}

// skipReason says why nothing at all may be repaired in an object, or returns "".
func (c *Controller) skipReason(v engine.Verdict) string {
	switch refusal := c.writeRefusal(v); {
	case refusal != "":
		return refusal
	case v.Manifest.Stale:
		return "its file no longer loads"
	case len(v.Result.Problems) > 0:
		return "its manifest has a fault: " + v.Result.Problems[0].Message
	case v.Result.Missing && c.Mode == Edits:
		return "--remediate=edits never creates an object"
	case v.Policy.Upcoming != nil && len(upcomingManifests(v)) == 0:
		return "a newer revision, which is being deployed or has failed, drops the object"
	case v.Policy.Upcoming != nil && v.Result.Missing:
		return "a newer revision is being deployed or has failed"
	}
	return ""
}

// selectFindings picks the findings that the mode covers and that are safe to undo.
func (c *Controller) selectFindings(o *objectState, v engine.Verdict, t remediate.Target, skip string) attribution.Selection {
	selection := o.edits.Everything()
	if c.Mode == Edits {
		selection = o.edits.Revertible()
	}
	if skip != "" {
		return selection.Leave(always(skip))
	}
	left, err := c.Writer.WithheldFromRepair(t)
	if err != nil {
		return selection.Leave(always(err.Error()))
	}
	changedByUpcoming, err := upcomingChanges(v)
	if err != nil {
		return selection.Leave(always(err.Error()))
	}
	withheld := map[string]string{}
	for _, l := range left {
		withheld[l.Path.String()] = l.Reason
	}
	return selection.Leave(func(f compare.Finding) string {
		if changedByUpcoming(f) {
			return "a newer revision, which is being deployed or has failed, changes it"
		}
		return withheld[f.Path.String()]
	})
}

func always(reason string) func(compare.Finding) string {
	return func(compare.Finding) string { return reason }
}

// upcomingManifests returns what the newer revisions declare of a verdict's object.
func upcomingManifests(v engine.Verdict) (manifests [][]byte) {
	if v.Policy.Upcoming == nil {
		return nil
	}
	id := v.Input.ID
	for _, m := range v.Policy.Upcoming.Objects {
		if m.Name == id.Name && m.GroupVersionKind().GroupKind() == id.GroupKind() &&
			(id.Namespace == "" || cmp.Or(m.Namespace, v.Policy.Namespace) == id.Namespace) {
			manifests = append(manifests, m.JSON)
		}
	}
	return manifests
}

// upcomingChanges returns a test of whether a newer revision declares a finding's
// field otherwise. The live value is then that revision's, or an edit on top of it.
func upcomingChanges(v engine.Verdict) (func(compare.Finding) bool, error) {
	var revisions []func(fieldpath.Path) (any, bool)
	if manifests := upcomingManifests(v); len(manifests) > 0 {
		for _, manifest := range append(manifests, v.Input.Desired) {
			v.Input.Desired = manifest
			declared, err := compare.Declared(v.Input)
			if err != nil {
				return nil, err
			}
			revisions = append(revisions, fields.NewFinder(declared).Lookup)
		}
	}
	return func(f compare.Finding) bool {
		for i := 1; i < len(revisions); i++ {
			a, _ := revisions[0](f.Path)
			if b, _ := revisions[i](f.Path); !reflect.DeepEqual(a, b) {
				return true
			}
		}
		return false
	}, nil
}
