package rules

import (
	"bytes"
	"reflect"
	"slices"
	"sync"
	"time"

	"sigs.k8s.io/structured-merge-diff/v4/fieldpath"

	"github.com/driftd/driftd/internal/detect/attribution"
	"github.com/driftd/driftd/internal/fields"
	"github.com/driftd/driftd/internal/knowntools"
	"github.com/driftd/driftd/pkg/compare"
	"github.com/driftd/driftd/pkg/object"
)

// transition is the way from one comparison of an object to the next.
type transition struct {
	Subject
	now time.Time
	// before is empty if the object is new, or was never compared.
	before *Edits
	// created is set if the object was absent, or was another of the same name.
	created bool
	// changed is set if someone has written to the object since before.
	changed bool

	// The rest is set by read.
	classes   compare.Classes
	deployers []object.Manager
	trace     compare.Trace
	// owners is this version's managed fields, and formerOwners those of before.
	owners, formerOwners fields.Managed
	unreadable           error
	stored               fields.Protection
	// storedIsNew is set if stored has yet to be taken in: at the start, or after another replica wrote it.
	storedIsNew bool
	// fresh says which findings are new or have a new value, and continued which earlier ones live on in any.
	fresh, continued []bool
	creator          string
	lostTracking     knowntools.Metadata
	// createdAt decodes the object only once, however many findings ask.
	createdAt func() time.Time
	// newerRelease asks unseenRelease only once.
	newerRelease func() string
}

func newTransition(before *Edits, s Subject, now time.Time) *transition {
	t := &transition{Subject: s, now: now, before: before}
	if before == nil || before.live == nil || before.live.UID != s.Input.Live.UID {
		t.before, t.created = &Edits{}, before != nil
	} else {
		t.changed = !before.live.SameContent(s.Input.Live)
	}
	return t
}

// read parses and classes the managedFields of both versions. An object in sync is spared that work.
func (t *transition) read() {
	live := t.Input.Live
	t.classes = t.Comparator.ClassesOf(t.Input)
	t.deployers = slices.DeleteFunc(slices.Clone(live.Managers), func(m object.Manager) bool {
		return t.class(m) != compare.Deployer
	})
	t.fresh, t.continued = make([]bool, len(t.Result.Findings)), make([]bool, len(t.before.edits))
	t.createdAt = sync.OnceValue(func() time.Time { return live.Metadata().CreationTimestamp.Time })
	t.newerRelease = sync.OnceValue(t.unseenRelease)
	t.owners, t.unreadable = fields.ParseManaged(live)
	if t.unreadable != nil {
		return
	}
	if stored, readable := t.owners.Protection(); readable {
		t.stored, t.storedIsNew = stored, t.before.live == nil || !stored.Equal(t.before.stored)
	}
	t.creator = t.findCreator()
	if !t.changed {
		return
	}
	t.formerOwners, t.unreadable = fields.ParseManaged(t.before.live)
	// The last step of a repair gives the deployer's entry fields, and is no release.
	if !bytes.Equal(t.before.live.Body, live.Body) || !t.before.live.HasManager(knowntools.RepairManager) {
		t.trace = t.Comparator.Trace(t.Input, t.before.live)
	}
	t.lostTracking = t.findLostTracking()
}

func isRepairEntry(m object.Manager) bool { return m.Name == knowntools.RepairManager }

func (t *transition) author(i int) attribution.Author {
	if t.History == nil {
		return attribution.Unseen
	}
	return t.History.Entries[i].Author
}

// class returns the class of an entry. The entries that driftd's daemon writes count as Nobody.
func (t *transition) class(m object.Manager) compare.Class {
	if isRepairEntry(m) || isProtectEntry(m) {
		return compare.Nobody
	}
	return t.classes.Of(m)
}

// moved reports whether an entry has gained a field or a newer time.
func (t *transition) moved(m object.Manager) bool {
	return t.changed && !slices.ContainsFunc(t.before.live.Managers, func(was object.Manager) bool {
		return was.SameEntry(m) && was.Unix >= m.Unix && len(was.Fields.Value()) >= len(m.Fields.Value())
	})
}

// writer names a manager of this class that had a hand in the transition, or returns "".
func (t *transition) writer(class compare.Class) string {
	for _, m := range t.Input.Live.Managers {
		if t.moved(m) && t.class(m) == class {
			return m.Name
		}
	}
	return ""
}

