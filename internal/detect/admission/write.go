package admission

import (
	"time"

	"github.com/driftd/driftd/pkg/object"
)

// Write is an object before and after one watch event.
type Write struct {
	// APIVersion is the version that is watched. It is empty for a watch of
	// metadata, and Before then needs only its UID and ResourceVersion.
	APIVersion string
	// Before is nil for a creation, and After for a deletion.
	Before, After *object.Live
}

// watchedWrite is what is kept of a Write.
type watchedWrite struct {
	from version
	seen time.Time
	// deletion is set if the object is gone, or has begun to go.
	deletion bool
	// begins and completes mark the two ends of a deletion that waits for finalizers or a grace period.
	begins, completes bool

	apiVersion string
	result     digest
	// scaled is set if the write could have come through the scale subresource, with this count.
	scaled   bool
	replicas int64
}

// summarize reduces a write to what a request is matched by. It returns false if no review can be about it.
func summarize(w Write) (watchedWrite, bool) {
	s := watchedWrite{seen: time.Now(), apiVersion: w.APIVersion}
	switch {
	case w.Before == nil && w.After == nil:
		return s, false
	case w.After == nil:
		s.from = version{w.Before.UID, w.Before.ResourceVersion}
		s.deletion, s.completes = true, w.Before.Terminating
		return s, true
	case w.Before == nil || w.Before.UID != w.After.UID:
		s.from = version{uid: w.After.UID}
	case w.APIVersion != "" && w.Before.SameContent(w.After):
		return s, false
	default:
		s.from = version{w.Before.UID, w.Before.ResourceVersion}
		s.begins = w.After.Terminating && !w.Before.Terminating
		s.deletion = s.begins
	}
	is, err := object.Decode(w.After.Body)
	if err != nil {
		return s, false
	}
	s.result = digestOf(w.After, is)
	if w.APIVersion == "" {
		s.scaled = scaledLast(w.After)
	} else if s.from.resourceVersion != "" {
		s.replicas, s.scaled = onlyCountChanged(w.Before, is)
	}
	return s, true
}

// scaledLast reports whether no entry of managedFields is newer than one of the scale subresource, status aside.
func scaledLast(live *object.Live) bool {
	var hasScale bool
	var scaled, other int64
	for _, m := range live.Managers {
		if m.Subresource == "scale" {
			hasScale, scaled = true, max(scaled, m.Unix)
		} else if m.Subresource != "status" {
			other = max(other, m.Unix)
		}
	}
	// The server may give an entry for scale no time.
	return hasScale && (scaled == 0 || scaled >= other)
}

// onlyCountChanged returns the new value if a write changed one whole number and
// nothing else. A custom resource may keep its count of replicas at any path.
func onlyCountChanged(before *object.Live, is map[string]any) (count int64, ok bool) {
	was, err := object.Decode(before.Body)
	if err != nil {
		return 0, false
	}
	leaves := 0
	diff(0, was, is, func(_ uint64, value any) {
		switch value.(type) {
		case map[string]any, []any:
		default:
			leaves++
			count, ok = value.(int64)
			ok = ok || value == nil
		}
	})
	return count, ok && leaves == 1
}

// fits reports whether a request on the same version asked for this change.
func (w *watchedWrite) fits(r *request) bool {
	switch {
	case w.deletion || r.operation == remove:
		return w.deletion && r.operation == remove
	case r.operation == scale:
		return w.scaled && (w.apiVersion == "" || w.replicas == r.replicas)
	case w.apiVersion == r.apiVersion:
		return w.result == r.result
	}
	return w.result.metadata == r.result.metadata
}
