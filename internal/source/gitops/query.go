package gitops

import (
	"cmp"
	"context"
	"slices"

	"github.com/driftd/driftd/internal/source/gitops/build"
	"github.com/driftd/driftd/pkg/informer"
	"github.com/driftd/driftd/pkg/object"
)

// Query watches only what the selector matches. No build needs its answer, so a refusal is no error of the watch's.
func (c *cluster) Query(ctx context.Context, q build.Query) ([]*object.Live, error) {
	resource, err := c.resource(q.Kind)
	if err != nil {
		return nil, err
	}
	w := c.watch(watchKey{kind: q.Kind, labels: q.Labels}, resource,
		informer.Options{LabelSelector: q.Labels, Optional: true}, q.Namespace)
	all, err := await(ctx, c, func() ([]*object.Live, error) { return w.List(q.Namespace) })
	slices.SortFunc(all, func(a, b *object.Live) int { return cmp.Compare(a.Name, b.Name) })
	return all, err
}