// releasedAt returns when an applier last changed the object after creating it,
// if that was seen or has only just happened.
func (t *transition) releasedAt() time.Time {
	for _, m := range t.Input.Live.Managers {
		isOlder := func(was object.Manager) bool { return was.SameEntry(m) && was.Unix < m.Unix }
		if !m.IsApply() || m.Subresource != "" || isRepairEntry(m) || isProtectEntry(m) {
			continue
		}
		if t.changed && slices.ContainsFunc(t.before.live.Managers, isOlder) {
			return t.now
		}
		isRecent := t.before.live == nil && t.now.Sub(m.Time()) < timeResolution
		if isRecent && m.Time().After(t.Input.Live.Metadata().CreationTimestamp.Time) {
			return m.Time()
		}
	}
	return t.before.releasedAt
}

// isBegun reports whether a repair that was cut short had set out to undo a finding, and no release has come since.
func (t *transition) isBegun(f compare.Finding) bool {
	i := slices.IndexFunc(t.Input.Live.Managers, isRepairEntry)
	isAdded := f.Change == compare.Added
	if i < 0 || !t.owners.RepairBegun(f.Path, isAdded) {
		return false
	}
	isLater := func(m object.Manager) bool { return m.Unix > t.Input.Live.Managers[i].Unix }
	return isAdded || !slices.ContainsFunc(t.deployers, isLater)
}

// findCreator names the person's tool that made the object, as from a backup, if
// it is known by owning most of an object that has no deployer.
func (t *transition) findCreator() string {
	if len(t.deployers) > 0 {
		return ""
	}
	declared, err := compare.Declared(t.Input)
	if err != nil {
		return ""
	}
	total, most, creator := 0, 0, ""
	for _, entry := range t.owners {
		m, paths := entry.Manager, entry.Paths
		owned := fields.CountPresent(declared, paths)
		// Whoever makes a top-level map owns the map itself, which an edit inside it does not.
		madeMap := slices.ContainsFunc([]string{"data", "spec"}, func(name string) bool {
			return paths.Has(fieldpath.MakePathOrDie(name))
		})
		total += owned
		if owned > most && (madeMap || owned > 3) && t.class(m) == compare.Person {
			most, creator = owned, m.Name
		}
	}
	if 2*most <= total {
		return ""
	}
	return creator
}

// isCreator reports whether a manager's fields came with the object, and are no edit of it.
func (t *transition) isCreator(manager string) bool {
	// A creator that is seen to write again is editing.
	return manager == "kubectl-create" || manager != "" && manager == t.creator && !t.changed
}

// replacedTolerated returns a protection if the write changed or removed a value
// that another writer had put there, and that the manifest lacks.
func (t *transition) replacedTolerated() protection {
	if len(t.before.result.Tolerated) == 0 {
		return protection{}
	}
	still, drifted := fieldpath.NewSet(), compare.PathsOf(t.Result.Findings)
	for _, d := range t.Result.Tolerated {
		still.Insert(d.Path)
	}
	was, _ := object.Decode(t.before.live.Body) // both have been compared
	is, _ := object.Decode(t.Input.Live.Body)
	wasAt, isAt := fields.NewFinder(was).Lookup, fields.NewFinder(is).Lookup
	for _, d := range t.before.result.Tolerated {
		isStillTolerated := still.Has(d.Path) || d.Rule != "" && !drifted.Has(d.Path)
		// A repair puts an autoscaler's count back.
		if d.Change == compare.Removed || d.Accepted || isStillTolerated || d.Path.Equals(ReplicasPath) {
			continue
		}
		old, _ := wasAt(d.Path)
		if now, _ := isAt(d.Path); !reflect.DeepEqual(old, now) {
			return protection{byOtherWriter, "its write replaced another writer's value at " + d.Path.String() +
				", which the manifest would not bring back"}
		}
	}
	return protection{}
}

func (t *transition) hasPersonsTrace() bool {
	for i, f := range t.Result.Findings {
		if t.fresh[i] && f.Class == compare.Person {
			return true
		}
	}
	return t.writer(compare.Person) != ""
}

// keepsLastApplied reports whether each of a manager's releases rewrites the last-applied annotation.
func keepsLastApplied(owners fields.Managed, m object.Manager) bool {
	return slices.ContainsFunc(owners.Owners(fields.LastApplied), m.SameEntry)
}
