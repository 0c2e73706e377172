package main

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/driftd/driftd/internal/command/check"
	"github.com/driftd/driftd/internal/command/daemonclient"
	"github.com/driftd/driftd/internal/output/format"
	"github.com/driftd/driftd/internal/report"
)

type statusFlags struct {
	remoteFlags
	output outputFlags
}

func newStatus(g *globals) *cobra.Command {
	f := &statusFlags{}
	cmd := &cobra.Command{
		Use:   "status [URL] [KIND/NAME...]",
		Short: "Print a running daemon's report, as check would",
		Long: `Print a running daemon's report, as check would, and with check's exit status.
--namespace and KIND/NAME narrow it.

Without a URL, it finds driftd's pod in the cluster and forwards the port itself.
That needs list on pods, and create on pods/portforward. A --namespace that is
the pod's own only helps to find it.`,
		Example: `  driftd status
  driftd status -n shop deploy/web
  driftd status --all-contexts
  driftd status http://localhost:8081 --output json`,
		RunE: func(cmd *cobra.Command, args []string) error { return f.status(cmd, g, args) },
	}
	flags := cmd.Flags()
	f.output.register(flags)
	g.cluster.registerSeveral(flags)
	g.scope.registerOnly(flags)
	f.register(flags, time.Minute, "give up after this long; 0 for never")
	return cmd
}

func (f *statusFlags) status(cmd *cobra.Command, g *globals, args []string) error {
	urls := withoutObjects(cmd, args)
	switch {
	case len(urls) > 1:
		return fmt.Errorf("%s: want one URL, and objects as KIND/NAME", strings.Join(urls, " "))
	case len(urls) == 1 && g.cluster.several():
		return errors.New("give a URL or several contexts, not both")
	}
	err := errors.Join(f.output.validate(), validateOwnNamespace(f.ownNamespace), g.scope.parse(args, urls))
	if err != nil {
		return err
	}
	results, err := g.eachCluster(cmd, func(g *globals) (format.Result, error) {
		r, err := f.fetch(cmd, g, urls)
		return format.Result{Report: r}, err
	})
	if err != nil {
		return err
	}
	// The daemon's paths mean nothing here, so no file is located.
	return f.output.finish(cmd, results, nil, g.cluster.several())
}

// fetch returns one daemon's report, narrowed.
func (f *statusFlags) fetch(cmd *cobra.Command, g *globals, urls []string) (*report.Report, error) {
	ctx, cancel := f.context(cmd, "report")
	defer cancel()
	narrowing := check.Narrowing{Namespace: g.narrowedTo(), Selection: g.scope.selection}
	if len(urls) == 1 {
		r, err := daemonclient.Fetch(ctx, urls[0])
		if err == nil {
			narrowing.Apply(r)
		}
		return r, err
	}
	c, pod, err := f.forward(ctx, g, &narrowing.Namespace)
	if err != nil {
		return nil, err
	}
	r, err := daemonclient.Fetch(ctx, pod.Address)
	if err != nil {
		return nil, fmt.Errorf("read the report of the pod %s: %w", pod.Name, err)
	}
	if !g.cluster.oneOfSeveral {
		cmd.PrintErrln("from the pod", pod.Name)
	}
	if narrowing.Selection != nil {
		narrowing.Kinds, err = c.Client.Discover(ctx)
		if err != nil {
			return nil, err
		}
	}
	narrowing.Apply(r)
	r.Cluster = cmp.Or(g.cluster.name, r.Cluster, c.Name)
	return r, nil
}
