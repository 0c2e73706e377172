package discovery

import (
	"cmp"
	"errors"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/driftd/driftd/pkg/compare"
	"github.com/driftd/driftd/pkg/informer"
)

// Kind is what is known of one kind.
type Kind struct {
	Resource informer.Resource
	// Schema is nil if the server publishes none.
	Schema      *compare.Schema
	ServerMinor int
	// Served is set if Resource is valid, which it can be beside an error.
	Served bool
	// Err says why the kind's objects cannot be judged. It may be informer.ErrPending.
	Err error
}

// answer is what a Cache knew after one refresh. It is never modified once a View can see it.
type answer struct {
	interest Interest
	// served is the last successful discovery, or nil, and err is the error of the latest.
	served  *informer.Discovery
	err     error
	schemas map[schema.GroupVersionKind]loadedSchema
	// failure is err, or else a schema's. The refreshes that failed in a row began at failingSince.
	failure      error
	failingSince time.Time
}

type loadedSchema struct {
	schema *compare.Schema
	err    error
	// missingSince is when the kind was first found to have no schema.
	missingSince time.Time
}

// complete reports whether the latest discovery had an answer from every API.
func (a *answer) complete() bool {
	return a.served != nil && a.err == nil && len(a.served.Unavailable()) == 0
}

func (a *answer) lookup(gvk schema.GroupVersionKind) Kind {
	if a.served == nil {
		return Kind{Err: a.err}
	}
	resource, err := a.served.Resolve(gvk)
	if err != nil {
		return Kind{Err: cmp.Or(a.err, err)} // during an outage, it may be served by now
	}
	loaded := a.schemas[gvk]
	kind := Kind{Resource: resource, Served: true, Schema: loaded.schema, ServerMinor: a.served.Minor}
	switch {
	case kind.Schema != nil:
	case loaded.err == nil:
		kind.Err = a.err // declared during an outage
	case !errors.Is(loaded.err, informer.ErrNoSchema):
		kind.Err = loaded.err
	case time.Since(loaded.missingSince) < schemaLag:
		kind.Err = informer.ErrPending
	}
	return kind
}

func (a *answer) preferred(kind schema.GroupKind) (informer.Resource, error) {
	if a.served == nil {
		return informer.Resource{}, a.err
	}
	resource, err := a.served.Preferred(kind)
	if err != nil {
		return resource, cmp.Or(a.err, err) // during an outage, it may be served by now
	}
	return resource, nil
}
