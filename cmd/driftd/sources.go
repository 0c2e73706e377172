package main

import (
	"context"
	"errors"
	"sync"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/driftd/driftd/internal/detect/engine"
	"github.com/driftd/driftd/internal/source"
	"github.com/driftd/driftd/internal/source/files"
	"github.com/driftd/driftd/pkg/informer"
)

// sourceFlags say where the desired objects come from, beside the paths.
type sourceFlags struct {
	paths   pathFlags
	exclude []string
	gitOps  gitOpsFlags
	helm    helmFlags
	// scope is set by chooseSources. It is zero if there is a PATH.
	scope source.Scope
}

func (f *sourceFlags) register(flags *pflag.FlagSet) {
	f.paths.register(flags)
	flags.StringArrayVar(&f.exclude, "exclude", nil, "leave out files that match this `glob`; may be repeated")
	f.gitOps.register(flags)
	f.helm.register(flags)
}

// reading says how a command reads the sources and the cluster. The zero value reads files once, and watches the cluster.
type reading struct {
	watchFiles bool
	timing     informer.Timing
}

var readOnce = reading{timing: informer.Timing{Once: true}}

// paths returns the paths that a command's arguments and flags name.
func (g *options) paths(args []string) []string { return g.sources.paths.with(args) }

// hasSources reports whether anything could declare an object.
func (g *options) hasSources(args []string) bool {
	return len(g.paths(args)) > 0 || g.sources.helm.enabled() || g.sources.gitOps.enabled
}

// open prepares both sides of a comparison, and reads neither.
func (g *options) open(cmd *cobra.Command, args []string, how reading) (source.Source, *cluster, error) {
	c, err := g.connect()
	if err != nil {
		return nil, nil, err
	}
	c.Client = c.Client.WithTiming(how.timing)
	desired, err := g.newSource(g.manifestOptions(cmd, args), c, how)
	return desired, c, err
}

func (g *options) manifestOptions(cmd *cobra.Command, args []string) files.Options {
	return files.Options{Paths: g.paths(args), Exclude: g.sources.exclude, Stdin: cmd.InOrStdin()}
}

// newSource joins all the sources that the flags name. Each follows those before it.
// For a command that can work without a cluster, c.Client may be nil.
func (g *options) newSource(manifests files.Options, c *cluster, how reading) (source.Source, error) {
	f := &g.sources
	if err := errors.Join(f.gitOps.validate(manifests.Paths), g.readConfig()); err != nil {
		return nil, err
	}
	manifests.Tools = g.comparator.Tools()

	var sources []source.Source
	if len(manifests.Paths) > 0 {
		loader, err := files.NewLoader(manifests)
		if err != nil {
			return nil, err
		}
		sources = append(sources, source.Folder{Loader: loader, Namespace: c.Namespace, Once: !how.watchFiles})
	}
	if f.gitOps.enabled {
		built, err := g.newGitOpsSource(manifests, c, how)
		if err != nil {
			return nil, err
		}
		sources = append(sources, built)
	} else {
		sources = append(sources, source.NewUnfollowed(f.helm.enabled()))
	}
	releases, err := f.helm.newSource(c, f.scope, f.gitOps.enabled)
	if err != nil {
		return nil, err
	}
	if releases != nil {
		sources = append(sources, releases)
	}
	all := source.Merge(sources...)
	if f.scope.Namespace != "" {
		all = source.Narrow(all, f.scope.Namespace, f.helm.names)
	}
	return all, nil
}

// judgeOnce runs the engine until every object has a verdict. Whatever the error, call stop when done with the engine.
func judgeOnce(ctx context.Context, e *engine.Engine, desired source.Source) (stop func(), err error) {
	ctx, cancel := context.WithCancel(ctx)
	var running sync.WaitGroup
	running.Go(func() { e.Run(ctx) })
	stop = func() { cancel(); running.Wait() }
	if snapshot, err := source.Load(ctx, desired); err == nil {
		e.Declare(snapshot)
	}
	select {
	case <-e.Ready():
		return stop, nil
	case <-ctx.Done():
		return stop, errors.New("interrupted before every object was judged")
	}
}
