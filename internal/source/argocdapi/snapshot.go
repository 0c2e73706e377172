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

// snapshot returns last itself if nothing has changed.
func (f *follower) snapshot(ctx context.Context, last *source.Snapshot) *source.Snapshot {
	next := &source.Snapshot{}
	if err := f.failure(); err != nil {
		at := manifest.Source{File: f.client.base.String()}
		next.Errors = []*manifest.Error{{Source: at, Reason: reasonOf(err), Err: fmt.Errorf("ask Argo CD: %w", err)}}
	}
	if len(f.elsewhere) > 0 && len(f.entries) > 0 {
		next.Notes = []string{fmt.Sprintf("Argo CD's Applications for other clusters are left out: %d, for %s. "+
			"If one of those is this cluster, add it with --argocd-destination.", len(f.elsewhere), listClusters(f.elsewhere))}
	}

	if f.options.Once && len(f.options.Destinations) == 0 { // to tell whether Argo CD runs here
		next.Reads = []object.ID{{Group: app.Resource.Group, Kind: "Application"}}
	}

	same := last != nil && slices.Equal(next.Notes, last.Notes) && fmt.Sprint(next.Errors) == fmt.Sprint(last.Errors)
	outdated := slices.Collect(maps.Keys(f.changed))
	if !same {
		outdated = slices.Collect(maps.Values(f.entries))
	}
	clear(f.changed)
	for _, e := range outdated {
		before := e.published.Application
		if f.entries[nameOf(e.application)] == e && f.inScope(e.application) {
			f.publish(ctx, e)
		} else {
			e.published = publication{}
		}
		same = same && e.published.Application == before
	}
	if same {
		return last
	}
	for _, name := range slices.Sorted(maps.Keys(f.entries)) {
		if a := f.entries[name].published.Application; a != nil {
			next.Applications = append(next.Applications, a)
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
		return &failure{reason: reasonNoApplication, err: errors.New("it shows the token no Application: may its account get applications?")}
	}
	err := fmt.Errorf("no Application is for this cluster: give --argocd-destination with one of %s", listClusters(f.elsewhere))
	return &failure{reason: reasonNoApplication, err: err}
}
