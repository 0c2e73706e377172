package scan

import (
	"bytes"
	"maps"
	"slices"
	"strings"
	"time"

	"sigs.k8s.io/structured-merge-diff/v4/fieldpath"

	"github.com/driftd/driftd/internal/detect/attribution"
	"github.com/driftd/driftd/internal/report"
	"github.com/driftd/driftd/pkg/object"
)

const changeEdited = "edited"

// finding is an object that a person made or edited, and that no source declares. Scanner.mu guards it.
type finding struct {
	id object.ID
	// live has no Secret's value, and may have only metadata.
	live   *object.Live
	labels map[string]string
	verdict
	membership
	// creator made an undeclared object. authors has an element for each edit.
	creator attribution.User
	authors []author
	// published is the finding's entry in the report.
	published *report.Object
}

// identify returns an entry for an object, with nothing wrong.
func (w *watch) identify(id object.ID) *report.Object {
	return &report.Object{
		APIVersion: w.resource.GroupVersion().String(), Kind: id.Kind,
		Namespace: id.Namespace, Name: id.Name, State: report.InSync,
	}
}

// describe returns the report's entry, with the ignore rules and the baseline applied.
func (w *watch) describe(f *finding) *report.Object {
	s, o := w.scanner, w.identify(f.id)
	o.Application = f.application
	for _, key := range s.options.Judging.Labels {
		if value, ok := f.labels[key]; ok {
			if o.Labels == nil {
				o.Labels = map[string]string{}
			}
			o.Labels[key] = value
		}
	}
	labels := f.uneditedLabels()
	ignored := func(path fieldpath.Path, t report.Tolerated) bool {
		rule, ok := s.options.Judging.Comparator.Ignores(f.id, labels, path, t.Manager)
		if ok {
			t.Reason, t.Rule = strings.TrimSuffix("ignored: "+rule.Reason, ": "), rule.Source
			o.Tolerated = append(o.Tolerated, t)
		}
		return ok
	}
	if f.origin == byHand && !ignored(nil, report.Tolerated{Manager: f.maker}) {
		o.State, o.Since, o.Manager = report.Undeclared, f.written, f.maker
		o.User, o.Impersonator, o.Cause = f.creator.Name, f.creator.Impersonator, causeOf(f.creator)
	}
	for i, e := range f.edits {
		tolerated := report.Tolerated{Path: e.text, Change: changeEdited, Manager: e.manager}
		if ignored(e.path, tolerated) {
			continue
		}
		tolerated.Reason = s.options.Judging.Comparator.SuspensionReason(f.id, e.path)
		if tolerated.Reason != "" && (e.change == nil || e.change.before == nil) {
			o.Tolerated = append(o.Tolerated, tolerated)
			continue
		}
		o.Fields = append(o.Fields, s.describeEdit(f.id, e, f.authors[i].user))
		o.State, o.Since = report.Edited, slices.MaxFunc([]time.Time{o.Since, e.time, e.seen}, time.Time.Compare)
	}
	if o.State == report.Edited && !slices.ContainsFunc(o.Fields, func(f report.Field) bool { return f.Cause == "" }) {
		o.Cause = report.Release
		if slices.ContainsFunc(o.Fields, func(f report.Field) bool { return f.Cause == report.Unclear }) {
			o.Cause = report.Unclear
		}
	}
	if f.orphaned && !ignored(nil, report.Tolerated{}) {
		o.State, o.Cause, o.Fields, o.Since = report.Orphaned, report.Release, nil, w.marked[keyOf(f.id)].mark.Applied
	}
	if baseline := s.options.Judging.Baseline; baseline != nil && o.State != report.InSync {
		o.Generation = f.live.Generation
		return baseline.TolerateObject(o)
	}
	return o
}

// uneditedLabels returns the labels that ignore rules may match, so that an edit cannot hide itself by adding one.
func (f *finding) uneditedLabels() map[string]string {
	labels := maps.Clone(f.labels)
	for _, e := range f.edits {
		if key, isLabel := strings.CutPrefix(e.text, ".metadata.labels."); isLabel {
			delete(labels, key)
		}
	}
	return labels
}

func (s *Scanner) describeEdit(id object.ID, e edit, user attribution.User) report.Field {
	field := report.Field{Path: e.text, Change: changeEdited, Manager: e.manager, Time: e.time, FirstSeen: e.seen}
	if e.change != nil {
		field = s.fieldOf(id, e.change)
	}
	field.User, field.Impersonator, field.Cause = user.Name, user.Impersonator, causeOf(user)
	if e.change != nil && e.change.agent == byPersonOrDeployer && user.Name == "" && field.Cause == "" {
		field.Cause = report.Unclear
		field.Hint = "nothing records who removed this, and its deployer removes fields in the same way"
	}
	return field
}

// causeOf returns the cause of a finding of the scan: release for a deployer's user, and otherwise none.
// With the cause edit, the alerts on declared objects would fire for every old finding on a first run.
func causeOf(user attribution.User) report.Cause {
	if user.Cause == report.Release {
		return report.Release
	}
	return ""
}

// freshFields returns the fields that a write has just brought. One time covers all of a manager's
// fields, so a newer time counts only if the manager has no new field to explain it.
func freshFields(before, after *report.Object) []report.Field {
	old := before.FieldsByPath()
	added := map[string]bool{}
	for _, f := range after.Fields {
		added[f.Manager] = added[f.Manager] || old[f.Path].Manager != f.Manager
	}
	return slices.DeleteFunc(slices.Clone(after.Fields), func(f report.Field) bool {
		was, stood := old[f.Path]
		if f.Desired != nil || f.Live != nil { // the scan saw the value change
			return stood && bytes.Equal(was.Live, f.Live) && was.FirstSeen.Equal(f.FirstSeen)
		}
		sameTimes := was.Time.Equal(f.Time) && was.FirstSeen.Equal(f.FirstSeen)
		return was.Manager == f.Manager && (added[f.Manager] || sameTimes)
	})
}

// fieldOf describes a change, with its credentials hidden.
func (s *Scanner) fieldOf(id object.ID, c *change) report.Field {
	field := report.Field{
		Path: c.path.String(), Change: changeEdited, Manager: c.manager, Time: c.time, FirstSeen: c.seen,
	}
	field.Desired, field.Live, field.Masked = s.options.Engine.Secrets().MaskChange(id, c.path, c.before, c.after)
	return field
}
