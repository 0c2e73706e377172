package attribution

import (
	"slices"
	"sync"
	"time"

	"github.com/driftd/driftd/internal/fields"
	"github.com/driftd/driftd/pkg/compare"
	"github.com/driftd/driftd/pkg/object"
)

// Observation is one comparison of an object.
type Observation struct {
	Comparator *compare.Comparator
	Input      compare.Input
	Result     compare.Result
	History    *History
	// Exact is set if the manifest is the deployer's own record of the latest
	// release, so that no release can be ahead of it.
	Exact bool
	Time  time.Time
}

// Edits is what the successive versions of one object show of its findings: which
// came in one write, and which are protected, since undoing them might undo more
// than a person's edit. It is nil before the first comparison, and is never modified.
type Edits struct {
	id     object.ID
	live   *object.Live
	result compare.Result
	// edits has one element for each of the result's findings.
	edits []edit
	// writes counts the writes that have brought a finding.
	writes int
	// releasedAt is when a deployer was last seen to change the object.
	releasedAt time.Time
	// releaseAhead is set if the latest release was seen to bring a finding, so the manifests may not have that release yet.
	releaseAhead bool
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
	// protection is sticky: it lasts for as long as the path is drifted, whoever changes it next.
	protection protection
}

// Next returns the state after one more comparison. It must be given every version that the watch brings.
func (e *Edits) Next(o Observation) *Edits {
	next := &Edits{id: o.Input.ID, live: o.Input.Live, result: o.Result}
	if next.live == nil {
		return next
	}
	s := newTransition(e, o)
	next.writes, next.releasedAt = s.before.writes+1, s.releasedAt()
	if len(o.Result.Findings) == 0 && !slices.ContainsFunc(next.live.Managers, isProtectEntry) {
		next.stored = noProtection
		return next
	}

	s.read()
	next.stored = s.stored
	next.edits = make([]edit, len(o.Result.Findings))
	joined := writeGroups{}
	for i := range next.edits {
		next.edits[i] = s.carry(i, next.writes, joined)
	}
	s.joinReplaced(next, joined)
	s.ofManifest, next.releaseAhead = s.provesManifestReleased(next.edits), s.releaseAhead()
	unseen := map[int]bool{}
	for i := range next.edits {
		ed := &next.edits[i]
		ed.write, ed.protection = joined.find(ed.write), s.protect(i, *ed)
		unseen[ed.write] = unseen[ed.write] || ed.unseen
	}
	for i := range next.edits {
		next.edits[i].unseen = unseen[next.edits[i].write]
	}
	return next
}

// carry returns a finding's edit, as far as it follows from the findings before it.
func (s *transition) carry(i, write int, joined writeGroups) edit {
	f := s.Result.Findings[i]
	ed := edit{write: write, unseen: s.author(i) == Unseen && !s.isBegun(f)}
	ed.byPerson = f.Class == compare.Person && !s.isCreator(f.Manager)
	for j, old := range s.earlier.overlapping(f.Path) {
		was := s.before.edits[j]
		s.continued[j] = true
		if len(old.Path) == len(f.Path) && sameLive(old, f) {
			was.byPerson = was.byPerson || ed.byPerson
			return was
		}
		joined.join(write, was.write)
		ed.unseen = ed.unseen || was.unseen
		if was.protection.kind != "" {
			ed.protection = inherited(was.protection.kind)
			ed.byPerson = ed.byPerson || s.changed && !s.trace.Deployer
		}
	}
	s.fresh[i] = true
	return ed
}

// joinReplaced handles a write that ended one difference and brought another, as
// a rename does. Undoing only the new half would leave neither.
func (s *transition) joinReplaced(next *Edits, joined writeGroups) {
	if !s.changed || !slices.Contains(s.fresh, true) {
		return
	}
	replaced := s.replacedTolerated()
	for j, was := range s.before.edits {
		if s.continued[j] {
			continue
		}
		joined.join(next.writes, was.write)
		if was.protection.kind != "" {
			replaced = protection{was.protection.kind,
				"its write also replaced " + s.before.result.Findings[j].Path.String() + ", which the manifest would not bring back"}
		}
	}
	for i := range next.edits {
		if ed := &next.edits[i]; s.fresh[i] && ed.protection.kind == "" && replaced.kind != "" {
			ed.protection, ed.byPerson = replaced, ed.byPerson || !s.trace.Deployer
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
	if a, b = g.find(a), g.find(b); a != b {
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
		if kind == "" || !isStored && !ed.byPerson && (ed.unseen || kind != byRelease) {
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
