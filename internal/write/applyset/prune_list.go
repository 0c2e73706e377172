package applyset

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/workqueue"

	"github.com/driftd/driftd/internal/cluster/membership"
	"github.com/driftd/driftd/internal/write/rules/prune"
	"github.com/driftd/driftd/pkg/informer"
	"github.com/driftd/driftd/pkg/object"
	"github.com/driftd/driftd/pkg/remediate"
)

const (
	listPageSize = "500"
	metadataOnly = "application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1,application/json"
)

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
	p.served = prune.NewServed(answer)
	return nil
}

func (p *Pruner) listAll(ctx context.Context, listings []*prune.Listing, selector string) {
	// Each listing must get its error, even once ctx has ended.
	workqueue.ParallelizeUntil(context.WithoutCancel(ctx), pruneWorkers, len(listings), func(i int) {
		l := listings[i]
		l.Err = p.options.Retry(ctx, func() error { return p.list(ctx, l, selector) })
		failure, ok := errors.AsType[*remediate.Error](l.Err)
		l.Forbidden = ok && failure.Code == http.StatusForbidden
	})
}

func (p *Pruner) list(ctx context.Context, l *prune.Listing, selector string) error {
	l.Nodes = nil
	for next := ""; ; {
		request := informer.Request(p.set.objects.Client(), http.MethodGet, l.Kind.GroupVersionResource, l.Namespace).
			Param("limit", listPageSize).Param("continue", next).Param("labelSelector", selector)
		if !prune.NeedsContent(l.Kind.GroupKind().String()) {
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
			l.Nodes = append(l.Nodes, p.NewNode(l.Kind, live))
		}
		next = page.Metadata.Continue
		if next == "" {
			return nil
		}
	}
}

// listMembers looks wherever the set's parent says that members may be.
func (p *Pruner) listMembers(ctx context.Context) (members []*prune.Node, err error) {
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
	listings, err := p.served.MemberListings(set, record)
	if err != nil {
		return nil, err
	}
	p.listAll(ctx, listings, set.Selector())
	return prune.Members(listings)
}
