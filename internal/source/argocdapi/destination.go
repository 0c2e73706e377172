package argocdapi

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/driftd/driftd/internal/phrase"
	"github.com/driftd/driftd/internal/secret"
	"github.com/driftd/driftd/internal/source/gitops/argocd/app"
	"github.com/driftd/driftd/pkg/informer"
)

// findDestinations returns the names and URLs under which Argo CD knows this cluster.
// Unless the user gave some, it looks for one of Argo CD's Applications here, to tell whether Argo CD runs here.
func (o Options) findDestinations(ctx context.Context, sample *app.Application) ([]string, error) {
	found := slices.Clone(o.Destinations)
	if o.Cluster == nil {
		return found, nil
	}
	if !(app.Destination{Server: o.Cluster.Host()}).Is(app.InCluster) { // every cluster has that address
		found = append(found, o.Cluster.Host())
	}
	if len(o.Destinations) > 0 {
		return found, nil
	}
	live, err := o.Cluster.Find(ctx, app.Resource, sample.Namespace, sample.Name)
	if err != nil {
		cause := fmt.Errorf("tell whether it runs in this cluster, which --argocd-destination can say instead: %w", err)
		return nil, &failure{reason: informer.Reason(err), err: cause}
	}
	if live != nil && (live.UID == string(sample.UID) || sample.UID == "") {
		found = append(found, app.InCluster)
	}
	return found, nil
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
