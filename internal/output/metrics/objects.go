package metrics

import (
	"slices"

	"github.com/driftd/driftd/internal/report"
)

// collectCounts counts every object, whatever the caps.
func (s *scrape) collectCounts() {
	type scope struct{ group, kind, namespace string }
	states := s.report.PossibleStates()
	namespaces := newValueCap(s.options.Limits.Namespaces)
	counts, folded := map[scope][]int{}, 0
	var previous scope
	var current []int
	for _, o := range s.report.Objects {
		id := o.ID()
		// The report is sorted, so most objects share the scope of the one before.
		if here := (scope{id.Group, id.Kind, id.Namespace}); here != previous || current == nil {
			previous = here
			here.namespace = namespaces.admit(id.Namespace)
			if here != previous {
				folded += len(states)
			}
			if counts[here] == nil {
				counts[here] = make([]int, len(states))
			}
			current = counts[here]
		}
		current[slices.Index(states, o.State)]++
	}
	for at, byState := range counts {
		for i, n := range byState {
			s.send(objects, float64(n), at.group, at.kind, at.namespace, string(states[i]))
		}
	}
	s.send(seriesCut, float64(folded), objects.name)
}

// collectObjects gives series to the most urgent of the objects that are out of
// sync, so that a large release or an outage cannot crowd out an edit. The scan's
// findings have caps of their own, since an old cluster may have thousands.
func (s *scrape) collectObjects() {
	var declared, scanned []*report.Object
	dated, fields := 0, 0
	for _, o := range s.report.Objects {
		switch {
		case o.State == report.InSync:
			continue
		case o.State.FromScan():
			scanned = append(scanned, o)
		default:
			declared = append(declared, o)
		}
		fields += len(o.Fields)
		if !o.Since.IsZero() {
			dated++
		}
	}
	slices.SortStableFunc(scanned, func(a, b *report.Object) int { return b.Since.Compare(a.Since) })
	limit, cut := s.options.Limits.Objects, len(declared)+len(scanned)
	declared, scanned = report.TopByPriority(declared, limit), scanned[:min(len(scanned), limit)]
	for _, shown := range [][]*report.Object{declared, scanned} {
		for _, o := range shown {
			s.sendObject(outOfSync, 1, o, s.withUser(o.User, string(o.State), string(o.Cause))...)
			// With its line, the source would rename an alert at each edit higher up the file.
			s.sendObject(objectInfo, 1, o, report.SourceFile(o.Source), o.Manager)
			if !o.Since.IsZero() {
				s.sendObject(outOfSyncSince, timestamp(o.Since), o)
				dated--
			}
		}
		cut -= len(shown)
		fields -= s.collectFields(shown)
	}
	s.send(seriesCut, float64(cut), outOfSync.name)
	s.send(seriesCut, float64(dated), outOfSyncSince.name)
	s.send(seriesCut, float64(fields), fieldDrift.name)
}

// withUser adds the value of the label user, if there is such a label.
func (s *scrape) withUser(user string, labels ...string) []string {
	if !s.options.Users {
		return labels
	}
	return append(labels, s.users.admit(user))
}

// collectFields takes one field from each object in turn, so that an object with
// thousands cannot use up the cap. It returns how many it sent whole.
func (s *scrape) collectFields(remaining []*report.Object) (whole int) {
	managers, room := newValueCap(s.options.Limits.Managers), s.options.Limits.Fields
	for i := 0; room > 0 && len(remaining) > 0; i++ {
		remaining = slices.DeleteFunc(remaining, func(o *report.Object) bool { return len(o.Fields) <= i })
		for _, o := range remaining[:min(len(remaining), room)] {
			f := o.Fields[i]
			manager := managers.admit(f.Manager)
			s.sendObject(fieldDrift, 1, o, s.withUser(f.User, f.Path, f.Change, manager)...)
			if o.Cause == report.Edit && f.Cause == report.Release {
				s.sendObject(fieldInRelease, 1, o, f.Path)
			}
			room--
			if manager == f.Manager {
				whole++
			}
		}
	}
	return whole
}

// collectSuspensions names the objects whose repair is on hold.
// Pauses come last: one pause may cover a whole fleet, and no alert needs it.
func (s *scrape) collectSuspensions() {
	var stuck, paused []*report.Object
	for _, o := range s.report.Objects {
		switch {
		case o.Remediation == nil || o.Remediation.Suspended == "":
		case o.Remediation.Suspended == "paused":
			paused = append(paused, o)
		default:
			stuck = append(stuck, o)
		}
	}
	all := slices.Concat(stuck, paused)
	shown := all[:min(len(all), s.options.Limits.Objects)]
	for _, o := range shown {
		s.sendObject(suspended, 1, o, o.Remediation.Suspended)
	}
	s.send(seriesCut, float64(len(all)-len(shown)), suspended.name)
}

func (s *scrape) sendObject(d *metric, value float64, o *report.Object, more ...string) {
	id := o.ID()
	labels := append([]string{id.Group, id.Kind, id.Namespace, id.Name, o.Application}, more...)
	for _, key := range s.options.Labels {
		labels = append(labels, o.Labels[key])
	}
	s.send(d, value, labels...)
}
