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
	// claims is keyed by target. A key with only a namespace stands for all in it.
	claims           map[object.ID][]compare.Claim
	encryptedSecrets []string
}

func (r *related) claimsOn(id object.ID) []compare.Claim {
	if len(r.claims) == 0 {
		return nil
	}
	return slices.Concat(r.claims[id], r.claims[object.ID{Namespace: id.Namespace}])
}

// relatedIndex keeps related up to date. The planner updates it, and any goroutine may load it.
type relatedIndex struct {
	current atomic.Pointer[related]
	// byCandidate has the few manifests that claim anything.
	byCandidate map[candidate][]compare.Claim
}

func newRelatedIndex() *relatedIndex {
	x := &relatedIndex{byCandidate: map[candidate][]compare.Claim{}}
	x.current.Store(&related{})
	return x
}

// update reports whether anything has changed.
func (x *relatedIndex) update(snapshot *source.Snapshot, removed, added []candidate, claimsOf func(candidate) []compare.Claim) bool {
	for _, c := range removed {
		delete(x.byCandidate, c)
	}
	for _, c := range added {
		if claims := claimsOf(c); len(claims) > 0 {
			x.byCandidate[c] = claims
		}
	}

	next := &related{claims: map[object.ID][]compare.Claim{}}
	all := slices.Concat(slices.Collect(maps.Values(x.byCandidate))...)
	slices.SortFunc(all, func(a, b compare.Claim) int { return cmp.Or(a.By.Compare(b.By), cmp.Compare(a.Tool, b.Tool)) })
	for _, claim := range all {
		next.claims[claim.Target] = append(next.claims[claim.Target], claim)
	}
	for _, a := range snapshot.Applications {
		for _, skipped := range a.Manifests.Skipped {
			if skipped.IsEncryptedSecret() {
				next.encryptedSecrets = append(next.encryptedSecrets, skipped.Object.Name)
			}
		}
	}
	slices.Sort(next.encryptedSecrets)

	old := x.current.Swap(next)
	return !maps.EqualFunc(old.claims, next.claims, slices.Equal) || !slices.Equal(old.encryptedSecrets, next.encryptedSecrets)
}
