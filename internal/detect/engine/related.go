package engine

import (
	"cmp"
	"maps"
	"slices"
	"sync/atomic"

	"github.com/driftd/driftd/internal/source"
	"github.com/driftd/driftd/pkg/compare"
	"github.com/driftd/driftd/pkg/object"
)

// related is what the manifests say about objects other than themselves. It is replaced, never modified.
type related struct {
	// handovers is keyed by target. A key with only a namespace stands for all in it.
	handovers        map[object.ID][]compare.Handover
	encryptedSecrets []string
}

func (r *related) handoversOf(id object.ID) []compare.Handover {
	if len(r.handovers) == 0 {
		return nil
	}
	return slices.Concat(r.handovers[id], r.handovers[object.ID{Namespace: id.Namespace}])
}

// relatedIndex keeps related up to date. The planner updates it, and any goroutine may load it.
type relatedIndex struct {
	current atomic.Pointer[related]
	// byCandidate has the few manifests that hand anything over.
	byCandidate map[candidate][]compare.Handover
}

func newRelatedIndex() *relatedIndex {
	r := &relatedIndex{byCandidate: map[candidate][]compare.Handover{}}
	r.current.Store(&related{})
	return r
}

// update reports whether anything has changed.
func (r *relatedIndex) update(
	snapshot *source.Snapshot, removed, added []candidate, handoversBy func(candidate) []compare.Handover,
) bool {
	for _, c := range removed {
		delete(r.byCandidate, c)
	}
	for _, c := range added {
		if handovers := handoversBy(c); len(handovers) > 0 {
			r.byCandidate[c] = handovers
		}
	}

	next := &related{handovers: map[object.ID][]compare.Handover{}}
	all := slices.Concat(slices.Collect(maps.Values(r.byCandidate))...)
	slices.SortFunc(all, func(a, b compare.Handover) int {
		return cmp.Or(a.By.Compare(b.By), cmp.Compare(a.Tool, b.Tool))
	})
	for _, handover := range all {
		next.handovers[handover.Target] = append(next.handovers[handover.Target], handover)
	}
	for _, a := range snapshot.Applications {
		for _, skipped := range a.Manifests.Skipped {
			if skipped.IsEncryptedSecret() {
				next.encryptedSecrets = append(next.encryptedSecrets, skipped.Object.Name)
			}
		}
	}
	slices.Sort(next.encryptedSecrets)

	old := r.current.Swap(next)
	return !maps.EqualFunc(old.handovers, next.handovers, slices.Equal) ||
		!slices.Equal(old.encryptedSecrets, next.encryptedSecrets)
}
