package engine

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/driftd/driftd/internal/detect/attribution"
	"github.com/driftd/driftd/internal/report"
	"github.com/driftd/driftd/internal/secret"
	"github.com/driftd/driftd/pkg/compare"
	"github.com/driftd/driftd/pkg/informer"
	"github.com/driftd/driftd/pkg/manifest"
)

// baseObject returns the parts of the report's entry that come from the manifest.
func (e *evaluation) baseObject(state report.State) *report.Object {
	m, application := e.declaration.manifest, e.declaration.application
	return &report.Object{
		APIVersion: m.APIVersion, Kind: e.id.Kind, Namespace: e.id.Namespace, Name: e.id.Name,
		Source: m.Source.String(), Application: application.name, State: state,
		Labels: chosenLabels(m, e.options.Labels, application.policy.Sensitive[m]),
	}
}

// chosenLabels leaves out a label whose value came from a Secret.
func chosenLabels(m *manifest.Object, names []string, fromSecrets [][]string) map[string]string {
	if len(names) == 0 {
		return nil
	}
	var chosen map[string]string
	labels := m.Metadata().Labels
	for _, name := range names {
		// A value that is not valid may have run on into the next lines, and those may be a Secret's.
		value, ok := labels[name]
		isValid := ok && len(validation.IsValidLabelValue(value)) == 0
		if isValid && !secret.Overlaps(fromSecrets, "metadata", "labels", name) {
			if chosen == nil {
				chosen = map[string]string{}
			}
			chosen[name] = value
		}
	}
	return chosen
}

// describe turns the last comparison into the report's entry.
func (e *evaluation) describe() *report.Object {
	o, c := e.baseObject(report.InSync), e.state.last.outcome
	if c == nil {
		return o
	}
	o.ReadOnly = c.result.NoWrite != ""
	switch h := c.history; {
	case c.result.Missing:
		o.State, o.Cause, o.Since, o.User = report.Missing, h.Cause(), h.Since, h.Absence.User
		o.Impersonator = h.Absence.Impersonator
	case len(c.result.Findings) > 0:
		o.State, o.Cause, o.Since = report.Drifted, h.Cause(), h.Since
		isTracking := func(f compare.Finding) bool { return f.Tracking }
		origin := e.declaration.manifest.Origin()
		isGenerated := origin.Kustomization != "" && manifest.HasNameHash(o.Name)
		o.Rendered = origin.File == "" || isGenerated || slices.ContainsFunc(c.result.Findings, isTracking)
	case c.result.Undecided:
		o.State, o.Reason, o.Message, o.Since = report.Unknown, c.errors[0].Reason, c.errors[0].Message, h.Since
	}
	var locate func([]string) manifest.Source
	if len(c.result.Findings) > 0 {
		locate, o.Fields = e.declaration.manifest.Locator(), make([]report.Field, 0, len(c.result.Findings))
	}
	for i, f := range c.result.Findings {
		entry := c.history.Entries[i]
		o.Fields = append(o.Fields, report.Field{
			Path: f.Path.String(), Change: string(f.Change), Source: locate(f.Steps).String(),
			Desired: f.Desired, Live: f.Live, Masked: f.Masked, Hint: f.Hint,
			Manager: attribution.ManagerOf(f, entry.Cause),
			User:    entry.User, Impersonator: entry.Impersonator, Cause: entry.Cause,
			Time: entry.Changed, FirstSeen: entry.FirstSeen,
		})
	}
	for _, t := range c.result.Tolerated {
		o.Tolerated = append(o.Tolerated, report.Tolerated{
			Path: t.Path.String(), Change: string(t.Change), Manager: t.Manager, Reason: t.Reason, Rule: t.Rule,
			Accepted: t.Accepted, Acceptance: c.describeAcceptance(t), Unlisted: t.Unlisted,
		})
	}
	return o
}

func (e *evaluation) describeUnknown(err error) *report.Object {
	o := e.baseObject(report.Unknown)
	o.Reason, o.Message, o.Since = informer.Reason(err), err.Error(), e.since()
	if fault, ok := errors.AsType[*manifestError](err); ok {
		o.Reason, o.Source = fault.reason, fault.source.String()
	}
	return o
}

func (e *evaluation) describeOrphan() *report.Object {
	orphan := e.declaration.orphan
	o := &report.Object{
		APIVersion: orphan.Resource.GroupVersion().String(),
		Kind:       e.id.Kind, Namespace: e.id.Namespace, Name: e.id.Name,
		State: report.Orphaned, Cause: report.Release, Since: e.since(),
	}
	if orphan.Err != nil {
		o.State, o.Cause, o.Reason = report.Unknown, "", informer.Reason(orphan.Err)
		o.Message = "it was in the set and not declared, and cannot be seen now"
	} else if orphan.Uncertain {
		o.State, o.Cause, o.Reason = report.Unknown, "", reasonUnreadManifests
		o.Message = "it is in the set, and may be declared in a file that cannot be read"
	} else if e.options.Baseline != nil {
		return e.options.Baseline.TolerateObject(o)
	}
	return o
}

// describeOverdue stands in for a verdict that a change has outdated since the given time.
func describeOverdue(outdated *report.Object, since time.Time, maxWait time.Duration) *report.Object {
	o := *outdated
	o.State, o.Cause, o.User, o.Fields, o.Tolerated = report.Unknown, "", "", nil, nil
	o.Reason, o.Message = reasonOverdue, fmt.Sprintf("a change has waited more than %s for its verdict", maxWait)
	if o.Since.IsZero() {
		o.Since = since.UTC().Truncate(time.Second)
	}
	return &o
}

// since keeps the time of an object that was already out of sync.
func (e *evaluation) since() time.Time {
	if o := e.state.object; o != nil && !o.Since.IsZero() {
		return o.Since
	}
	return time.Now().UTC().Truncate(time.Second)
}

// errorsOf lists what went wrong in a comparison that still gave a result. What leaves it undecided is first.
func (e *evaluation) errorsOf(c *comparison, scalingErr error) []report.Error {
	m := e.declaration.manifest
	all := slices.Grow([]report.Error(nil), len(c.result.Problems))
	add := func(reason, source, message string) {
		all = append(all, report.Error{
			Reason: reason, Message: message, Source: source,
			Object: e.id.String(), Application: e.declaration.application.name,
		})
	}
	if c.result.Undecided {
		add(informer.Reason(scalingErr), m.Source.String(),
			fmt.Sprintf("the replica count differs, and an autoscaler may be why: %v", scalingErr))
	}
	if len(c.result.Problems) > 0 {
		locate := m.Locator()
		for _, p := range c.result.Problems {
			add(p.Reason, locate(p.Steps).String(), p.Message)
		}
	}
	if c.dryRun.failed() {
		add(informer.Reason(c.dryRun.err), m.Source.String(), "dry-run apply: "+c.dryRun.message)
	}
	return all
}
