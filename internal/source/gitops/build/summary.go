package build

import (
	"cmp"
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/driftd/driftd/pkg/object"
)

// Query selects live objects of a kind in a namespace: all, or those that match a label selector.
type Query struct {
	Kind              schema.GroupKind
	Namespace, Labels string
	// Name selects one object instead. It is only for Summarize.
	Name string
}

func (q Query) read(ctx context.Context, cluster Cluster) ([]*object.Live, error) {
	if q.Name == "" {
		return cluster.List(ctx, q)
	}
	live, err := cluster.Get(ctx, object.NewID(q.Kind, q.Namespace, q.Name))
	if live == nil {
		return nil, err
	}
	return []*object.Live{live}, nil
}

// Summarize returns the first summary of a selected object that is not zero. It is zero if there is no cluster,
// or the read fails. Only another summary puts the record out of date, so the last one stays through an outage.
func Summarize[T comparable](ctx context.Context, c *Context, q Query, summarize func(*object.Live) T) (summary T) {
	if !c.HasCluster() {
		return summary
	}
	first := func(objects []*object.Live) (found T) {
		for _, live := range objects {
			found = cmp.Or(found, summarize(live))
		}
		return found
	}
	objects, _ := q.read(ctx, c.Env.Cluster)
	summary = first(objects)
	c.checks = append(c.checks, func(ctx context.Context, env *Environment) bool {
		now, err := q.read(ctx, env.Cluster)
		if err != nil || slices.Equal(now, objects) {
			return true
		}
		objects = now
		return first(now) == summary
	})
	return summary
}
