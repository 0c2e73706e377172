package main

import (
	"errors"

	"github.com/spf13/pflag"

	"github.com/driftd/driftd/internal/source"
	"github.com/driftd/driftd/internal/source/files"
	"github.com/driftd/driftd/internal/source/gitops"
)

// gitOpsFlags say whether to follow Flux and Argo CD, and in which checkouts.
type gitOpsFlags struct {
	enabled bool
	repos   []string
	storage string
	// proposal is set if the checkout stands for a pull request.
	proposal *proposal
	argo     argoFlags
}

// proposal has what a plan knows of the applications to build, beside what the checkout declares.
type proposal struct {
	application  string
	destinations []string
}

func (f *gitOpsFlags) register(flags *pflag.FlagSet) {
	flags.BoolVar(&f.enabled, "gitops", false,
		"follow the Flux Kustomizations and Argo CD Applications that the manifests declare, "+
			"or with no PATH those in the cluster")
	flags.StringArrayVar(&f.repos, "repo", nil,
		"with --gitops, a checkout of another repository, as `URL=DIR` or URL#REVISION=DIR; may be repeated")
	flags.StringVar(&f.storage, "flux-storage", "",
		"with --gitops and no PATH, fetch Flux's artifacts from this `URL`, and not from their Service")
	f.argo.register(flags)
}

func (f *gitOpsFlags) validate(paths []string) error {
	switch {
	case !f.enabled && len(f.repos) > 0:
		return errors.New("--repo needs --gitops")
	case f.storage != "" && (!f.enabled || len(paths) > 0):
		return errors.New("--flux-storage needs --gitops, and no PATH")
	case len(f.repos) > 0 && len(paths) == 0:
		return errors.New("--repo needs the path of the manifests to start from, as in: clusters/production --gitops")
	}
	return f.argo.validate(paths, f.enabled)
}

func (g *globals) newGitOpsSource(manifests files.Options, c *cluster, how reading) (source.Source, error) {
	f := &g.sources.gitOps
	options := gitops.Options{
		Paths: manifests.Paths, Repos: f.repos, Overlay: manifests.Overlay,
		Client: c.Client, Discovery: c.Discovery, Config: c.Config,
		Scope: g.sources.scope, Namespace: c.Namespace, FluxStorage: f.storage,
		SkipArgoCD: f.argo.address(manifests.Paths) != "", Once: !how.watchFiles, Log: g.log,
	}
	if f.proposal != nil {
		options.Proposal, options.Application = true, f.proposal.application
		options.ArgoCDDestinations = f.proposal.destinations
	}
	return gitops.New(options)
}

// forProposal keeps the flags that are about a checkout, and drops those that say where to ask the deployer.
func (f *gitOpsFlags) forProposal(application string) gitOpsFlags {
	return gitOpsFlags{enabled: f.enabled, repos: f.repos, proposal: &proposal{application, f.argo.destinations}}
}
