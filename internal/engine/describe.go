package engine

import (
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/driftd/driftd/internal/report"
	"github.com/driftd/driftd/pkg/informer"
)

// heading returns the parts of the report's entry that come from the manifest.
func (j *judge) heading(state report.State) *report.Object {
	m := j.declaration.manifest
	return &report.Object{
		APIVersion: m.APIVersion, Kind: j.id.Kind, Namespace: j.id.Namespace, Name: j.id.Name,
		Source: m.Source.String(), State: state, Labels: chosenLabels(m.JSON, j.options.Labels),
	}
}

func chosenLabels(content []byte, names []string) map[string]string {
	if len(names) == 0 {
		return nil
	}
	var declared struct {
		Metadata struct{ Labels map[string]string }
	}
	_ = json.Unmarshal(content, &declared) // a label that is not a string is left out; the comparison reports it
	var chosen map[string]string
	for _, name := range names {
		if value, ok := declared.Metadata.Labels[name]; ok {
			if chosen == nil {
				chosen = map[string]string{}
			}
			chosen[name] = value
		}
	}
	return chosen
}

// describe turns the last comparison into the report's entry.
func (j *judge) describe() *report.Object {
	o, d := j.heading(report.InSync), j.verdict.basis.detail
	if d == nil {
		return o
	}
	o.Since = d.since
	switch {
	case d.result.Missing:
		o.State, o.Cause = report.Missing, d.cause()
	case len(d.result.Findings) > 0:
		o.State, o.Cause = report.Drifted, d.cause()
	case d.result.Undecided:
		o.State, o.Reason, o.Message = report.Unknown, d.errors[0].Reason, d.errors[0].Message
	}
	for i, f := range d.result.Findings {
		o.Fields = append(o.Fields, report.Field{
			Path: f.Path.String(), Change: string(f.Change), Desired: f.Desired, Live: f.Live,
			Manager: f.Manager, Cause: d.stories[i].cause, Time: d.stories[i].changed, FirstSeen: d.stories[i].firstSeen, Hint: f.Hint,
		})
	}
	for _, t := range d.result.Tolerated {
		o.Tolerated = append(o.Tolerated, report.Tolerated{
			Path: t.Path.String(), Change: string(t.Change), Manager: t.Manager, Reason: t.Reason, Rule: t.Rule,
		})
	}
	return o
}

func (j *judge) describeUnknown(err error) *report.Object {
	o := j.heading(report.Unknown)
	o.Reason, o.Message, o.Since = informer.Reason(err), err.Error(), j.since()
	if p := (*problem)(nil); errors.As(err, &p) {
		o.Reason, o.Source = p.reason, p.source.String()
	}
	return o
}

// since keeps the time of an object that was already out of sync.
func (j *judge) since() time.Time {
	if o := j.verdict.object; o != nil && !o.Since.IsZero() {
		return o.Since
	}
	return time.Now().UTC().Truncate(time.Second)
}

// errorsOf lists what went wrong in a comparison that still gave a result. What leaves it undecided is first.
func (j *judge) errorsOf(d *detail, scalingErr error) []report.Error {
	m := j.declaration.manifest
	var all []report.Error
	add := func(reason, source, message string) {
		all = append(all, report.Error{Reason: reason, Message: message, Source: source, Object: j.id.String()})
	}
	if d.result.Undecided {
		add(informer.Reason(scalingErr), m.Source.String(),
			fmt.Sprintf("the replica count differs, and an autoscaler may be why: %v", scalingErr))
	}
	for _, p := range d.result.Problems {
		add(p.Reason, m.Locate(p.Steps).String(), p.Message)
	}
	if d.dryRun.failed() {
		add(informer.Reason(d.dryRun.err), m.Source.String(), "dry-run apply: "+d.dryRun.message)
	}
	return all
}
