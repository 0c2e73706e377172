package build

import (
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/driftd/driftd/pkg/object"
)

// Query selects the live objects of a kind in a namespace by a label selector.
type Query struct {
	Kind              schema.GroupKind
	Namespace, Labels string
}

// Summarize returns what a function makes of a live object, which may be nil. Only another summary puts the record out of date.
func Summarize[T comparable](ctx context.Context, c *Context, id object.ID, summarize func(*object.Live) T) (T, error) {
	read := func(ctx context.Context, cluster Cluster) ([]*object.Live, error) {
		live, err := cluster.Get(ctx, id)
		return []*object.Live{live}, err
	}
	return recordSummary(ctx, c, read, func(one []*object.Live) T { return summarize(one[0]) })
}

// SummarizeAll is Summarize for the objects that a query selects, sorted by name.
func SummarizeAll[T comparable](ctx context.Context, c *Context, q Query, summarize func([]*object.Live) T) (T, error) {
	read := func(ctx context.Context, cluster Cluster) ([]*object.Live, error) { return cluster.List(ctx, q) }
	return recordSummary(ctx, c, read, summarize)
}

// recordSummary gives the zero summary if there is no cluster. While a read fails, the last summary stays.
func recordSummary[T comparable](ctx context.Context, c *Context,
	read func(context.Context, Cluster) ([]*object.Live, error), summarize func([]*object.Live) T,
) (T, error) {
	var summary T
	if !c.HasCluster() {
		return summary, nil
	}
	objects, err := read(ctx, c.Env.Cluster)
	if err == nil {
		summary = summarize(objects)
	}
	c.checks = append(c.checks, func(ctx context.Context, env *Environment) bool {
		now, errNow := read(ctx, env.Cluster)
		if errNow != nil || err == nil && slices.Equal(now, objects) {
			return true
		}
		objects = now
		return err == nil && summarize(now) == summary
	})
	return summary, err
}
