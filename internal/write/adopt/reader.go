package adopt

import (
	"context"
	"errors"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/driftd/driftd/internal/report"
	"github.com/driftd/driftd/pkg/compare"
	"github.com/driftd/driftd/pkg/informer"
)

// LiveReader reads whole objects, of which the scan has seen only the metadata.
type LiveReader struct {
	Client  *informer.Client
	served  *informer.Discovery
	schemas *informer.Schemas
	kinds   map[schema.GroupVersionKind]bool
}

// Read returns what Options.Undeclared needs of an object.
func (r *LiveReader) Read(ctx context.Context, o *report.Object) (in compare.Input, err error) {
	if r.served == nil {
		r.served, err = r.Client.Discover(ctx)
		if err != nil {
			return in, err
		}
		r.schemas, r.kinds = r.Client.NewSchemas(), map[schema.GroupVersionKind]bool{}
	}
	kind := schema.FromAPIVersionAndKind(o.APIVersion, o.Kind)
	resource, err := r.served.Resolve(kind)
	if err != nil {
		return in, err
	}
	r.kinds[kind] = true
	if r.schemas.Get(kind) == nil {
		err := r.schemas.Load(ctx, slices.Collect(maps.Keys(r.kinds)))[kind]
		if err != nil && !errors.Is(err, informer.ErrNoSchema) {
			return in, err
		}
	}
	in = compare.Input{ID: o.ID(), APIVersion: o.APIVersion, Schema: r.schemas.Get(kind), ServerMinor: r.served.Minor}
	in.Live, err = r.Client.Get(ctx, resource, o.Namespace, o.Name)
	if err == nil && in.Live == nil {
		err = errors.New("it has been deleted")
	}
	return in, err
}
