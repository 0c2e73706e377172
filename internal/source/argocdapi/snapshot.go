package argocdapi

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/driftd/driftd/internal/source"
	"github.com/driftd/driftd/internal/source/gitops/argocd/app"
	"github.com/driftd/driftd/pkg/manifest"
	"github.com/driftd/driftd/pkg/object"
)

// snapshot returns all that the source supplies now. It first renews what each outdated entry publishes.
func (f *follower) snapshot(ctx context.Context) *source.Snapshot {
	next := &source.Snapshot{}
	if err := f.failure(); err != nil {
		at := manifest.Source{File: f.client.base.String()}
		next.Errors = []*manifest.Error{{Source: at, Reason: reasonOf(err), Err: fmt.Errorf("ask Argo CD: %w", err)}}
	}
	if len(f.elsewhere) > 0 && len(f.entries) > 0 {
		const note = "Argo CD's Applications for other clusters are left out: %d, for %s. " +
			"If one of those is this cluster, add it with --argocd-destination."
		next.Notes = []string{fmt.Sprintf(note, len(f.elsewhere), listClusters(f.elsewhere))}
	}

	if f.options.Once && len(f.options.Destinations) == 0 { // to tell whether Argo CD runs here
		next.Reads = []object.ID{{Group: app.Resource.Group, Kind: "Application"}}
	}

	if f.sorted == nil {
		for _, name := range slices.Sorted(maps.Keys(f.entries)) {
			f.sorted = append(f.sorted, f.entries[name])
		}
	}
	for _, e := range f.sorted {
		if e.outdated {
			e.outdated = false
			f.publish(ctx, e)
		}
		if e.published.Application != nil {
			next.Applications = append(next.Applications, e.published.Application)
		}
	}
	return next
}

// failure returns the error that belongs to no one Application, if there is one.
func (f *follower) failure() error {
	switch {
	case f.err != nil || len(f.entries) > 0:
		return f.err
	case len(f.elsewhere) == 0:
		err := errors.New("it shows the token no Application: may its account get applications?")
		return &failure{reason: reasonNoApplication, err: err}
	}
	clusters := listClusters(f.elsewhere)
	err := fmt.Errorf("no Application is for this cluster: give --argocd-destination with one of %s", clusters)
	return &failure{reason: reasonNoApplication, err: err}
}
