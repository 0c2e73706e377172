package apply

import (
	"cmp"
	"context"
	"errors"

	"k8s.io/apimachinery/pkg/types"

	"github.com/driftd/driftd/internal/knowntools"
	"github.com/driftd/driftd/internal/source/helm"
	"github.com/driftd/driftd/pkg/manifest"
	"github.com/driftd/driftd/pkg/object"
)

// findHelmMembers reads the Helm releases of the objects that exist. For each object in their records it returns a
// live one of the same release. A missing one must get the same marks, or the next upgrade refuses it.
func (a *applier) findHelmMembers(ctx context.Context, objects []*manifest.Object) map[object.ID]*object.Live {
	releases, missing := map[types.NamespacedName]*object.Live{}, false
	for _, m := range objects {
		live := a.verdicts.known(m).Input.Live
		if live == nil {
			missing = true
		} else if release := knowntools.HelmReleaseOf(live.Metadata()); release.Name != "" {
			releases[release] = live
		}
	}
	members := map[object.ID]*object.Live{}
	if !missing || a.Set.Name != "" {
		return members
	}
	for release, sibling := range releases {
		revision, err := helm.ReadDeployed(ctx, a.core, release)
		if err != nil {
			if !errors.Is(err, helm.ErrNotDeployed) {
				a.out.note("warning: what is created is not marked as Helm's: " + err.Error())
			}
			continue
		}
		for _, m := range manifest.Parse(release.Name, []byte(revision.Manifest)).Objects {
			// The record does not say which kinds have a namespace.
			id := m.IDIn(cmp.Or(revision.Namespace, release.Namespace))
			members[id], members[id.WithoutNamespace()] = sibling, sibling
		}
	}
	return members
}
