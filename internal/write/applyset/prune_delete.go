package applyset

import (
	"context"
	"errors"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"

	"github.com/driftd/driftd/internal/knowntools"
	"github.com/driftd/driftd/pkg/object"
	"github.com/driftd/driftd/pkg/remediate"
)

// errNotMember says that an object has left the set, or was replaced, since it was found.
var errNotMember = errors.New("it is no longer the member of the set that was found")

// KeptError says that an object was not pruned, since that would do harm.
type KeptError struct {
	Reason string
	// InUse is set if something still uses the object, which a rollout may end.
	InUse bool
}

func (e *KeptError) Error() string { return e.Reason }

func keepMark(known *knowntools.Table, meta metav1.ObjectMeta) string {
	return known.KeepMark(knowntools.Metadata{Labels: meta.Labels, Annotations: meta.Annotations})
}

// successor returns the manager of a deployer that has written the object since driftd last did, or "".
// A team that moves an object to Helm, Flux or kubectl drops its manifest too, and does not mean to delete it.
func successor(known *knowntools.Table, live *object.Live) string {
	var last int64
	for _, m := range live.Managers {
		if m.Name == remediate.ApplyManager {
			last = max(last, m.Unix)
		}
	}
	for _, m := range live.Managers {
		writer := known.Manager(m.Name, m.IsApply())
		if m.Unix > last && m.Subresource == "" && m.Name != remediate.RepairManager && writer.Class == knowntools.Deployer {
			return m.Name
		}
	}
	return ""
}

// deleteMember deletes an object, by a request that holds only for a version that it has checked.
func (p *Pruner) deleteMember(ctx context.Context, n *node) error {
	objects := dynamic.New(p.set.objects.Client()).Resource(n.resource).Namespace(n.id.Namespace)
	live := n.live
	for range maxConflicts {
		if live.UID != n.uid || !p.set.set.Contains(live) {
			return errNotMember
		}
		if mark := keepMark(p.options.Tools, live.Metadata()); mark != "" {
			return &KeptError{Reason: "it is marked " + mark}
		}
		err := objects.Delete(ctx, n.id.Name, deleteOptions(live, p.options.DryRun))
		if apierrors.IsConflict(err) {
			live, err = get(ctx, objects, n.id.Name)
			if err == nil && !live.Terminating {
				continue
			}
		}
		if apierrors.IsNotFound(err) {
			return nil
		}
		return remediate.Explain(err)
	}
	return remediate.ErrChanged
}

func deleteOptions(live *object.Live, dryRun bool) metav1.DeleteOptions {
	// Without a policy, a Job's pods would outlive it.
	options := metav1.DeleteOptions{
		PropagationPolicy: new(metav1.DeletePropagationBackground),
		Preconditions:     &metav1.Preconditions{UID: new(types.UID(live.UID)), ResourceVersion: &live.ResourceVersion},
	}
	if dryRun {
		options.DryRun = []string{metav1.DryRunAll}
	}
	return options
}

func get(ctx context.Context, objects dynamic.ResourceInterface, name string) (*object.Live, error) {
	current, err := objects.Get(ctx, name, metav1.GetOptions{})
	if err != nil {
		return nil, err
	}
	body, err := current.MarshalJSON()
	if err != nil {
		return nil, err
	}
	return object.ParseLive(body)
}
