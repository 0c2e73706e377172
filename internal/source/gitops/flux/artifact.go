package flux

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/driftd/driftd/internal/source/files"
	"github.com/driftd/driftd/internal/source/gitops/build"
	"github.com/driftd/driftd/internal/source/gitops/storage"
	"github.com/driftd/driftd/pkg/informer"
)

// The values of [manifest.Error.Reason] for an artifact.
const (
	reasonUnavailable = "ArtifactUnavailable" // Flux's artifact storage is down or slow
	reasonRefused     = "ArtifactInvalid"     // a Flux artifact has the wrong digest, or is unsafe or too large
)

// applied reports whether the build is of the artifact that Flux applied, and not of a checkout.
func (b *builder) applied() bool { return b.Env.Artifacts != nil }

// openApplied returns the files that Flux applied. Source-controller has already left out what the source ignores.
func (b *builder) openApplied(ctx context.Context) (*artifact, error) {
	type kept struct {
		revision string
		archive  *storage.Archive
	}
	id, source := b.App.ID, b.spec.SourceRef.id(b.App.ID.Namespace)
	// The Store keeps an artifact for as long as each update repeats this read.
	applied, err := build.Record(ctx, b.Context, func(ctx context.Context, env *build.Environment) (kept, error) {
		status := env.Status[id]
		live, unreadable := env.Cluster.Get(ctx, source)
		archive, err := env.Artifacts.Get(storage.Request{
			Source: source, Revision: status.Revision, Offered: storage.ArtifactOf(live), Attempted: status.Attempted,
		})
		return kept{status.Revision, archive}, cmp.Or(unreadable, err)
	})
	if applied.revision == "" {
		return nil, build.Uncoveredf("Flux has not applied it yet")
	}
	var dir string
	if err == nil {
		dir, err = applied.archive.Unpack()
	}
	if err != nil {
		return nil, b.explainArtifact(fmt.Errorf("the artifact of the %s at %s: %w", source, applied.revision, err))
	}
	return &artifact{Inputs: files.NewInputs(dir, path.Clean)}, nil
}

func (b *builder) explainArtifact(err error) error {
	reason := reasonUnavailable
	switch {
	case errors.Is(err, storage.ErrPending):
		return build.ErrPending
	case errors.Is(err, storage.ErrGone):
		return &build.Uncovered{Reason: err.Error()}
	case errors.Is(err, storage.ErrNoService):
		return &build.Uncovered{Reason: err.Error(), Flag: "--flux-storage"}
	case errors.Is(err, storage.ErrInvalid):
		reason = reasonRefused
	case apierrors.IsForbidden(err):
		reason = informer.ReasonForbidden
	}
	return b.App.ErrorAt(reason, "spec.sourceRef", err)
}
