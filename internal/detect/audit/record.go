package audit

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"sigs.k8s.io/structured-merge-diff/v4/fieldpath"

	"github.com/driftd/driftd/internal/detect/attribution"
	"github.com/driftd/driftd/internal/report"
	"github.com/driftd/driftd/pkg/object"
)

// record is what the log and the server say of one object.
type record struct {
	writes, collection *requests
	live               *object.Live
}

// name returns a copy of the object with the users that the log knows, or the object itself if there are none.
func (rec record) name(o *report.Object, users attribution.Users) *report.Object {
	named := *o
	var whole attribution.User
	switch {
	case o.User != "":
	case o.State == report.Missing:
		whole = rec.deleter().As(users.Deleting)
	case o.State == report.Undeclared && rec.live != nil:
		whole = soleUser(rec.creations()).As(users.Writing)
	}
	if whole.Name != "" {
		named.User, named.Impersonator, named.Cause = whole.Name, whole.Impersonator, causeWith(whole, o.Cause, o.State)
	}
	named.Fields = slices.Clone(o.Fields)
	anyNamed, recaused := whole.Name != "", false
	for i := range named.Fields {
		f := &named.Fields[i]
		if f.User != "" || rec.live == nil {
			continue
		}
		if user := rec.writer(f).As(users.Writing); user.Name != "" {
			f.User, f.Impersonator, f.Cause = user.Name, user.Impersonator, causeWith(user, f.Cause, o.State)
			anyNamed, recaused = true, recaused || f.Cause != o.Fields[i].Cause
		}
	}
	if !anyNamed {
		return o
	}
	if recaused {
		named.Cause = causeOfFields(&named)
	}
	return &named
}

// causeWith returns a finding's cause once its user is known. A finding of the scan gets no cause but release.
func causeWith(user attribution.User, cause report.Cause, state report.State) report.Cause {
	if state.FromScan() && user.Cause != report.Release {
		return cause
	}
	return cmp.Or(user.Cause, cause)
}

// causeOfFields returns an object's cause from those of its fields. One edit outweighs any release.
func causeOfFields(o *report.Object) report.Cause {
	for _, cause := range []report.Cause{report.Edit, "", report.Release} {
		if slices.ContainsFunc(o.Fields, func(f report.Field) bool { return f.Cause == cause }) {
			return cause
		}
	}
	return report.Unclear
}

// deleter returns who deleted the object, by the deletions since it was last made.
func (rec record) deleter() User {
	var deletions []*request
	for _, r := range rec.writes.all {
		switch r.operation {
		case create:
			deletions = nil
		case remove:
			deletions = append(deletions, r)
		case update:
			// An object that is written after a final deletion is still there, so that was a dry run.
			deletions = filter(deletions, func(d *request) bool { return !d.final || !d.end.Before(r.start) })
		}
	}
	if len(deletions) == 0 ||
		slices.ContainsFunc(rec.collection.all, func(r *request) bool { return r.end.After(deletions[0].start) }) {
		return User{}
	}
	return deleter(deletions)
}

// creations returns the requests that may have made the object that is there now.
func (rec record) creations() []*request {
	created := rec.live.Metadata().CreationTimestamp.Time
	return filter(rec.writes.all, func(r *request) bool { return r.operation == create && r.spans(created) })
}

// writer returns who gave a field its value. A manager's time is that of its last write to any
// field, so any of its requests up to then may be the one, and the log must go back to the object's creation.
func (rec record) writer(f *report.Field) User {
	created := rec.creations()
	whole := len(created) > 0 && rec.writes.dropped.Before(created[0].start)
	writes := filter(rec.writes.all, func(r *request) bool {
		return r.operation != remove && (len(created) == 0 || !r.start.Before(created[0].start))
	})
	entries := slices.DeleteFunc(slices.Clone(rec.live.Managers), func(m object.Manager) bool {
		return m.Name != f.Manager || m.Subresource == "status"
	})
	untimed := len(entries) == 0 || slices.ContainsFunc(entries, func(m object.Manager) bool { return m.Unix == 0 })
	switch {
	case untimed && !whole:
		return User{}
	case len(entries) == 0 && f.Path == ".spec.replicas" && f.Cause != report.Release: // some scalings leave no owner
		return soleUser(filter(writes, func(r *request) bool { return r.scale }))
	case len(entries) == 0:
		return User{}
	case untimed:
		return soleUser(filter(writes, func(r *request) bool { return r.mayBeOf(f.Manager) }))
	}

	written := slices.MaxFunc(entries, func(a, b object.Manager) int { return cmp.Compare(a.Unix, b.Unix) }).Time()
	latest := filter(writes, func(r *request) bool { return r.mayBeOf(f.Manager) && r.spans(written) })
	if len(latest) == 0 {
		return User{}
	}
	// The latest write took some field. If the manager has no other, and nobody has written since, it was this one.
	isLast := !slices.ContainsFunc(writes, func(r *request) bool {
		return !r.end.Before(latest[0].start) && !slices.Contains(latest, r)
	})
	if isLast && len(entries) == 1 && ownsOnly(entries[0], f.Path) {
		return soleUser(latest)
	}
	if !whole {
		return User{}
	}
	return soleUser(filter(writes, func(r *request) bool {
		return r.mayBeOf(f.Manager) && r.start.Before(written.Add(time.Second))
	}))
}

// ownsOnly reports whether an entry has one value, at the path, or one item of a list with what is in it.
func ownsOnly(entry object.Manager, path string) bool {
	var owned fieldpath.Set
	only := owned.FromJSON(strings.NewReader(entry.Fields.Value())) == nil && !owned.Empty()
	owned.Leaves().Iterate(func(leaf fieldpath.Path) {
		beneath, found := strings.CutPrefix(leaf.String(), path)
		only = only && found && (beneath == "" || strings.HasSuffix(path, "]") && beneath[0] == '.')
	})
	return only
}
