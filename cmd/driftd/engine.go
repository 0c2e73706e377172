package main

import (
	"cmp"

	"github.com/spf13/pflag"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/driftd/driftd/internal/config"
	"github.com/driftd/driftd/internal/detect/engine"
	"github.com/driftd/driftd/pkg/compare"
)

// engineOptions completes a command's own engine options with the shared ones.
func (g *globals) engineOptions(c *cluster, options engine.Options) (engine.Options, error) {
	asParent := func(string) []string { return validation.IsDNS1123Subdomain(options.Set.ParentName()) }
	if err := cmp.Or(g.readConfig(), validName("set", options.Set.Name, asParent)); err != nil {
		return options, err
	}
	options.Client, options.Discovery = c.Client, c.Discovery
	options.Comparator, options.Set.Namespace = g.comparator, c.Namespace
	err := g.scope.apply(c, &options)
	return options, err
}

// readConfig reads --config once, for the sources and the engine alike.
func (g *globals) readConfig() (err error) {
	if g.comparator != nil {
		return nil
	}
	g.settings, err = config.Read(g.config)
	if err != nil {
		return err
	}
	g.settings.Strict, g.settings.GitOps = g.strict, g.sources.gitOps.enabled
	g.comparator = compare.New(g.settings.Options)
	return nil
}

// registerEngineFlags adds the flags that check and run share.
func registerEngineFlags(flags *pflag.FlagSet, options *engine.Options) {
	flags.StringVar(&options.Set.Name, "set", "",
		"also report members of the set with this `name` that are no longer declared")
	flags.BoolVar(&options.ConfirmWithDryRun, "confirm-with-dry-run", false,
		"tell a mutating webhook from an undeployed change with a dry-run apply; needs patch")
}
