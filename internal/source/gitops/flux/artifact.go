package flux

import (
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

// BuildApplied is the build.Builder for a live Kustomization of which there is
// no checkout. It builds the artifact of the revision that Flux applied.
func BuildApplied(ctx context.Context, c *build.Context, d *build.Declared) *build.Result {
	b := &builder{Context: c, declared: d, result: build.NewResult(d.ID.Namespace), applied: true}
	b.result.Fail(d, b.build(ctx))
	return b.result
}

// openApplied returns the files that Flux applied. Source-controller has already left out what the source ignores.
func (b *builder) openApplied(ctx context.Context) (*artifact, error) {
	source := b.spec.SourceRef.id(b.declared.ID.Namespace)
	revision := b.Revision(ctx)
	archive, err := b.Archive(ctx, source)
	if revision == "" {
		return nil, build.Uncoveredf("Flux has not applied it yet")
	}
	if err != nil {
		return nil, b.explainArtifact(revision, err)
	}
	dir, err := archive.Unpack()
	if err != nil {
		return nil, b.explainArtifact(revision, fmt.Errorf("%w: %w", storage.ErrInvalid, err))
	}
	return &artifact{Inputs: files.NewInputs(dir, path.Clean)}, nil
}

func (b *builder) explainArtifact(revision string, err error) error {
	source := b.spec.SourceRef.id(b.declared.ID.Namespace)
	err = fmt.Errorf("the artifact of the %s at %s: %w", source, revision, err)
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
	return b.declared.Errorf(reason, []string{"spec", "sourceRef"}, "%w", err)
}
