package fields

import (
	"maps"
	"slices"

	"sigs.k8s.io/structured-merge-diff/v4/fieldpath"

	"github.com/driftd/driftd/internal/knowntools"
)

// ProtectManager is the entry of managedFields in which an object's Protection
// is kept. It owns no real field: its paths are .driftd-protected.v1.REASON.PATH.
// Unlike an annotation, it changes no content, and outlives `kubectl replace` and `rollout undo`.
const ProtectManager = "driftd-protect"

const (
	protectedField    = "driftd-protected"
	protectionVersion = "v1"
	// maxProtectedPaths bounds the entry. Beyond it, whole top-level fields are protected.
	maxProtectedPaths = 200
)

// Protection lists the paths that a repair must leave for as long as they stay
// drifted, by reason. A reason is a word of the caller's.
type Protection map[string]*fieldpath.Set

// Add protects a path.
func (p Protection) Add(reason string, path fieldpath.Path) {
	if p[reason] == nil {
		p[reason] = fieldpath.NewSet()
	}
	p[reason].Insert(path)
}

// Reason returns why a path is protected, or one above or beneath it, or "".
func (p Protection) Reason(path fieldpath.Path) string {
	for _, reason := range slices.Sorted(maps.Keys(p)) {
		if Overlaps(p[reason], path) {
			return reason
		}
	}
	return ""
}

// Equal reports whether both would be stored alike.
func (p Protection) Equal(other Protection) bool { return p.Encode().Equals(other.Encode()) }

// Encode returns the paths of the entry that stores the Protection.
func (p Protection) Encode() *fieldpath.Set {
	stored := fieldpath.NewSet()
	for reason, paths := range p {
		prefix := fieldpath.MakePathOrDie(protectedField, protectionVersion, reason)
		tooMany := paths.Size() > maxProtectedPaths
		paths.Iterate(func(path fieldpath.Path) {
			if tooMany {
				path = path[:1]
			}
			stored.Insert(slices.Concat(prefix, path))
		})
	}
	return stored
}

// Protection returns what is stored on the object. It returns false if a later
// version of driftd stored it in another format: any path may be protected then.
func (m Managed) Protection() (p Protection, readable bool) {
	p, readable = Protection{}, true
	prefix := fieldpath.MakePathOrDie(protectedField, protectionVersion)
	for _, entry := range m {
		if entry.Name != ProtectManager {
			continue
		}
		entry.Paths.Iterate(func(path fieldpath.Path) {
			if n := len(prefix); len(path) > n+1 && path[:n].Equals(prefix) && path[n].FieldName != nil {
				p.Add(*path[n].FieldName, path[n+1:].Copy())
			} else {
				readable = false
			}
		})
	}
	return p, readable
}

// RestoringField exists in no object. Under it, a repair that takes more than one
// write lists the fields that it is about to restore: only the daemon that saw
// them change knows that this was by hand, and it may not live to finish.
// Listing the fields themselves would read as "written, and dropped by the server".
const RestoringField = "driftd-restoring"

// Restoring returns the mark by which a repair says that it is about to restore path.
func Restoring(path fieldpath.Path) fieldpath.Path {
	return fieldpath.MakePathOrDie(RestoringField, path.String())
}

// RepairBegun reports whether a repair that was cut short had set out to restore
// path or, if the field was added, to remove it.
func (m Managed) RepairBegun(path fieldpath.Path, added bool) bool {
	return slices.ContainsFunc(m, func(entry Entry) bool {
		return entry.Name == knowntools.RepairManager &&
			(added && Touches(entry.Paths, path) || entry.Paths.Has(Restoring(path)))
	})
}
