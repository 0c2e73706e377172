package applyset

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/driftd/driftd/internal/cluster/membership"
	"github.com/driftd/driftd/pkg/informer"
	"github.com/driftd/driftd/pkg/object"
	"github.com/driftd/driftd/pkg/remediate"
)

const (
	listPageSize = "500"
	metadataOnly = "application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1,application/json"
)

// servedKind is a kind that the garbage collector can follow.
type servedKind struct {
	schema.GroupKind
	resource   schema.GroupVersionResource
	namespaced bool
}

type servedKinds struct {
	all    []servedKind
	byKind map[schema.GroupKind]servedKind
	// down has the groups that are registered, and do not answer.
	down sets.Set[string]
}

func (p *Pruner) discover(ctx context.Context) error {
	var answer *informer.Discovery
	err := p.options.Retry(ctx, func() (err error) {
		answer, err = p.options.Discover(ctx)
		if err != nil {
			return &remediate.Error{Message: err.Error()} // which may be retried
		}
		return nil
	})
	if err != nil {
		return fmt.Errorf("ask which kinds are served: %w", err)
	}
	served := &servedKinds{byKind: map[schema.GroupKind]servedKind{}, down: sets.New[string]()}
	for _, version := range answer.Unavailable() {
		// The metrics APIs are often down, and store no objects.
		if !strings.HasSuffix(version.Group, "metrics.k8s.io") {
			served.down.Insert(version.Group)
		}
	}
	for _, r := range answer.Watchable() {
		kind := servedKind{schema.GroupKind{Group: r.Group, Kind: r.Kind}, r.GroupVersionResource, r.Namespaced}
		served.all, served.byKind[kind.GroupKind] = append(served.all, kind), kind
	}
	slices.SortFunc(served.all, func(a, b servedKind) int { return strings.Compare(a.String(), b.String()) })
	p.served = served
	return nil
}

// listing is one kind in one namespace, or in all if that is "".
type listing struct {
	kind      servedKind
	namespace string
	nodes     []*node
	err       error
}

func (l *listing) forbidden() bool {
	failure, ok := errors.AsType[*remediate.Error](l.err)
	return ok && failure.Code == http.StatusForbidden
}

func (l *listing) failure() error {
	return fmt.Errorf("list %s: %w", l.kind.resource.GroupResource(), l.err)
}

func listingsOf(kind servedKind, namespaces []string) (listings []*listing) {
	if !kind.namespaced {
		return []*listing{{kind: kind}}
	}
	for _, namespace := range namespaces {
		listings = append(listings, &listing{kind: kind, namespace: namespace})
	}
	return listings
}

func (p *Pruner) listAll(ctx context.Context, listings []*listing, selector string) {
	var group errgroup.Group
	group.SetLimit(pruneWorkers)
	for _, l := range listings {
		group.Go(func() error {
			l.err = p.options.Retry(ctx, func() error { return p.list(ctx, l, selector) })
			return nil
		})
	}
	_ = group.Wait() // each listing holds its own error
}

func (p *Pruner) list(ctx context.Context, l *listing, selector string) error {
	id := object.ID{Group: l.kind.Group, Kind: l.kind.Kind, Namespace: l.namespace}
	root := "/apis/" + l.kind.Group
	if l.kind.Group == "" {
		root = "/api"
	}
	l.nodes = nil
	for next := ""; ; {
		request := p.set.objects.Client().Get().AbsPath(root, l.kind.resource.Version).
			NamespaceIfScoped(l.namespace, l.namespace != "").Resource(l.kind.resource.Resource).
			Param("limit", listPageSize).Param("continue", next).Param("labelSelector", selector)
		if !needsContent(l.kind.String()) {
			request.SetHeader("Accept", metadataOnly)
		}
		result := request.Do(ctx)
		if err := result.Error(); apierrors.IsNotFound(err) {
			return nil // its CRD has just been deleted
		} else if err != nil {
			return remediate.Explain(err)
		}
		var page struct {
			Metadata metav1.ListMeta
			Items    []json.RawMessage
		}
		body, _ := result.Raw() // its error is result.Error
		if err := json.Unmarshal(body, &page); err != nil {
			return err
		}
		for _, item := range page.Items {
			live, err := object.ParseLive(item)
			if err != nil {
				return err
			}
			id.Namespace, id.Name = live.Namespace, live.Name
			l.nodes = append(l.nodes, p.newNode(l.kind.resource, id, live))
		}
		next = page.Metadata.Continue
		if next == "" {
			return nil
		}
	}
}

// listMembers looks wherever the set's parent says that members may be.
func (p *Pruner) listMembers(ctx context.Context) (members []*node, err error) {
	set := p.set.set
	var annotations map[string]string
	err = p.options.Retry(ctx, func() (err error) {
		_, annotations, err = p.set.parent().read(ctx)
		return err
	})
	if err != nil {
		return nil, err
	}
	record := membership.Parse(annotations)
	p.mixed = annotations[mixedAnnotation] != ""
	var listings []*listing
	for _, name := range record.Kinds {
		// A kind that is simply gone took its objects with it.
		if kind, ok := p.served.byKind[name]; ok {
			listings = append(listings, listingsOf(kind, append(slices.Clone(record.Namespaces), set.Namespace))...)
		} else if p.served.down.Has(name.Group) {
			return nil, fmt.Errorf("the API %s is registered, but down", name.Group)
		}
	}
	p.listAll(ctx, listings, set.Selector())
	for _, l := range listings {
		if l.err != nil {
			return nil, l.failure()
		}
		members = append(members, slices.DeleteFunc(l.nodes, func(n *node) bool { return !n.member || n.terminating })...)
	}
	return members, nil
}
