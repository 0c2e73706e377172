package flux

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"

	"github.com/driftd/driftd/internal/source/files"
	"github.com/driftd/driftd/internal/source/gitops/build"
	"github.com/driftd/driftd/internal/source/gitops/repository"
	"github.com/driftd/driftd/pkg/informer"
	"github.com/driftd/driftd/pkg/manifest"
	"github.com/driftd/driftd/pkg/object"
)

// maxSourceDepth bounds sources that are made from other sources.
const maxSourceDepth = 4

// sourceSpec has the fields of a GitRepository, an OCIRepository and a Bucket that decide its files.
type sourceSpec struct {
	URL        string `json:"url"`
	Endpoint   string `json:"endpoint"`
	BucketName string `json:"bucketName"`
	Ref        struct {
		Commit string `json:"commit"`
		Digest string `json:"digest"`
		Name   string `json:"name"`
		SemVer string `json:"semver"`
		Tag    string `json:"tag"`
		Branch string `json:"branch"`
	} `json:"ref"`
	Ignore         string   `json:"ignore"`
	SparseCheckout []string `json:"sparseCheckout"`
	Include        []struct {
		Repository reference `json:"repository"`
		FromPath   string    `json:"fromPath"`
		ToPath     string    `json:"toPath"`
	} `json:"include"`
}

// artifact is the files of a source.
type artifact struct {
	*files.Inputs
	// filter is nil if all the files count.
	*filter
}

// open returns the files of the source that an object in namespace refers to.
func (b *builder) open(ctx context.Context, ref reference, namespace string, depth int) (*artifact, error) {
	id := ref.id(namespace)
	switch {
	case ref.Kind == "" || ref.Name == "":
		return nil, errors.New("the reference to its source needs a kind and a name")
	case depth > maxSourceDepth:
		return nil, b.App.Errorf(build.ReasonCycle, "spec.sourceRef", "the source %s is made from itself", id)
	case ref.Kind == externalArtifact:
		return b.generate(ctx, id, depth)
	}
	var source struct {
		Spec sourceSpec `json:"spec"`
	}
	found, err := b.find(ctx, id, &source)
	if err != nil {
		return nil, err
	}
	s := source.Spec
	if !found && id.Name != repository.FluxSystem {
		return nil, build.Uncoveredf("its source, the %s, is neither declared nor to be found in a cluster", id)
	}
	revision := cmp.Or(s.Ref.Commit, s.Ref.Digest, s.Ref.Name, s.Ref.SemVer, s.Ref.Tag, s.Ref.Branch)
	url := cmp.Or(s.URL, path.Join(s.Endpoint, s.BucketName))
	folder, err := b.Checkout(ctx, url, revision)
	if err != nil && id.Kind != gitRepository { // an image's tag is not one that git would know
		folder, err = b.Checkout(ctx, url, "")
	}
	if err != nil && id.Name == repository.FluxSystem {
		folder, err = b.Checkout(ctx, repository.FluxSystem, "")
	}
	if err != nil {
		return nil, err
	}
	own := &artifact{Inputs: folder.Inputs, filter: newFilter(folder.Inputs, s)}
	if len(s.Include) == 0 {
		return own, nil
	}
	included := fileMap{}
	for _, include := range s.Include {
		other, err := b.open(ctx, reference{Kind: ref.Kind, Name: include.Repository.Name}, id.Namespace, depth+1)
		if err != nil {
			return nil, err
		}
		to := cmp.Or(include.ToPath, include.Repository.Name)
		if err := included.copyDir(other, path.Clean(include.FromPath), to, nil); err != nil {
			return nil, err
		}
	}
	return own.with(included)
}

// with returns the artifact with the files that its source includes, less those that it ignores.
func (a *artifact) with(included fileMap) (*artifact, error) {
	all := fileMap{}
	if err := all.copyDir(a, ".", ".", nil); err != nil {
		return nil, err
	}
	for name, file := range included {
		ignored, err := a.ignores(name)
		if err != nil {
			return nil, err
		}
		if !ignored {
			all[name] = file
		}
	}
	return all.artifact(), nil
}

// find decodes a source as it is in the cluster, or else as it is declared. Flux's own needs neither.
func (b *builder) find(ctx context.Context, id object.ID, into any) (bool, error) {
	live, err := b.LiveSpec(ctx, id)
	declared := b.Declared(ctx, id)
	if live != nil && (declared == nil || !b.Env.Proposal) {
		if err := build.Decode(live.Body, into); err != nil {
			return false, fmt.Errorf("its source, the %s: %w", id, err)
		}
		return true, nil
	}
	if declared != nil {
		return true, declared.Decode(into)
	}
	if err != nil && id.Name != repository.FluxSystem {
		return false, b.App.Errorf(informer.Reason(err), "spec.sourceRef", "read its source, the %s: %w", id, err)
	}
	return false, nil
}

// has reports whether an entry that is not a folder is in the artifact. No link
// is, as source-controller archives only regular files; one that leads out of the repository is an error.
func (a *artifact) has(file string, entry fs.DirEntry) (bool, error) {
	if omitted, err := a.omits(file); omitted || err != nil {
		return false, err
	}
	if !entry.Type().IsRegular() {
		if _, err := a.Stat(file); errors.Is(err, manifest.ErrOutside) {
			return false, err
		}
	}
	return entry.Type().IsRegular(), nil
}
