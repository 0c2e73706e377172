package files

import (
	"runtime"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/driftd/driftd/pkg/manifest"
)

// unit is what loads or fails as one: a file, a kustomization, or
// something that is not read. A scan keeps the pointer of an unchanged unit.
type unit struct {
	unitKey
	*manifest.Snapshot
	published bool

	path     string // of a file, with no links in it
	version  version
	excluded bool

	build *build // of a kustomization
}

// unitKey finds a unit again in the next scan.
type unitKey struct {
	kind unitKind
	name string // as in Source.File
	root bool   // it stands for the whole path
}

type unitKind int

const (
	fileUnit unitKind = iota
	kustomizationUnit
	skippedUnit
)

// covers reports whether the unit of that name is at or under k.
func (k unitKey) covers(name string) bool {
	return k.root || name == k.name || strings.HasPrefix(name, k.name+"/")
}

// fileJob is a file to bring up to date.
type fileJob struct {
	index      int // among the tree's units
	name, path string
	excluded   bool
	old        *unit // nil for a new file
}

// loadFiles runs the jobs on every core, and puts each result in its place in units.
func (r *root) loadFiles(units []*unit, jobs []fileJob) {
	var next atomic.Int64
	var workers sync.WaitGroup
	for range min(runtime.GOMAXPROCS(0), len(jobs)) {
		workers.Go(func() {
			p := manifest.Parser{Tools: r.tools}
			for i := next.Add(1) - 1; i < int64(len(jobs)); i = next.Add(1) - 1 {
				units[jobs[i].index] = jobs[i].run(&p, r.overlay)
			}
		})
	}
	workers.Wait()
}

func (j fileJob) run(p *manifest.Parser, overlay map[string][]byte) *unit {
	if j.old != nil && j.old.path == j.path && j.old.version.unchanged(j.path) {
		return j.old
	}
	data, v, err := readFile(j.path)
	if err == nil && j.old != nil && j.old.version.sum == v.sum {
		j.old.path, j.old.version = j.path, v
		return j.old
	}
	u := &unit{unitKey: unitKey{name: j.name}, path: j.path, version: v, excluded: j.excluded}
	if err != nil {
		u.Snapshot = manifest.Failure(err.In(j.name))
	} else {
		if replacement, ok := overlay[j.path]; ok {
			data = replacement
		}
		u.Snapshot = p.Parse(j.name, data)
		u.SetOrigin(&manifest.Origin{File: j.path})
	}
	if j.excluded {
		u.Snapshot = excluded(u.Snapshot, j.name)
	}
	if err != nil && j.old != nil && j.old.version == v && j.old.sameErrorsAndSkips(u) {
		return j.old
	}
	return u
}

func (u *unit) sameErrorsAndSkips(other *unit) bool {
	return (&manifest.Snapshot{Errors: u.Errors, Skipped: u.Skipped}).Equal(&manifest.Snapshot{Errors: other.Errors, Skipped: other.Skipped})
}
