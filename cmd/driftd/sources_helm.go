package main

import (
	"errors"
	"slices"

	"github.com/spf13/pflag"

	"github.com/driftd/driftd/internal/cluster/kubeconfig"
	"github.com/driftd/driftd/internal/source"
	"github.com/driftd/driftd/internal/source/helm"
)

// helmFlags select the Helm releases to follow.
type helmFlags struct {
	releases, trust []string
}

func (f *helmFlags) register(flags *pflag.FlagSet) {
	flags.StringArrayVar(&f.releases, "helm-releases", nil,
		"judge Helm releases by Helm's own records: all, or those that match =`NAMESPACE/NAME` (globs); "+
			"may be repeated")
	flags.Lookup("helm-releases").NoOptDefVal = bare
	flags.StringArrayVar(&f.trust, "helm-trust", nil,
		"let Helm's records in this `namespace` cause repairs outside it; may be repeated")
}

func (f *helmFlags) enabled() bool { return len(f.releases) > 0 }

// patterns parses the values of --helm-releases.
func (f *helmFlags) patterns() ([]helm.Pattern, error) {
	written := slices.DeleteFunc(slices.Clone(f.releases), func(text string) bool { return text == bare })
	patterns, err := helm.ParsePatterns(written)
	if slices.Contains(f.releases, bare) {
		patterns = append(patterns, helm.Any())
	}
	return patterns, err
}

// names reports whether a pattern that the user wrote selects an application.
func (f *helmFlags) names(application string) bool {
	patterns, _ := f.patterns() // newSource has returned the error
	return helm.Names(patterns, application)
}

// newSource returns the source of Helm releases, or nil if there is none to follow.
// Declared is set if earlier sources may name releases, as Flux does.
func (f *helmFlags) newSource(c *cluster, scope source.Scope, declared bool, names []string) (source.Source, error) {
	switch {
	case !f.enabled() && !declared && len(f.trust) > 0:
		return nil, errors.New("--helm-trust needs --helm-releases or --gitops")
	case !f.enabled() && (!declared || c.Client == nil):
		return nil, nil
	case c.Client == nil:
		return nil, kubeconfig.ErrNoCluster
	}
	patterns, err := f.patterns()
	if err != nil {
		return nil, err
	}
	return helm.New(helm.Options{
		Client: c.Client, Discovery: c.Discovery, Config: c.Config, Namespace: c.Namespace,
		Patterns: patterns, Names: names, Scope: scope, Declared: declared, Trust: f.trust,
	})
}
