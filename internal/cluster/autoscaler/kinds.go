package autoscaler

import (
	"cmp"
	"encoding/json"
	"slices"
	"strconv"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/driftd/driftd/pkg/compare"
	"github.com/driftd/driftd/pkg/informer"
	"github.com/driftd/driftd/pkg/object"
)

// targetRef is how an autoscaler names what it scales.
type targetRef = autoscalingv2.CrossVersionObjectReference

// kind says how to read one kind of autoscaler.
type kind struct {
	schema.GroupKind
	// typed is set for a built-in kind.
	typed *informer.Typed
	// read returns false for an event on an autoscaler that is gone, or unreadable.
	read func(informer.Event) (targetRef, compare.Autoscaler, bool)
}

var kinds = []kind{
	{
		GroupKind: schema.GroupKind{Group: "autoscaling", Kind: "HorizontalPodAutoscaler"},
		typed:     &informer.Typed{Example: &autoscalingv2.HorizontalPodAutoscaler{}},
		read:      readHorizontalPodAutoscaler,
	},
	{GroupKind: schema.GroupKind{Group: "keda.sh", Kind: "ScaledObject"}, read: readScaledObject},
}

// Groups returns the API groups that hold autoscalers.
func Groups() []string {
	groups := make([]string, len(kinds))
	for i, k := range kinds {
		groups[i] = k.Group
	}
	return groups
}

func readHorizontalPodAutoscaler(event informer.Event) (targetRef, compare.Autoscaler, bool) {
	hpa := &autoscalingv2.HorizontalPodAutoscaler{}
	var err error
	if event.Listers != nil {
		lister := event.Listers.HorizontalPodAutoscalers().HorizontalPodAutoscalers(event.Namespace)
		hpa, err = lister.Get(event.Name) // its only error is NotFound
	} else {
		err = json.Unmarshal(event.Live.Body, hpa)
	}
	if err != nil {
		return targetRef{}, compare.Autoscaler{}, false
	}
	bounds := compare.Autoscaler{Min: 1, Max: int64(hpa.Spec.MaxReplicas)}
	if hpa.Spec.MinReplicas != nil {
		bounds.Min = int64(*hpa.Spec.MinReplicas)
	}
	return hpa.Spec.ScaleTargetRef, bounds, true
}

// defaultMaxReplicaCount is KEDA's.
const defaultMaxReplicaCount = 100

// readScaledObject widens the bounds to take in the counts that KEDA sets while idle, failing or paused.
func readScaledObject(event informer.Event) (targetRef, compare.Autoscaler, bool) {
	var scaled struct {
		Metadata struct{ Annotations map[string]string }
		Spec     struct {
			ScaleTargetRef                   targetRef
			MinReplicaCount, MaxReplicaCount int64
			IdleReplicaCount                 *int64
			Fallback                         struct{ Replicas *int64 }
		}
	}
	scaled.Spec.MaxReplicaCount = defaultMaxReplicaCount
	ok := event.Live != nil && json.Unmarshal(event.Live.Body, &scaled) == nil
	spec := scaled.Spec
	counts := []int64{spec.MinReplicaCount, spec.MaxReplicaCount}
	for _, count := range []*int64{spec.IdleReplicaCount, spec.Fallback.Replicas} {
		if count != nil {
			counts = append(counts, *count)
		}
	}
	pausedAt := scaled.Metadata.Annotations["autoscaling.keda.sh/paused-replicas"]
	if paused, err := strconv.ParseInt(pausedAt, 10, 64); err == nil {
		counts = append(counts, paused)
	}
	ref := spec.ScaleTargetRef
	ref.APIVersion, ref.Kind = cmp.Or(ref.APIVersion, "apps/v1"), cmp.Or(ref.Kind, "Deployment")
	return ref, compare.Autoscaler{Min: slices.Min(counts), Max: slices.Max(counts)}, ok
}

// Read returns the target and the bounds of an object that was read whole, if it is an autoscaler.
func Read(groupKind schema.GroupKind, live *object.Live) (object.ID, compare.Autoscaler, bool) {
	i := slices.IndexFunc(kinds, func(k kind) bool { return k.GroupKind == groupKind })
	if i < 0 {
		return object.ID{}, compare.Autoscaler{}, false
	}
	return kinds[i].parse(informer.Event{Namespace: live.Namespace, Name: live.Name, Live: live})
}

// parse returns the autoscaler that an event is about, and its target.
func (k kind) parse(event informer.Event) (object.ID, compare.Autoscaler, bool) {
	ref, autoscaler, ok := k.read(event)
	if !ok {
		return object.ID{}, compare.Autoscaler{}, false
	}
	autoscaler.Kind, autoscaler.Name = k.Kind, event.Name
	group := schema.FromAPIVersionAndKind(ref.APIVersion, ref.Kind).Group
	return object.ID{Group: group, Kind: ref.Kind, Namespace: event.Namespace, Name: ref.Name}, autoscaler, true
}
