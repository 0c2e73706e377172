package build

import (
	"cmp"
	"context"

	"github.com/driftd/driftd/internal/source/gitops/storage"
	"github.com/driftd/driftd/pkg/object"
)

// Revision returns the one that was deployed, or "".
func (c *Context) Revision(ctx context.Context) string {
	revision, _ := record(ctx, c, func(_ context.Context, env *Environment) (string, error) {
		return env.Status[c.App.ID].Revision, nil
	}, func(a, b string) bool { return a == b })
	return revision
}

// Archive returns a Flux source's artifact at the revision that was deployed. It is kept for as long as the record is asked.
func (c *Context) Archive(ctx context.Context, source object.ID) (*storage.Archive, error) {
	return record(ctx, c, func(ctx context.Context, env *Environment) (*storage.Archive, error) {
		status := env.Status[c.App.ID]
		live, unreadable := env.Cluster.Get(ctx, source)
		archive, err := env.Artifacts.Get(storage.Request{
			Source: source, Revision: status.Revision, Offered: storage.ArtifactOf(live), Attempted: status.Attempted,
		})
		return archive, cmp.Or(unreadable, err)
	}, func(a, b *storage.Archive) bool { return a == b })
}
