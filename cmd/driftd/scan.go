package main

import (
	"fmt"
	"slices"

	"github.com/spf13/pflag"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/driftd/driftd/internal/detect/scan"
	"github.com/driftd/driftd/internal/wildcard"
	"github.com/driftd/driftd/pkg/informer"
)

type scanFlags struct {
	namespaces []string
}

func (f *scanFlags) register(flags *pflag.FlagSet) {
	flags.StringArrayVar(&f.namespaces, "scan", nil,
		"also report what people made or edited and nothing declares: "+
			"in the whole cluster, or with --scan=`namespace` (a glob); may be repeated")
	flags.Lookup("scan").NoOptDefVal = bare
}

func (f *scanFlags) enabled() bool { return len(f.namespaces) > 0 }

// scanOptions returns what the flags and --config say of the scan, or nil if it is off. Call it after open.
func (g *globals) scanOptions(c *cluster, args []string) (*scan.Options, error) {
	if !g.scan.enabled() {
		return nil, nil
	}
	for _, pattern := range g.scan.namespaces {
		if pattern != bare && !wildcard.IsNamespace(pattern) {
			const want = "the name of one namespace, or a glob; repeat the flag for more"
			return nil, fmt.Errorf("--scan=%s: want %s", pattern, want)
		}
	}
	options := &scan.Options{Exclude: g.settings.Scan.Exclude}
	options.Namespaces, options.Implied, options.Fallback = g.scannedNamespaces(), g.sources.scope.Implied, c.Namespace
	// By default nothing says that the sources are all there is: a pipeline may deploy with kubectl apply.
	options.HasSources = g.hasSources(args) && !options.Implied
	if options.Implied {
		options.Followed = []string{"Helm", "Flux"}
	}
	if options.Implied && g.sources.gitOps.argo.address(nil) != "" {
		options.Followed = append(options.Followed, "Argo CD")
	}
	if chosen := g.scope.selection; chosen != nil {
		options.Wants = func(served *informer.Discovery, kind schema.GroupKind) bool {
			return chosen.MayMatch(served, kind)
		}
	}
	return options, nil
}

// scannedNamespaces returns names and globs, or nil for the whole cluster.
func (g *globals) scannedNamespaces() []string {
	namespaces := slices.Clone(g.scan.namespaces)
	for i, pattern := range namespaces {
		if pattern == bare {
			namespaces[i] = g.sources.scope.Namespace
		}
	}
	if slices.Contains(namespaces, "") {
		return nil
	}
	return slices.Compact(slices.Sorted(slices.Values(namespaces)))
}
