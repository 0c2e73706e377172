package rules

import (
	"cmp"
	"slices"
	"sync"
	"time"

	"github.com/driftd/driftd/internal/detect/attribution"
	"github.com/driftd/driftd/internal/fields"
	"github.com/driftd/driftd/internal/knowntools"
	"github.com/driftd/driftd/pkg/compare"
	"github.com/driftd/driftd/pkg/object"
)

// Edits is what the successive versions of one object show of its findings: which
// came in one write, and which are protected, since undoing them might undo more
// than a person's edit. It is nil before the first comparison, and is never modified.
type Edits struct {
	id     object.ID
	live   *object.Live
	result compare.Result
	basis  basis
	// edits has one element for each of the result's findings.
	edits []edit
	// writes counts the writes that have brought a finding.
	writes int
	// releasedAt is when a deployer was last seen to change the object.
	releasedAt time.Time
	// stored is the protection that is kept on this version. It is nil if that cannot be read.
	stored fields.Protection
	// references has one element for each finding, once referencesIn has been called.
	references     [][]reference
	readReferences sync.Once
}

// edit is what is known of one finding.
type edit struct {
	// write is the same for findings that must be undone together.
	write int
	// unseen is set if some part of its write arrived while driftd was not looking.
	unseen bool
	// byPerson is set once a person has written the field, and so erased the server's record of who did before.
	byPerson bool
	// newerRelease is what unseenRelease said when the finding was first seen.
	newerRelease string
	// protection is sticky: it lasts for as long as the path is drifted, whoever changes it next.
	protection protection
	// lostTracking has the deployers' labels and annotations that its write removed.
	lostTracking knowntools.Metadata
}

// Next returns the state after one more comparison. It must be given every version that the watch brings.
func (e *Edits) Next(s Subject, now time.Time) *Edits {
	next := &Edits{id: s.Input.ID, live: s.Input.Live, result: s.Result, basis: s.basis()}
	if next.live == nil {
		return next
	}
	t := newTransition(e, s, now)
	next.writes, next.releasedAt = t.before.writes+1, t.releasedAt()
	if len(s.Result.Findings) == 0 && !next.live.HasManager(fields.ProtectManager) {
		next.stored = noProtection
		return next
	}

	t.read()
	next.stored = t.stored
	next.edits = make([]edit, len(s.Result.Findings))
	writes, joined := t.numberWrites(next.writes), writeGroups{}
	for i := range next.edits {
		next.edits[i] = t.carry(i, writes[i], joined)
	}
	t.joinReplaced(next, joined)
	unseen := map[int]bool{}
	for i, f := range s.Result.Findings {
		ed := &next.edits[i]
		ed.write, ed.protection = joined.find(ed.write), t.protect(candidate{f, t.author(i), t.fresh[i], ed.protection})
		unseen[ed.write] = unseen[ed.write] || ed.unseen
		next.writes = max(next.writes, writes[i])
	}
	for i := range next.edits {
		next.edits[i].unseen = unseen[next.edits[i].write]
	}
	return next
}

// numberWrites returns the write that each finding came in if it is new, counting from first. What came between two
// versions is one write. What was there at the start is split by its owners, as far as those tell writes apart.
func (t *transition) numberWrites(first int) []int {
	standsAlone := func(f compare.Finding) bool { return f.Path.Equals(ReplicasPath) || f.Path.Equals(claimSize) }
	// A removal has no owner, so it may have come in any person's write.
	hasRemoval := slices.ContainsFunc(t.Result.Findings, func(f compare.Finding) bool {
		return f.Class == compare.Nobody && !standsAlone(f)
	})
	writes, byOwner := make([]int, len(t.Result.Findings)), map[string]int{"": first}
	for i, f := range t.Result.Findings {
		owner := f.Manager
		if t.before.live != nil || t.author(i) != attribution.Unseen || t.isBegun(f) {
			owner = ""
		} else if standsAlone(f) {
			owner = f.Path.String()
		} else if hasRemoval && f.Class == compare.Person {
			owner = ""
		}
		if _, ok := byOwner[owner]; !ok {
			byOwner[owner] = first + len(byOwner)
		}
		writes[i] = byOwner[owner]
	}
	return writes
}

