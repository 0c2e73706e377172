package main

import (
	"fmt"
	"io"
	"log/slog"

	"github.com/go-logr/logr"
	"github.com/spf13/pflag"
	"k8s.io/klog/v2"

	"github.com/driftd/driftd/internal/config"
	"github.com/driftd/driftd/internal/report"
	"github.com/driftd/driftd/pkg/compare"
)

// globals holds the flags that all commands share, and builds what they describe.
type globals struct {
	cluster             clusterFlags
	namespace           string
	allNamespaces       bool
	scope               scopeFlags
	config              string
	sources             sourceFlags
	scan                scanFlags
	strict              bool
	logFormat, logLevel string

	// readConfig sets these two.
	settings   config.Config
	comparator *compare.Comparator

	log *slog.Logger
}

func (g *globals) register(flags *pflag.FlagSet) {
	g.cluster.register(flags)
	flags.StringVarP(&g.namespace, "namespace", "n", "",
		"with no PATH, only this `namespace`; "+
			"with one, the namespace for objects that name none (default: the context's)")
	flags.BoolVarP(&g.allNamespaces, "all-namespaces", "A", false, "with no PATH, every namespace; that is the default")
	flags.StringVar(&g.config, "config", "", "`file` with ignore rules and manager classes")
	g.sources.register(flags)
	flags.BoolVar(&g.strict, "strict", false, "also report what webhooks and unlisted managers added")
	flags.StringVar(&g.logFormat, "log-format", "text", "text or json")
	flags.StringVar(&g.logLevel, "log-level", "info", "debug, info, warn or error")
}

func (g *globals) startLogging(w io.Writer) error {
	var level slog.Level
	if level.UnmarshalText([]byte(g.logLevel)) != nil {
		return fmt.Errorf("--log-level %q: want debug, info, warn or error", g.logLevel)
	}
	switch options := (&slog.HandlerOptions{Level: level}); g.logFormat {
	case "text":
		g.log = slog.New(slog.NewTextHandler(w, options))
	case "json":
		g.log = slog.New(slog.NewJSONHandler(report.EscapeJSON(w), options))
	default:
		return fmt.Errorf("--log-format %q: want text or json", g.logFormat)
	}
	// client-go logs the errors that it also returns, and driftd reports each of those once.
	klog.SetLogger(logr.Discard())
	if level == slog.LevelDebug {
		klog.SetSlogLogger(g.log.With("from", "client-go"))
	}
	return nil
}
