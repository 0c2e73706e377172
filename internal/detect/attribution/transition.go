package attribution

import (
	"bytes"
	"reflect"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/structured-merge-diff/v4/fieldpath"

	"github.com/driftd/driftd/internal/fields"
	"github.com/driftd/driftd/internal/knowntools"
	"github.com/driftd/driftd/pkg/compare"
	"github.com/driftd/driftd/pkg/object"
)

// transition is the way from one comparison of an object to the next.
type transition struct {
	Observation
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
	earlier     pathIndex
	// fresh says which findings are new or have a new value, and continued which earlier ones live on in any.
	fresh, continued []bool
	creator          string
	// ofManifest is set, once the edits are carried over, if the latest release has just proved to be of this manifest.
	ofManifest bool
}

func newTransition(before *Edits, o Observation) *transition {
	s := &transition{Observation: o, before: before}
	if before == nil || before.live == nil || before.live.UID != o.Input.Live.UID {
		s.before, s.created = &Edits{}, before != nil
	} else {
		s.changed = !before.live.SameContent(o.Input.Live)
	}
	return s
}

// read does the work that an object in sync is spared.
func (s *transition) read() {
	live := s.Input.Live
	s.classes = s.Comparator.ClassesOf(s.Input)
	s.deployers = s.findDeployers()
	s.earlier = newPathIndex(s.before.result.Findings)
	s.fresh, s.continued = make([]bool, len(s.Result.Findings)), make([]bool, len(s.before.edits))
	if s.owners, s.unreadable = fields.ParseManaged(live); s.unreadable != nil {
		return
	}
	if stored, readable := s.owners.Protection(); readable {
		s.stored, s.storedIsNew = stored, s.before.live == nil || !stored.Equal(s.before.stored)
	}
	s.creator = s.findCreator()
	if !s.changed {
		return
	}
	s.formerOwners, s.unreadable = fields.ParseManaged(s.before.live)
	// The last step of a repair gives the deployer's entry fields, and is no release.
	if !bytes.Equal(s.before.live.Body, live.Body) || !slices.ContainsFunc(s.before.live.Managers, isRepairEntry) {
		s.trace = s.Comparator.Trace(s.Input, s.before.live)
	}
}

func isRepairEntry(m object.Manager) bool { return m.Name == knowntools.RepairManager }

func isApplier(m object.Manager) bool {
	return m.Operation == string(metav1.ManagedFieldsOperationApply)
}

func (s *transition) author(i int) Author {
	if s.History == nil {
		return Unseen
	}
	return s.History.Entries[i].Author
}

// class is that of an entry, but Nobody for those of driftd's daemon.
func (s *transition) class(m object.Manager) compare.Class {
	if isRepairEntry(m) || isProtectEntry(m) {
		return compare.Nobody
	}
	return s.classes.Of(m)
}

func (s *transition) findDeployers() []object.Manager {
	return slices.DeleteFunc(slices.Clone(s.Input.Live.Managers), func(m object.Manager) bool { return s.class(m) != compare.Deployer })
}

// moved reports whether an entry has gained a field or a newer time.
func (s *transition) moved(m object.Manager) bool {
	return s.changed && !slices.ContainsFunc(s.before.live.Managers, func(was object.Manager) bool {
		return was.SameEntry(m) && was.Unix >= m.Unix && len(was.Fields.Value()) >= len(m.Fields.Value())
	})
}

// writer names a manager of this class that had a hand in the transition, or returns "".
func (s *transition) writer(class compare.Class) string {
	for _, m := range s.Input.Live.Managers {
		if s.moved(m) && s.class(m) == class {
			return m.Name
		}
	}
	return ""
}

// releasedAt returns when an applier last changed the object after creating it, if that was seen or has only just happened.
func (s *transition) releasedAt() time.Time {
	for _, m := range s.Input.Live.Managers {
		isOlder := func(was object.Manager) bool { return was.SameEntry(m) && was.Unix < m.Unix }
		switch {
		case !isApplier(m) || m.Subresource != "" || isRepairEntry(m) || isProtectEntry(m):
		case s.changed && slices.ContainsFunc(s.before.live.Managers, isOlder):
			return s.Time
		case s.before.live == nil && s.Time.Sub(m.Time()) < timeResolution && m.Time().After(s.Input.Live.Metadata().CreationTimestamp.Time):
			return m.Time()
		}
	}
	return s.before.releasedAt
}

// isBegun reports whether a repair that was cut short had set out to undo a finding, and no release has come since.
func (s *transition) isBegun(f compare.Finding) bool {
	i := slices.IndexFunc(s.Input.Live.Managers, isRepairEntry)
	return i >= 0 && s.owners.RepairBegun(f.Path, f.Change == compare.Added) && (f.Change == compare.Added ||
		!slices.ContainsFunc(s.deployers, func(m object.Manager) bool { return m.Unix > s.Input.Live.Managers[i].Unix }))
}

// findCreator names the person's tool that made the object, as from a backup, if
// it is known by owning most of an object that has no deployer.
func (s *transition) findCreator() string {
	if len(s.deployers) > 0 {
		return ""
	}
	declared, err := compare.Declared(s.Input)
	if err != nil {
		return ""
	}
	declaredAt := fields.NewFinder(declared).Lookup
	total, most, creator := 0, 0, ""
	for _, entry := range s.owners {
		m, paths := entry.Manager, entry.Paths
		owned := 0
		paths.Iterate(func(path fieldpath.Path) {
			if _, ok := declaredAt(path); ok {
				owned++
			}
		})
		// Whoever makes a top-level map owns the map itself, which an edit inside it does not.
		madeMap := slices.ContainsFunc([]string{"data", "spec"}, func(name string) bool { return paths.Has(fieldpath.MakePathOrDie(name)) })
		if total += owned; owned > most && (madeMap || owned > 3) && s.class(m) == compare.Person {
			most, creator = owned, m.Name
		}
	}
	if 2*most <= total {
		return ""
	}
	return creator
}

// isCreator reports whether a manager's fields came with the object, and are no edit of it.
func (s *transition) isCreator(manager string) bool {
	// A creator that is seen to write again is editing.
	return manager == "kubectl-create" || manager != "" && manager == s.creator && !s.changed
}

var replicasPath = fieldpath.MakePathOrDie("spec", "replicas")

// replacedTolerated returns a protection if the write changed or removed a value
// that another writer had put there, and that the manifest lacks.
func (s *transition) replacedTolerated() protection {
	if len(s.before.result.Tolerated) == 0 {
		return protection{}
	}
	still, drifted := fieldpath.NewSet(), fieldpath.NewSet()
	for _, t := range s.Result.Tolerated {
		still.Insert(t.Path)
	}
	for _, f := range s.Result.Findings {
		drifted.Insert(f.Path)
	}
	was, _ := object.Decode(s.before.live.Body) // both have been compared
	is, _ := object.Decode(s.Input.Live.Body)
	wasAt, isAt := fields.NewFinder(was).Lookup, fields.NewFinder(is).Lookup
	for _, t := range s.before.result.Tolerated {
		switch {
		case t.Change == compare.Removed, t.Accepted, still.Has(t.Path), t.Rule != "" && !drifted.Has(t.Path):
		case t.Path.Equals(replicasPath): // a repair puts an autoscaler's count back
		default:
			old, _ := wasAt(t.Path)
			if now, _ := isAt(t.Path); !reflect.DeepEqual(old, now) {
				return protection{byOtherWriter,
					"its write replaced another writer's value at " + t.Path.String() + ", which the manifest would not bring back"}
			}
		}
	}
	return protection{}
}
