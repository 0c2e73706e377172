package main

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/pflag"

	"github.com/driftd/driftd/internal/detect/engine"
	"github.com/driftd/driftd/internal/detect/scan"
	"github.com/driftd/driftd/internal/report"
)

type scanFlags struct {
	namespaces []string
}

func (f *scanFlags) register(flags *pflag.FlagSet) {
	flags.StringArrayVar(&f.namespaces, "scan", nil,
		"also report what people made or edited and nothing declares: in the whole cluster, or with --scan=`namespace` (a glob); may be repeated")
	flags.Lookup("scan").NoOptDefVal = bare
}

func (f *scanFlags) enabled() bool { return len(f.namespaces) > 0 }

// scanOptions returns what the flags and --config say of the scan, or nil if it is off.
func (g *options) scanOptions(args []string) (*scan.Options, error) {
	if !g.scan.enabled() {
		return nil, nil
	}
	for _, pattern := range g.scan.namespaces {
		if err := scan.CheckNamespace(pattern); err != nil && pattern != bare {
			return nil, fmt.Errorf("--scan=%s: %w", pattern, err)
		}
	}
	if err := g.readConfig(); err != nil {
		return nil, err
	}
	options := &scan.Options{HasSources: g.hasSources(args), Exclude: g.settings.Scan.Exclude}
	options.Namespaces = g.scannedNamespaces()
	return options, nil
}

// scannedNamespaces returns names and globs, or nil for the whole cluster.
func (g *options) scannedNamespaces() []string {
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

// scanOnce returns the report of an engine that is ready, and was made with the judging options. Unless options is nil, the scan is in it.
func scanOnce(ctx context.Context, e *engine.Engine, judging engine.Options, options *scan.Options) (*report.Report, error) {
	if options == nil {
		return e.Report(), nil
	}
	options.Engine, options.Judging = e, judging
	scanner := scan.New(*options)
	if scanner.Run(ctx); ctx.Err() != nil {
		return nil, errors.New("interrupted before the scan was complete")
	}
	r := e.Report()
	scanner.Annotate(r)
	return r, nil
}
