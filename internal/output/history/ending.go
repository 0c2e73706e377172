package history

import (
	"slices"
	"strings"

	"github.com/driftd/driftd/internal/report"
)

// end gives each of the fields its ending, and sets the accepted ones apart.
func (d *drift) end(fields []Field, c report.Change) (accepted, ended []Field) {
	if len(fields) == 0 {
		return nil, nil
	}
	explained := explanations(c.After, fields)
	for _, f := range fields {
		f.Ending = d.ending(f.Path, c, explained)
		if f.Ending == InBaseline {
			accepted = append(accepted, f)
		} else {
			ended = append(ended, f)
		}
	}
	return accepted, ended
}

// explanations returns the endings that a verdict itself gives, by path. A field that
// is let pass is not ignored if another manager has written over the edit, as a deployer does.
func explanations(o *report.Object, fields []Field) map[string]Ending {
	if o == nil {
		return nil
	}
	endings := map[string]Ending{}
	editors := map[string]string{}
	for _, f := range fields {
		editors[f.Path] = f.Manager
	}
	for _, t := range o.Tolerated {
		if t.Accepted {
			endings[t.Path] = InBaseline
		} else if t.Manager == "" || t.Manager == editors[t.Path] {
			endings[t.Path] = Ignored
		}
	}
	for _, f := range o.Fields {
		endings[f.Path] = Released // it still differs, so it has passed between an edit and a release
	}
	return endings
}

// ending says how the finding at a path ended. Explained may be nil.
func (d *drift) ending(path string, c report.Change, explained map[string]Ending) Ending {
	if explained == nil {
		explained = explanations(c.After, nil)
	}
	if ending, ok := explained[path]; ok {
		return ending
	}
	byDeployer := c.Redeclared || c.Write != nil && c.Write.Object.Cause == report.Release
	switch {
	case c.After == nil && (c.Gone || d.State == report.Orphaned):
		return Deleted
	case c.After != nil && c.After.State == report.Missing && c.After.Cause != report.Release:
		return Deleted
	case slices.Contains(d.repaired, path):
		return Repaired
	case byDeployer:
		return Released
	case c.After == nil && d.inherited:
		return Unseen
	case c.After == nil && d.State != report.Edited:
		return Untracked
	case d.Cause == report.Release, c.After != nil && c.After.State == report.Missing:
		return Released
	case d.inherited && c.Revision != d.Revision:
		return Unseen
	}
	return PutBack
}

// accept publishes the acceptance of some fields, while others stay or end otherwise.
func (r *Recorder) accept(d *drift, fields []Field, c report.Change) {
	if len(fields) > 0 {
		e := d.nextEvent(Accepted, fields, c)
		describeAcceptance(e, c.After)
		r.publish(e)
	}
}

// describeAcceptance copies who, why and until when from the baseline's entry for the event's first field.
func describeAcceptance(e *Event, o *report.Object) {
	path := wholeObject
	if len(e.Fields) > 0 {
		path = e.Fields[0].Path
	}
	for _, t := range o.Tolerated {
		if a := t.Acceptance; a != nil && t.Path == path {
			e.AcceptedBy, e.Reason, e.Until = a.AcceptedBy, a.Why, a.Until
		}
	}
}

// Settle closes the drift of an earlier process on objects that turn out to have no
// verdict now. Give it a complete report. It returns false while an error may be
// hiding some of those objects, and should then be given a later report.
func (r *Recorder) Settle(current *report.Report) (settled bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.ready, settled = true, true
	for key, d := range r.open {
		if !d.inherited {
			continue
		}
		if _, unknown := r.unknown.objects[key.id]; unknown || mayHide(current, d.Event) {
			settled = false
		} else {
			r.closeDrift(key, d, report.Change{})
		}
	}
	return settled
}

// mayHide reports whether something that driftd cannot read may be why an object has no verdict.
func mayHide(current *report.Report, e *Event) bool {
	if e.State.FromScan() {
		return current.Coverage != nil && slices.ContainsFunc(current.Coverage.Unlisted, func(name string) bool {
			kind, group, _ := strings.Cut(name, ".")
			return (kind == "*" || strings.EqualFold(kind, e.Kind)) && group == e.Object().Group
		})
	}
	for _, a := range current.Applications {
		if a.Name == e.Application {
			return a.State != report.Covered
		}
	}
	return slices.ContainsFunc(current.Errors, func(err report.Error) bool {
		return err.Object == "" && err.Application == "" && (err.Source != "" || e.Application != "")
	})
}