// carry returns a finding's edit, as far as it follows from the findings before it.
func (t *transition) carry(i, write int, joined writeGroups) edit {
	f := t.Result.Findings[i]
	ed := edit{write: write, unseen: t.author(i) == attribution.Unseen && !t.isBegun(f), lostTracking: t.lostTracking}
	ed.byPerson = f.Class == compare.Person && !t.isCreator(f.Manager)
	if ed.unseen {
		ed.newerRelease = t.newerRelease()
	}
	for j, old := range compare.Overlapping(t.before.result.Findings, f.Path) {
		was := t.before.edits[j]
		t.continued[j] = true
		if old.SameLive(f) {
			was.byPerson = was.byPerson || ed.byPerson
			return was
		}
		joined.join(write, was.write)
		ed.unseen = ed.unseen || was.unseen
		ed.newerRelease = cmp.Or(ed.newerRelease, was.newerRelease)
		ed.lostTracking = merged(ed.lostTracking, was.lostTracking)
		if was.protection.kind != "" {
			ed.protection = protectedBy(was.protection.kind)
			ed.byPerson = ed.byPerson || t.changed && !t.trace.Deployer
		}
	}
	t.fresh[i] = true
	return ed
}

// joinReplaced handles a write that ended one difference and brought another, as
// a rename does. Undoing only the new half would leave neither.
func (t *transition) joinReplaced(next *Edits, joined writeGroups) {
	if !t.changed || !slices.Contains(t.fresh, true) {
		return
	}
	replaced := t.replacedTolerated()
	for j, was := range t.before.edits {
		if t.continued[j] {
			continue
		}
		joined.join(next.writes, was.write)
		if was.protection.kind != "" {
			path := t.before.result.Findings[j].Path.String()
			replaced = protection{was.protection.kind,
				"its write also replaced " + path + ", which the manifest would not bring back"}
		}
	}
	for i := range next.edits {
		ed := &next.edits[i]
		if t.fresh[i] && ed.protection.kind == "" && replaced.kind != "" {
			ed.protection, ed.byPerson = replaced, ed.byPerson || !t.trace.Deployer
		}
	}
}

// writeGroups joins writes that overlap, and so can be undone only together. It maps a write to one that it has joined.
type writeGroups map[int]int

func (g writeGroups) find(write int) int {
	for parent, ok := g[write]; ok; parent, ok = g[write] {
		write = parent
	}
	return write
}

func (g writeGroups) join(a, b int) {
	a, b = g.find(a), g.find(b)
	if a != b {
		g[b] = a
	}
}

// ToStore returns the protection to keep on the object, if that differs from what
// is there: all that a restart could not work out again. It is urgent if a person's
// edit depends on it, and otherwise can wait to see whether the manifest catches up.
func (e *Edits) ToStore() (p fields.Protection, differs, urgent bool) {
	if e == nil || e.live == nil || e.stored == nil {
		return nil, false, false
	}
	for i, ed := range e.edits {
		kind, path := ed.protection.kind, e.result.Findings[i].Path
		isStored := e.stored.Reason(path) != ""
		isRelease := kind == byRelease || kind == byRollback || kind == byManifest && e.basis == fromRecord
		wasSeen := isRelease && !ed.unseen
		isNeeded := kind != "" && (e.basis != fromRecord || outlastsRecord(kind, e.result.Findings[i]))
		if !isNeeded || !isStored && !ed.byPerson && !wasSeen {
			continue
		}
		if p == nil {
			p = fields.Protection{}
		}
		p.Add(kind, path)
		urgent = urgent || ed.byPerson && !isStored
	}
	// On an object with no managed fields, an entry would turn their tracking on.
	hasOthers := slices.ContainsFunc(e.live.Managers, func(m object.Manager) bool { return !isProtectEntry(m) })
	return p, hasOthers && len(p)+len(e.stored) > 0 && !p.Equal(e.stored), urgent
}

// noProtection is shared by the many objects that have none.
var noProtection = fields.Protection{}

func isProtectEntry(m object.Manager) bool { return m.Name == fields.ProtectManager }
