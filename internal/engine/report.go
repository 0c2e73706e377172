package engine

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/driftd/driftd/internal/report"
)

// outline is the part of the report that the planner knows. It is replaced, never modified.
type outline struct {
	// complete is set once the planner has made all the records that it can.
	complete bool
	revision string
	loadedAt time.Time
	errors   []report.Error
	skipped  []report.Skipped
	notes    []string
	kinds    []*kind
}

// Report returns the present state. The caller owns the report and its slices, but not the objects.
func (e *Engine) Report() *report.Report {
	e.mu.Lock()
	outline := e.outline
	r := &report.Report{
		Version: report.Version, Revision: outline.revision, LoadedAt: outline.loadedAt,
		Objects: make([]*report.Object, 0, len(e.order)),
		Errors:  append([]report.Error{}, outline.errors...),
		Skipped: slices.Clone(outline.skipped), Notes: slices.Clone(outline.notes),
	}
	var faults []report.Error
	var idleRules []string
	for _, record := range e.order {
		if v := &record.verdict; v.object != nil {
			r.Objects = append(r.Objects, v.object)
			if v.basis.detail != nil && v.compared {
				faults = append(faults, v.basis.errors...)
				for _, rule := range v.basis.result.UnusedRules {
					idleRules = append(idleRules, v.object.Source+": "+rule)
				}
			}
		}
	}
	e.mu.Unlock()

	r.Errors = append(r.Errors, objectErrors(r.Objects, faults)...)
	r.UnusedRules = append(unused(slices.Clone(e.options.Comparator.Rules()), r.Objects), idleRules...)
	r.Watches = watches(outline.kinds)
	return r
}

// objectErrors makes one error of each cause, however many objects it hides, and adds the other faults.
func objectErrors(objects []*report.Object, faults []report.Error) []report.Error {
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
		all = append(all, report.Error{Reason: o.Reason, Message: o.Message, Source: o.Source, Object: o.ID().String(), Affected: 1})
	}
	for _, err := range faults {
		if _, seen := places[[2]string{err.Reason, err.Message}]; !seen {
			all = append(all, err)
		}
	}
	return all
}

func unused(rules []string, objects []*report.Object) []string {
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
	sick := map[report.Watch]bool{}
	for _, k := range kinds {
		key := report.Watch{Group: k.gvk.Group, Kind: k.gvk.Kind}
		sick[key] = sick[key] || k.watch == nil || !k.watch.informer.Healthy()
	}
	all := slices.SortedFunc(maps.Keys(sick), func(a, b report.Watch) int {
		return cmp.Or(cmp.Compare(a.Group, b.Group), cmp.Compare(a.Kind, b.Kind))
	})
	for i := range all {
		all[i].Healthy = !sick[all[i]]
	}
	return all
}
