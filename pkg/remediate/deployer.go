package remediate

import (
	"cmp"
	"slices"

	"github.com/driftd/driftd/internal/detect/attribution"
	"github.com/driftd/driftd/internal/fields"
	"github.com/driftd/driftd/pkg/compare"
	"github.com/driftd/driftd/pkg/object"
)

// share is how many of the declared fields an entry owns.
type share struct {
	object.Manager
	fields int
	class  compare.Class
	// overrides is set if it owns a value that is let differ from the manifest, as an operator does.
	overrides bool
}

// deployer picks the entry that will ship the object's next release, or returns
// nil: the deployer that owns the most declared fields, now or formerly. Of
// equals an applier comes first, since only appliers meet conflicts.
//
// An applier that sends only a few fields of its own would, with its next apply,
// delete whatever it had been given. So an applier is never picked if its share
// is small beside another writer's.
//
// An edit can take so much of a small object that an unlisted deployer is no longer
// known by its work. So each version is classed by itself, and an applier that is
// the only owner of what is not drifted counts too.
func (t Target) deployer() (*object.Manager, error) {
	declared, err := compare.Declared(t.Input)
	if err != nil {
		return nil, err
	}
	// The owners of drifted fields say nothing about who deploys.
	drifted := compare.PathsOf(t.Result.Findings)
	var shares []share
	for _, live := range []*object.Live{t.Input.Live, t.Former} {
		all, err := ownersOf(live)
		if err != nil {
			return nil, err
		}
		if len(all) == 0 {
			continue
		}
		version := t.Input
		version.Live = live
		classes := t.Comparator.ClassesOf(version)
		if t.Result.Partial {
			// The manifest is a patch, and the largest entry is that of the object's own deployer.
			bySize := func(a, b fields.Entry) int { return cmp.Compare(a.Paths.Size(), b.Paths.Size()) }
			main := slices.MaxFunc(all, bySize)
			all = slices.DeleteFunc(all, func(o fields.Entry) bool { return o.Name == main.Name })
		}
		for _, o := range all {
			if o.Name != RepairManager {
				shares = append(shares, share{
					Manager: o.Manager, class: classes.Of(o.Manager),
					fields: fields.CountPresent(declared, o.Paths.Leaves().RecursiveDifference(drifted)),
					overrides: slices.ContainsFunc(t.Result.Tolerated, func(d compare.Tolerated) bool {
						return fields.Touches(o.Paths, d.Path)
					}),
				})
			}
		}
	}
	largest := 0
	for _, s := range shares {
		largest = max(largest, s.fields)
	}
	for i, s := range shares {
		isRival := func(other share) bool { return other.fields > 0 && other.Name != s.Name }
		if s.class == compare.Unlisted && s.IsApply() &&
			s.fields > 0 && !s.overrides && !slices.ContainsFunc(shares, isRival) {
			shares[i].class = compare.Deployer
		}
	}
	shares = slices.DeleteFunc(shares, func(s share) bool {
		return s.Subresource != "" || s.class != compare.Deployer || s.IsApply() && 2*s.fields < largest
	})
	if len(shares) == 0 && t.Applier != "" {
		return new(t.applyEntry(t.Applier)), nil
	}
	if len(shares) == 0 {
		return nil, nil
	}
	best := slices.MaxFunc(shares, func(a, b share) int {
		// "Apply" sorts before "Update".
		return cmp.Or(cmp.Compare(a.fields, b.fields), cmp.Compare(b.Operation, a.Operation),
			cmp.Compare(a.Unix, b.Unix))
	})
	return &best.Manager, nil
}

// Unfinished reports whether a repair was cut short before it gave the deployer its fields back.
func (t Target) Unfinished() bool {
	if !t.Input.Live.HasManager(RepairManager) {
		return false
	}
	// An addition that a repair has taken over is about to be removed, perhaps by another process.
	// It is not the deployer's.
	if slices.ContainsFunc(t.Result.Findings, attribution.IsBeingRemoved) {
		return false
	}
	newOwner, err := t.deployer()
	return newOwner != nil || err != nil // the attempt reports the error
}
