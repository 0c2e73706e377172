package scan

import (
	"bytes"
	"slices"
	"strconv"

	"github.com/driftd/driftd/internal/knowntools"
	"github.com/driftd/driftd/internal/report"
	"github.com/driftd/driftd/pkg/compare"
	"github.com/driftd/driftd/pkg/informer"
	"github.com/driftd/driftd/pkg/object"
)

// isWorthKeeping reports whether a deployer or a person may have made the object. A script's
// manager is in no table, and is told from an operator's by the owner that an operator sets.
func (c classifier) isWorthKeeping(v verdict, live *object.Live) bool {
	isUnlisted := func(m object.Manager) bool {
		return m.Subresource == "" && c.comparator.Classify(m) == compare.Unlisted
	}
	return v.origin != other ||
		slices.ContainsFunc(live.Managers, isUnlisted) && !bytes.Contains(live.Body, []byte(`"ownerReferences":`))
}

// advance returns what to keep of an object, and the write that led to it from the version
// that was kept before. That is nil for a new object, and if it can have changed nothing.
func (s *Scanner) advance(last *version, a *arrival) (*version, *write, error) {
	id, live := a.id, a.live
	if last == nil || last.uid != live.UID {
		return newVersion(live, nil), nil, nil
	}
	if len(last.changes) == 0 && last.hasBodyOf(live) {
		same := *last
		same.managers = live.Managers
		return &same, nil, nil
	}
	before, err := last.live()
	if err != nil {
		return nil, nil, err
	}
	autoscaled := func(c change) bool { return s.isAutoscaling(id, c) }
	step, err := s.classifier().readWrite(id, before, live, autoscaled)
	if err != nil {
		return nil, nil, err
	}
	if a.verdict.origin == byHand { // there is no deployed state that its changes would depart from
		return newVersion(live, nil), step, nil
	}
	// A new autoscaler's first scaling can arrive before the autoscaler does, and is dropped with the next status.
	return newVersion(live, slices.DeleteFunc(standingAfter(last.changes, step), autoscaled)), step, nil
}

// scaling is what one autoscaler may do.
type scaling struct {
	target object.ID
	bounds compare.Autoscaler
}

// isAutoscaling reports whether a change that has no owner is to a replica count that an autoscaler may have set.
func (s *Scanner) isAutoscaling(id object.ID, c change) bool {
	count, err := strconv.ParseInt(string(c.after), 10, 64)
	if err != nil || c.manager != "" || !c.path.Equals(replicasPath) {
		return false
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, w := range s.watches {
		for _, a := range w.autoscalers {
			if a.target == id && a.bounds.Min <= count && count <= a.bounds.Max {
				return true
			}
		}
	}
	return false
}

// announce tells the listener of a write that no finding stands for: a deployer's
// release, or a person's write to an object that was made by hand.
func (w *watch) announce(a *arrival) {
	action, cause, changes := report.Updated, report.Release, []change(nil)
	switch {
	case a.how == informer.Created && a.verdict.origin == deployed && !w.scanner.mayBeDeclaredSoon(a.live):
		action = report.Created
	case a.write == nil:
		return
	case a.verdict.origin == byHand:
		cause, changes = report.Edit, append(a.write.by(byPerson), a.write.by(byPersonOrDeployer)...)
	default:
		changes = a.write.by(byDeployer)
	}
	if action == report.Updated && len(changes) == 0 {
		return
	}

	s, id, live := w.scanner, a.id, a.live
	described := w.identify(id)
	described.Cause = cause
	for _, c := range changes {
		field := s.fieldOf(id, &c)
		field.Change, field.Cause = string(c.kind()), cause
		described.Fields = append(described.Fields, field)
	}
	notify := func(by Writer) {
		o := *described
		o.User, o.Impersonator, o.Fields = by.Name, by.Impersonator, slices.Clone(o.Fields)
		for i := range o.Fields {
			o.Fields[i].User, o.Fields[i].Impersonator = by.Name, by.Impersonator
		}
		told := report.Change{Live: live, Write: &report.Write{Object: &o, Action: action, ResourceVersion: live.ResourceVersion}}
		if f := w.findings[id]; f != nil {
			told.Before, told.After = f.published, f.published
		}
		s.options.Notify(told)
	}
	notify(w.writerOf(a, notify))
}

// mayBeDeclaredSoon reports whether a source may be about to declare a new object. The engine then tells of its release.
func (s *Scanner) mayBeDeclaredSoon(live *object.Live) bool {
	c, meta := s.classifier(), live.Metadata()
	return s.options.HasSources && c.bearsToolsMark(meta) ||
		slices.Contains(s.options.Followed, c.comparator.Tools().DeployedBy(knowntools.MetadataOf(meta)))
}

func (c *change) kind() compare.Change {
	switch {
	case c.before == nil:
		return compare.Added
	case c.after == nil:
		return compare.Removed
	}
	return compare.Modified
}

// fieldOf describes a change, with its credentials hidden.
func (s *Scanner) fieldOf(id object.ID, c *change) report.Field {
	field := report.Field{Path: c.path.String(), Change: changeEdited, Manager: c.manager, Time: c.time, FirstSeen: c.seen}
	field.Desired, field.Live, field.Masked = s.options.Engine.Secrets().MaskChange(id, c.path, c.before, c.after)
	return field
}
