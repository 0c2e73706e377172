package prune

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/driftd/driftd/internal/cluster/membership"
	"github.com/driftd/driftd/pkg/informer"
	"github.com/driftd/driftd/pkg/object"
)

// Served is the kinds that the garbage collector can follow.
type Served struct {
	all    []informer.Resource
	byKind map[schema.GroupKind]informer.Resource
	// down has the groups that are registered, and do not answer.
	down sets.Set[string]
}

// NewServed takes the kinds that can be watched from an answer of discovery.
func NewServed(answer *informer.Discovery) *Served {
	served := &Served{
		all: answer.Watchable(), byKind: map[schema.GroupKind]informer.Resource{}, down: sets.New[string](),
	}
	for _, version := range answer.Unavailable() {
		// The metrics APIs are often down, and store no objects.
		if !strings.HasSuffix(version.Group, "metrics.k8s.io") {
			served.down.Insert(version.Group)
		}
	}
	slices.SortFunc(served.all, func(a, b informer.Resource) int {
		return strings.Compare(a.GroupKind().String(), b.GroupKind().String())
	})
	for _, kind := range served.all {
		served.byKind[kind.GroupKind()] = kind
	}
	return served
}

// Scoped returns a copy of ids in which no cluster-scoped object has a namespace.
func (s *Served) Scoped(ids []object.ID) []object.ID {
	ids = slices.Clone(ids)
	for i, id := range ids {
		if kind, ok := s.byKind[id.GroupKind()]; ok && !kind.Namespaced {
			ids[i].Namespace = ""
		}
	}
	return ids
}

// Listing is one kind in one namespace, or in all if that is "".
type Listing struct {
	Kind      informer.Resource
	Namespace string
	Nodes     []*Node
	Err       error
	// Forbidden is set if Err is the lack of a right.
	Forbidden bool
}

func (l *Listing) failure() error {
	return fmt.Errorf("list %s: %w", l.Kind.GroupResource(), l.Err)
}

func listingsOf(kind informer.Resource, namespaces []string) (listings []*Listing) {
	if !kind.Namespaced {
		return []*Listing{{Kind: kind}}
	}
	for _, namespace := range namespaces {
		listings = append(listings, &Listing{Kind: kind, Namespace: namespace})
	}
	return listings
}

// MemberListings returns where a set's parent says that members may be.
func (s *Served) MemberListings(set membership.Set, record membership.Record) (listings []*Listing, err error) {
	for _, name := range record.Kinds {
		// A kind that is simply gone took its objects with it.
		if kind, ok := s.byKind[name]; ok {
			listings = append(listings, listingsOf(kind, append(slices.Clone(record.Namespaces), set.Namespace))...)
		} else if s.down.Has(name.Group) {
			return nil, fmt.Errorf("the API %s is registered, but down", name.Group)
		}
	}
	return listings, nil
}

// Members returns the members among what was listed, but for those that are being deleted already.
func Members(listings []*Listing) (members []*Node, err error) {
	for _, l := range listings {
		if l.Err != nil {
			return nil, l.failure()
		}
		isIrrelevant := func(n *Node) bool { return !n.member || n.terminating }
		members = append(members, slices.DeleteFunc(l.Nodes, isIrrelevant)...)
	}
	return members, nil
}
