package argocdapi

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/rest"

	"github.com/driftd/driftd/internal/phrase"
	"github.com/driftd/driftd/internal/secret"
	"github.com/driftd/driftd/internal/source/gitops/argocd/app"
	"github.com/driftd/driftd/pkg/informer"
)

// destinations are the names and URLs under which Argo CD knows this cluster.
type destinations []string

// findDestinations asks the cluster for one of Argo CD's Applications, if that is needed to tell whether Argo CD runs here.
func (o Options) findDestinations(ctx context.Context, sample *app.Application) (destinations, error) {
	found := destinations(slices.Clone(o.Destinations))
	if o.Cluster == nil {
		return found, nil
	}
	if !(app.Destination{Server: o.Cluster.Host}).Is(app.InCluster) { // every cluster has that address
		found = append(found, o.Cluster.Host)
	}
	if len(o.Destinations) > 0 {
		return found, nil
	}
	here, err := isInCluster(ctx, o.Cluster, sample)
	if err != nil {
		cause := fmt.Errorf("tell whether it runs in this cluster, which --argocd-destination can say instead: %w", err)
		return nil, &failure{reason: informer.Reason(err), err: cause}
	}
	if here {
		found = append(found, app.InCluster)
	}
	return found, nil
}

// isInCluster lists, since driftd is installed with no right to get.
func isInCluster(ctx context.Context, config *rest.Config, a *app.Application) (bool, error) {
	ctx, cancel := context.WithTimeout(ctx, readTimeout)
	defer cancel()
	client, err := metadata.NewForConfig(config)
	if err != nil {
		return false, err
	}
	list, err := client.Resource(app.Resource).Namespace(a.Namespace).List(ctx,
		metav1.SingleObject(metav1.ObjectMeta{Name: a.Name}))
	if apierrors.IsNotFound(err) {
		return false, nil
	}
	return err == nil && len(list.Items) == 1 && (list.Items[0].UID == a.UID || a.UID == ""), err
}

func (d destinations) has(a *app.Application) bool {
	return slices.ContainsFunc(d, a.Spec.Destination.Is)
}

// clusterOf returns the name of an Application's cluster, fit for a message.
func clusterOf(a *app.Application) string {
	to := a.Spec.Destination
	if to.Is(app.InCluster) {
		return app.InCluster
	}
	return cmp.Or(to.Name, secret.URL(to.Server), "none")
}

// listClusters names the first few of the clusters in a map's values.
func listClusters(byApplication map[string]string) string {
	return phrase.Join(slices.Compact(slices.Sorted(maps.Values(byApplication))), ", ", 10)
}
