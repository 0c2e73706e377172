package rules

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

// ReplicasPath is where the built-in kinds keep their replica count.
var ReplicasPath = fieldpath.MakePathOrDie("spec", "replicas")

// CountDrifted reports whether one of the findings on a version concerns its
// replica count. The last version of which that is false is a [Subject]'s Previous.
func CountDrifted(live *object.Live, findings []compare.Finding) bool {
	var all fields.Managed
	if len(findings) > 0 && slices.ContainsFunc(live.Managers, isScaler) {
		all, _ = fields.ParseManaged(live) // the comparison has read them
	}
	return slices.ContainsFunc(findings, func(f compare.Finding) bool { return countPath(all, f) != nil })
}

func isScaler(m object.Manager) bool { return m.Subresource == "scale" }

// countPath returns where the replica count is, if the finding covers it. A custom kind may keep it under any name.
func countPath(all fields.Managed, f compare.Finding) fieldpath.Path {
	switch {
	case fields.Within(ReplicasPath, f.Path):
		return ReplicasPath
	case slices.ContainsFunc(all, func(o fields.Entry) bool { return isScaler(o.Manager) && o.Paths.Has(f.Path) }):
		return f.Path
	}
	return nil
}

func countAt(valueAt lookup, path fieldpath.Path) (int64, bool) {
	node, _ := valueAt(path)
	count, ok := node.(int64)
	return count, ok
}

// minimum is the highest minimum of the object's autoscalers, declared or live.
func (w *Write) minimum() int64 {
	minimum := w.MinReplicas
	for _, a := range w.Input.Autoscalers {
		minimum = max(minimum, a.Min)
	}
	return minimum
}

// capacityLoss leaves a replica count that may be needed for the load.
func (w *Write) capacityLoss(f compare.Finding) string {
	_, reason := w.RestoredCount(f)
	return reason
}

// RestoredCount returns the replica count to write for a finding, or why the
// count must stay. With neither, the finding is undone as any other is.
func (w *Write) RestoredCount(f compare.Finding) (count *int64, reason string) {
	path := countPath(w.Owners, f)
	have, isLive := countAt(w.liveAt, path)
	if !isLive {
		return nil, ""
	}
	want, isDeclared := countAt(w.declaredAt, path)
	previous, isKnown := countAt(w.previousAt, path)
	autoscaled, minimum := len(w.Input.Autoscalers) > 0, w.minimum()
	switch {
	case isDeclared && want == 0: // which is how a manifest turns an autoscaler off
		return nil, ""
	case autoscaled && isKnown && previous != have && len(path) == len(f.Path):
		return new(max(previous, minimum)), ""
	case w.repair && w.Input.AutoscalersUnreadable && (!isDeclared || want < have):
		return nil, "the autoscalers cannot be read, and one of them may need more replicas"
	case !isDeclared && isKnown && previous == 1 && have != 1 && minimum <= 1:
		return nil, "" // back to the default
	case !isDeclared:
		return nil, fmt.Sprintf("the manifest declares no replica count, so it stays at %d", have)
	case want < minimum:
		return nil, fmt.Sprintf("the manifest's count of %d is below the autoscaler's minimum of %d", want, minimum)
	case autoscaled && want < have && f.Class != compare.Deployer:
		return nil, "the autoscaler will bring the count within its bounds, " +
			"and the manifest's may be too few for the load"
	}
	return nil, ""
}

var claimsWhenScaled = fieldpath.MakePathOrDie("spec", "persistentVolumeClaimRetentionPolicy", "whenScaled")

// claimLoss says how undoing someone's scaling of a StatefulSet would have its claims deleted, or returns "".
func (w *Write) claimLoss(f compare.Finding) string {
	if !w.is("StatefulSet.apps") || !fields.Within(ReplicasPath, f.Path) || f.Class == compare.Deployer {
		return ""
	}
	live, _ := w.liveAt(claimsWhenScaled)
	declared, _ := w.declaredAt(claimsWhenScaled)
	have, _ := countAt(w.liveAt, ReplicasPath)
	want, isDeclared := countAt(w.declaredAt, ReplicasPath)
	if count, _ := w.RestoredCount(f); count != nil {
		want = *count
	} else if !isDeclared {
		want = 1
	}
	if want >= have || live != "Delete" && declared != "Delete" {
		return ""
	}
	return fmt.Sprintf("scaling back from %d to %d would delete the other pods' claims, since whenScaled is Delete",
		have, want)
}

// InitialCount returns the count with which to recreate an autoscaled object that declares none, or 0.
func (w *Write) InitialCount() int64 {
	previous, isKnown := countAt(w.previousAt, ReplicasPath)
	if _, isDeclared := countAt(w.declaredAt, ReplicasPath); isDeclared || len(w.Input.Autoscalers) == 0 {
		return 0
	}
	if !isKnown && w.Input.ID.Group != "apps" {
		return 0 // a custom kind may have no such field
	}
	return max(previous, w.minimum())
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
