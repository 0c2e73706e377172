package engine

import (
	"cmp"
	"context"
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
	var details []*detail
	for _, record := range e.order {
		if v := &record.verdict; v.object != nil {
			r.Objects = append(r.Objects, v.object)
			if v.basis.detail != nil && v.blind == nil {
				details = append(details, v.basis.detail)
			}
		}
	}
	e.mu.Unlock()

	r.Errors = append(r.Errors, objectErrors(r.Objects, details)...)
	r.UnusedRules = unused(slices.Clone(e.options.Comparator.Rules()), r.Objects)
	r.Watches = watches(outline.kinds)
	return r
}

// objectErrors makes one error of each cause, however many objects it hides.
func objectErrors(objects []*report.Object, details []*detail) []report.Error {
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
	for _, d := range details {
		for _, err := range d.errors {
			if _, seen := places[[2]string{err.Reason, err.Message}]; !seen {
				all = append(all, err)
			}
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

// logInterval lets the objects that one failure hides turn unknown together, to be logged as one.
const logInterval = 250 * time.Millisecond

// logErrors logs each error once when it opens and once when it closes, and each note once.
func (e *Engine) logErrors(ctx context.Context) {
	open, noted := map[[2]string]bool{}, map[string]bool{}
	for {
		select {
		case <-e.troubled:
		case <-ctx.Done():
			return
		}
		select {
		case <-time.After(logInterval):
		case <-ctx.Done():
			return
		}
		r, still := e.Report(), map[[2]string]bool{}
		for _, err := range r.Errors {
			key := [2]string{err.Reason, err.Message}
			if !open[key] && !still[key] {
				e.options.Log.Error(err.Message, errorAttributes(err)...)
			}
			still[key] = true
		}
		for key := range open {
			if !still[key] {
				e.options.Log.Info("error cleared", "reason", key[0], "was", key[1])
			}
		}
		open = still
		for _, note := range r.Notes {
			if !noted[note] {
				noted[note] = true
				e.options.Log.Warn(note)
			}
		}
	}
}

func errorAttributes(err report.Error) []any {
	attributes := []any{"reason", err.Reason}
	if err.Source != "" {
		attributes = append(attributes, "source", err.Source)
	}
	if err.Object != "" {
		attributes = append(attributes, "object", err.Object)
	}
	if err.Affected > 1 {
		attributes = append(attributes, "affected", err.Affected)
	}
	return attributes
}
