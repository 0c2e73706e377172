package engine

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/driftd/driftd/internal/report"
	"github.com/driftd/driftd/internal/wake"
)

// Report returns the present state. The caller owns the report and its slices, but not the objects.
func (e *Engine) Report() *report.Report {
	r, kinds := e.table.report()
	r.UnusedRules = append(unusedRules(slices.Clone(e.options.Comparator.Rules()), r.Objects), r.UnusedRules...)
	r.Watches = watches(kinds)
	for _, k := range kinds {
		if k.watch != nil && k.watch.informer.Polled() {
			r.Notes = append(r.Notes, k.gvk.GroupKind().String()+
				" can be listed but not watched, so it is polled, and a change shows only at the next list.")
		}
	}
	slices.Sort(r.Notes)
	r.Notes = slices.Compact(r.Notes)
	return r
}

// report returns all of the report that needs no informer. A verdict that is
// overdue turns unknown here, so that this holds however stuck the workers are.
func (t *table) report() (*report.Report, []*kind) {
	t.mu.Lock()
	meta := t.meta
	r := &report.Report{
		Version: report.Version, Revision: meta.revision, LoadedAt: meta.loadedAt,
		Objects: make([]*report.Object, 0, len(t.order)),
		Errors:  append([]report.Error{}, meta.errors...),
		Skipped: slices.Clone(meta.skipped), Notes: slices.Clone(meta.notes),
		Applications: slices.Clone(meta.applications),
	}
	var comparisonErrors []report.Error
	now := time.Since(t.started)
	for _, record := range t.order {
		switch s, since := &record.state, t.overdueSince(record, now); {
		case s.object == nil && since != 0 && wake.IsClosed(t.ready) && record.declaration.manifest != nil:
			r.Objects = append(r.Objects, describeOverdue(record.unjudgedObject(), t.started.Add(since), t.maxWait))
		case s.object == nil:
		case s.object.State != report.Unknown && since != 0:
			r.Objects = append(r.Objects, describeOverdue(s.object, t.started.Add(since), t.maxWait))
		default:
			r.Objects = append(r.Objects, s.object)
			if outcome := s.last.outcome; outcome != nil && s.compared {
				comparisonErrors = append(comparisonErrors, outcome.errors...)
				for _, rule := range outcome.result.UnusedRules {
					r.UnusedRules = append(r.UnusedRules, s.object.Source+": "+rule)
				}
			}
		}
	}
	t.mu.Unlock()

	r.Errors = append(r.Errors, objectErrors(r.Objects, comparisonErrors)...)
	// An outage that hides objects is one error.
	if e := meta.discoveryError; e != nil &&
		!slices.ContainsFunc(r.Errors, func(other report.Error) bool { return other.Reason == e.Reason }) {
		r.Errors = append(r.Errors, *e)
	}
	r.CountObjects()
	return r, meta.kinds
}

// unjudgedObject names a declared object that has had no verdict.
func (r *record) unjudgedObject() *report.Object {
	d := r.declaration
	return &report.Object{
		APIVersion: d.manifest.APIVersion, Kind: r.id.Kind, Namespace: r.id.Namespace, Name: r.id.Name,
		Source: d.manifest.Source.String(), Application: d.application.name,
	}
}

// objectErrors makes one error of each cause, however many objects it hides, and adds the other errors.
func objectErrors(objects []*report.Object, others []report.Error) []report.Error {
	var all []report.Error
	places := map[[2]string]int{}
	for _, o := range objects {
		if o.State != report.Unknown {
			continue
		}
		if place, seen := places[[2]string{o.Reason, o.Message}]; seen {
			all[place].Affected++
			continue
		}
		places[[2]string{o.Reason, o.Message}] = len(all)
		all = append(all, report.Error{
			Reason: o.Reason, Message: o.Message, Source: o.Source, Object: o.ID().String(), Affected: 1,
		})
	}
	all = slices.Grow(all, len(others))
	for _, err := range others {
		if _, seen := places[[2]string{err.Reason, err.Message}]; !seen {
			all = append(all, err)
		}
	}
	return all
}

func unusedRules(rules []string, objects []*report.Object) []string {
	if len(rules) == 0 {
		return nil
	}
	used := map[string]bool{}
	for _, o := range objects {
		for _, t := range o.Tolerated {
			used[t.Rule] = true
		}
	}
	return slices.DeleteFunc(rules, func(rule string) bool { return used[rule] })
}

// watches has one entry for a kind that is declared in two versions.
func watches(kinds []*kind) []report.Watch {
	unhealthy := map[report.Watch]bool{}
	for _, k := range kinds {
		key := report.Watch{Group: k.gvk.Group, Kind: k.gvk.Kind}
		unhealthy[key] = unhealthy[key] || k.watch == nil || !k.watch.informer.Healthy()
	}
	all := slices.SortedFunc(maps.Keys(unhealthy), func(a, b report.Watch) int {
		return cmp.Or(cmp.Compare(a.Group, b.Group), cmp.Compare(a.Kind, b.Kind))
	})
	for i := range all {
		all[i].Healthy = !unhealthy[all[i]]
	}
	return all
}
