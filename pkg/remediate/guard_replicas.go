package remediate

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/structured-merge-diff/v4/fieldpath"

	"github.com/driftd/driftd/internal/fields"
	"github.com/driftd/driftd/pkg/compare"
	"github.com/driftd/driftd/pkg/object"
)

var replicasPath = fieldpath.MakePathOrDie("spec", "replicas")

// CountDrifted reports whether one of the findings on a version concerns its
// replica count. The last version of which that is false is a [Target]'s Previous.
func CountDrifted(live *object.Live, findings []compare.Finding) bool {
	var all owners
	if len(findings) > 0 && slices.ContainsFunc(live.Managers, isScaler) {
		all, _ = ownersOf(live) // the comparison has read them
	}
	return slices.ContainsFunc(findings, func(f compare.Finding) bool { return all.countPath(f) != nil })
}

func isScaler(m object.Manager) bool { return m.Subresource == "scale" }

// countPath returns where the replica count is, if the finding covers it. A custom kind may keep it under any name.
func (all owners) countPath(f compare.Finding) fieldpath.Path {
	switch {
	case fields.Within(replicasPath, f.Path):
		return replicasPath
	case slices.ContainsFunc(all, func(o fields.Entry) bool { return isScaler(o.Manager) && o.Paths.Has(f.Path) }):
		return f.Path
	}
	return nil
}

func countAt(content map[string]any, path fieldpath.Path) (int64, bool) {
	node, _ := fields.Lookup(content, path)
	count, ok := node.(int64)
	return count, ok
}

// minimum is the highest minimum of the object's autoscalers, declared or live.
func (g *guard) minimum() int64 {
	minimum := g.MinReplicas
	for _, a := range g.Input.Autoscalers {
		minimum = max(minimum, a.Min)
	}
	return minimum
}

// restoredCount returns the replica count to write for a finding, or why the
// count must stay. With neither, the finding is undone as any other is.
func (g *guard) restoredCount(f compare.Finding) (count *int64, reason string) {
	path := g.owners.countPath(f)
	have, isLive := countAt(g.live, path)
	if !isLive {
		return nil, ""
	}
	want, isDeclared := countAt(g.declared, path)
	previous, isKnown := countAt(g.previous, path)
	autoscaled, minimum := len(g.Input.Autoscalers) > 0, g.minimum()
	switch {
	case isDeclared && want == 0: // which is how a manifest turns an autoscaler off
		return nil, ""
	case autoscaled && isKnown && previous != have && len(path) == len(f.Path):
		return new(max(previous, minimum)), ""
	case g.repair && g.Input.AutoscalersUnreadable && (!isDeclared || want < have):
		return nil, "the autoscalers cannot be read, and one of them may need more replicas"
	case !isDeclared && isKnown && previous == 1 && have != 1 && minimum <= 1:
		return nil, "" // back to the default
	case !isDeclared:
		return nil, fmt.Sprintf("the manifest declares no replica count, so it stays at %d", have)
	case want < minimum:
		return nil, fmt.Sprintf("the manifest's count of %d is below the autoscaler's minimum of %d", want, minimum)
	case autoscaled && want < have && f.Class != compare.Deployer:
		return nil, "the autoscaler will bring the count within its bounds, and the manifest's may be too few for the load"
	}
	return nil, ""
}

var claimsWhenScaled = fieldpath.MakePathOrDie("spec", "persistentVolumeClaimRetentionPolicy", "whenScaled")

// claimLoss says how undoing someone's scaling of a StatefulSet would have its claims deleted, or returns "".
func (g *guard) claimLoss(f compare.Finding) string {
	if !g.is("StatefulSet.apps") || !fields.Within(replicasPath, f.Path) || f.Class == compare.Deployer {
		return ""
	}
	live, _ := g.liveAt(claimsWhenScaled)
	declared, _ := g.declaredAt(claimsWhenScaled)
	have, _ := countAt(g.live, replicasPath)
	want, isDeclared := countAt(g.declared, replicasPath)
	if count, _ := g.restoredCount(f); count != nil {
		want = *count
	} else if !isDeclared {
		want = 1
	}
	if want >= have || live != "Delete" && declared != "Delete" {
		return ""
	}
	return fmt.Sprintf("scaling back from %d to %d would delete the other pods' claims, since whenScaled is Delete", have, want)
}

// initialCount returns the count with which to recreate an autoscaled object that declares none, or 0.
func (g *guard) initialCount() int64 {
	previous, isKnown := countAt(g.previous, replicasPath)
	if _, isDeclared := countAt(g.declared, replicasPath); isDeclared || len(g.Input.Autoscalers) == 0 {
		return 0
	}
	if !isKnown && g.Input.ID.Group != "apps" {
		return 0 // a custom kind may have no such field
	}
	return max(previous, g.minimum())
}

// AutoscalerMinimum returns the target and the minimum of a declared
// HorizontalPodAutoscaler or KEDA ScaledObject. For any other object the minimum is 0.
func AutoscalerMinimum(id object.ID, manifest []byte) (target object.ID, minimum int64) {
	var autoscaler struct {
		Spec struct {
			ScaleTargetRef               autoscalingv2.CrossVersionObjectReference
			MinReplicas, MinReplicaCount int64
		}
	}
	kind := id.GroupKind().String()
	if kind != "HorizontalPodAutoscaler.autoscaling" && kind != "ScaledObject.keda.sh" ||
		json.Unmarshal(manifest, &autoscaler) != nil {
		return object.ID{}, 0
	}
	ref := autoscaler.Spec.ScaleTargetRef
	gvk := schema.FromAPIVersionAndKind(cmp.Or(ref.APIVersion, "apps/v1"), cmp.Or(ref.Kind, "Deployment"))
	target = object.ID{Group: gvk.Group, Kind: gvk.Kind, Namespace: id.Namespace, Name: ref.Name}
	return target, max(autoscaler.Spec.MinReplicas, autoscaler.Spec.MinReplicaCount)
}
