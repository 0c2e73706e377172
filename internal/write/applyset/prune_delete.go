package applyset

import (
	"context"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"

	"github.com/driftd/driftd/internal/write/rules/prune"
	"github.com/driftd/driftd/pkg/object"
	"github.com/driftd/driftd/pkg/remediate"
)

// deleteMember deletes an object, by a request that holds only for a version that it has checked.
func (p *Pruner) deleteMember(ctx context.Context, n *prune.Node) error {
	if err := p.set.lock.check(ctx); err != nil {
		return err
	}
	objects := dynamic.New(p.set.objects.Client()).Resource(n.Resource).Namespace(n.ID.Namespace)
	live := n.Live
	for range maxConflicts {
		if err := p.Recheck(n, live); err != nil {
			return err
		}
		err := objects.Delete(ctx, n.ID.Name, deleteOptions(live, p.options.DryRun))
		if apierrors.IsConflict(err) {
			live, err = p.set.objects.Get(ctx, n.Resource, n.ID)
			if live != nil && !live.Terminating {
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
