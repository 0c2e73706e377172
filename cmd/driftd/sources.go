package main

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/driftd/driftd/internal/source"
	"github.com/driftd/driftd/internal/source/files"
	"github.com/driftd/driftd/pkg/informer"
	"github.com/driftd/driftd/pkg/manifest"
)

// sourceFlags say where the desired objects come from, beside the paths.
type sourceFlags struct {
	paths   pathFlags
	exclude []string
	gitOps  gitOpsFlags
	helm    helmFlags
	// stdin is set by shareInput.
	stdin []byte
	// scope is set by chooseSources. It is zero if there is a PATH.
	scope source.Scope
}

func (f *sourceFlags) register(flags *pflag.FlagSet) {
	f.paths.register(flags)
	flags.StringArrayVar(&f.exclude, "exclude", nil, "leave out files that match this `glob`; may be repeated")
	f.gitOps.register(flags)
	f.helm.register(flags)
}

// reading says how a command reads the sources and the cluster.
// The zero value reads files once, and watches the cluster.
type reading struct {
	watchFiles bool
	timing     informer.Timing
	// names, if set, are those of the only objects that will be judged.
	names []string
}

var readOnce = reading{timing: informer.Timing{Once: true}}

// paths returns the paths that a command's arguments and flags name.
func (g *globals) paths(args []string) []string {
	return slices.Concat(args, g.sources.paths.files, g.sources.paths.kustomizations)
}

// hasSources reports whether anything could declare an object.
func (g *globals) hasSources(args []string) bool {
	return len(g.paths(args)) > 0 || g.sources.helm.enabled() || g.sources.gitOps.enabled
}

// open prepares both sides of a comparison, and reads neither.
func (g *globals) open(cmd *cobra.Command, args []string, how reading) (source.Source, *cluster, error) {
	c, err := g.connect()
	if err != nil {
		return nil, nil, err
	}
	c.Open(how.timing)
	if !how.watchFiles { // a daemon waits for its path to appear
		if err := checkKinds(cmd, c, args); err != nil {
			return nil, nil, err
		}
	}
	desired, err := g.newSource(g.manifestOptions(cmd, args), c, how)
	return desired, c, err
}

func (g *globals) manifestOptions(cmd *cobra.Command, args []string) files.Options {
	stdin := cmd.InOrStdin()
	if g.sources.stdin != nil {
		stdin = bytes.NewReader(g.sources.stdin)
	}
	return files.Options{Paths: g.paths(args), Exclude: g.sources.exclude, Stdin: stdin}
}

// newSource joins all the sources that the flags name. Each follows those before it.
// For a command that can work without a cluster, c.Client may be nil.
func (g *globals) newSource(manifests files.Options, c *cluster, how reading) (source.Source, error) {
	f := &g.sources
	if err := errors.Join(f.gitOps.validate(manifests.Paths), g.readConfig()); err != nil {
		return nil, err
	}
	manifests.Tools = g.comparator.Tools()
	manifests.AnyFile = f.gitOps.enabled // as both controllers allow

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
	releases, err := f.helm.newSource(c, f.scope, f.gitOps.enabled, how.names)
	if err != nil {
		return nil, err
	}
	if releases != nil {
		sources = append(sources, releases)
	}
	if address := f.gitOps.argo.address(manifests.Paths); f.gitOps.enabled && address != "" {
		deployed, err := g.newArgoSource(address, c, how) // last, so that a slow server holds up no other source
		if err != nil {
			return nil, err
		}
		sources = append(sources, deployed)
	}
	all := source.Merge(sources...)
	if f.scope.Namespace != "" {
		all = source.Narrow(all, f.scope.Namespace, f.helm.names)
	}
	return all, nil
}

// shareInput lets several clusters be compared with manifests that can be read only once.
func (g *globals) shareInput(cmd *cobra.Command, args []string) (err error) {
	if !g.cluster.several() {
		return nil
	}
	for _, path := range g.paths(args) {
		if info, err := os.Stat(path); err == nil && info.Mode()&fs.ModeNamedPipe != 0 {
			return fmt.Errorf("%s can be read only once: for several clusters, pipe the manifests into -", path)
		}
	}
	if slices.Contains(g.paths(args), "-") {
		g.sources.stdin, err = manifest.ReadAll("stdin", cmd.InOrStdin())
	}
	return err
}
