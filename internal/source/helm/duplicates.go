package helm

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	validate "k8s.io/apimachinery/pkg/api/validate/content"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/driftd/driftd/pkg/manifest"
	"github.com/driftd/driftd/pkg/object"
)

// declaration is one release's manifest of an object.
type declaration struct {
	release *release
	object  *manifest.Object
}

// duplicates has the objects that several releases declare.
type duplicates map[object.ID][]declaration

// sharedNames returns the objects of one kind and name in several releases, whatever their namespaces.
func sharedNames(releases []*release, objectsOf func(*release) []*manifest.Object) duplicates {
	all := duplicates{}
	for _, r := range releases {
		for _, o := range objectsOf(r) {
			key := o.IDIn("").WithoutNamespace()
			all[key] = append(all[key], declaration{r, o})
		}
	}
	return all.dropUnshared()
}

func (r *release) managed() []*manifest.Object { return r.manifests.Objects }

// byNamespace tells apart the objects of sharedNames that are in different namespaces.
func (d duplicates) byNamespace(clusterScoped func(schema.GroupKind) bool) duplicates {
	all := duplicates{}
	for key, declarations := range d {
		namespaced := !clusterScoped(key.GroupKind())
		for _, one := range declarations {
			if namespaced {
				key = one.object.IDIn(one.release.namespace)
			}
			if isValid(key) {
				all[key] = append(all[key], one)
			}
		}
	}
	return all.dropUnshared()
}

// isValid reports whether an object can have this name, and so whether it may be put in a request.
func isValid(key object.ID) bool {
	return len(validate.IsPathSegmentName(key.Name)) == 0 &&
		(key.Namespace == "" || len(validate.IsDNS1123Label(key.Namespace)) == 0)
}

func (d duplicates) dropUnshared() duplicates {
	maps.DeleteFunc(d, func(_ object.ID, declarations []declaration) bool {
		return declarations[0].release == declarations[len(declarations)-1].release
	})
	return d
}

// The reasons to believe a release's record about an object. Each outweighs all that are less.
const (
	recordedAtHome = 1 << iota // namedByObject, and the record is in the release's own namespace
	namedByObject              // the live object's annotations name the release
	besideObject               // the record is in the object's namespace
	secure                     // the record is a Secret there, or --helm-trust names its namespace
)

// rank adds up those reasons. Owner is the release that the live object names.
func (d declaration) rank(key object.ID, trusts func(namespace string) bool, owner releaseID) (sum int) {
	r := d.release
	beside := key.Namespace == r.id.namespace
	if trusts(r.id.namespace) || beside && r.storage == secrets {
		sum += secure
	}
	if beside {
		sum += besideObject
	}
	if owner == (releaseID{r.namespace, r.id.name}) {
		sum += namedByObject
		if owner == r.id {
			sum += recordedAtHome
		}
	}
	return sum
}

// outranked is an object that another release declares with a higher rank.
type outranked struct {
	object *manifest.Object
	by     releaseID
}

// outranked keeps a forged or outdated record from redefining another release's
// object. Equal ranks are left for the engine, which reports an object with
// two different declarations.
func (d duplicates) outranked(
	trusts func(namespace string) bool, owners map[object.ID]releaseID,
) map[releaseID][]outranked {
	lost := map[releaseID][]outranked{}
	for key, declarations := range d {
		compare := func(a, b declaration) int {
			return a.rank(key, trusts, owners[key]) - b.rank(key, trusts, owners[key])
		}
		best := slices.MaxFunc(declarations, compare)
		for _, one := range declarations {
			if compare(one, best) < 0 {
				lost[one.release.id] = append(lost[one.release.id], outranked{one.object, best.release.id})
			}
		}
	}
	for _, objects := range lost {
		slices.SortFunc(objects, func(a, b outranked) int {
			return cmp.Or(cmp.Compare(a.object.Source.Line, b.object.Source.Line),
				cmp.Compare(a.object.Kind+"/"+a.object.Name, b.object.Kind+"/"+b.object.Name))
		})
	}
	return lost
}

// without returns s with these objects skipped.
func without(s *manifest.Snapshot, lost []outranked) *manifest.Snapshot {
	if len(lost) == 0 {
		return s
	}
	rest, gone := *s, map[*manifest.Object]bool{}
	rest.Skipped = slices.Clone(s.Skipped)
	for _, l := range lost {
		o := l.object
		gone[o] = true
		rest.Skipped = append(rest.Skipped, manifest.Skipped{
			Source: o.Source,
			Reason: fmt.Sprintf("%s declares it too, and has the better claim to it", l.by.application()),
			Object: &manifest.Object{
				APIVersion: o.APIVersion, Kind: o.Kind, Namespace: o.Namespace, Name: o.Name, Source: o.Source,
			},
		})
	}
	rest.Objects = slices.DeleteFunc(slices.Clone(s.Objects), func(o *manifest.Object) bool { return gone[o] })
	return &rest
}
