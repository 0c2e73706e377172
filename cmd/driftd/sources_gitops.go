package main

import (
	"errors"
	"log/slog"

	"github.com/spf13/pflag"

	"github.com/driftd/driftd/internal/source"
	"github.com/driftd/driftd/internal/source/files"
	"github.com/driftd/driftd/internal/source/gitops"
)

// gitOpsFlags say whether to follow Flux and Argo CD, and in which checkouts.
type gitOpsFlags struct {
	enabled bool
	repos   []string
}

func (f *gitOpsFlags) register(flags *pflag.FlagSet) {
	flags.BoolVar(&f.enabled, "gitops", false, "follow the Flux Kustomizations and Argo CD Applications that the manifests declare")
	flags.StringArrayVar(&f.repos, "repo", nil, "with --gitops, a checkout of another repository, as `URL=DIR` or URL#REVISION=DIR; may be repeated")
}

func (f *gitOpsFlags) validate(paths []string) error {
	switch {
	case !f.enabled && len(f.repos) > 0:
		return errors.New("--repo needs --gitops")
	case f.enabled && len(paths) == 0:
		return errors.New("--gitops needs the path of the manifests to start from, as in: clusters/production --gitops")
	}
	return nil
}

func (f *gitOpsFlags) newSource(manifests files.Options, c *cluster, how reading, log *slog.Logger) (source.Source, error) {
	return gitops.New(gitops.Options{
		Paths: manifests.Paths, Repos: f.repos, Overlay: manifests.Overlay, Client: c.Client,
		Once: !how.watchFiles, NoWrites: !how.watchFiles, Log: log,
	})
}
