package main

import (
	"context"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/driftd/driftd/internal/command/daemonclient"
	"github.com/driftd/driftd/internal/output/text"
	"github.com/driftd/driftd/internal/report"
)

func newStatus(g *options) *cobra.Command {
	var output outputFlags
	var timeout time.Duration
	cmd := &cobra.Command{
		Use:   "status [URL]",
		Short: "Print a running daemon's report, as check would",
		Long: `Print a running daemon's report, as check would, and with check's exit status.

Without a URL, it finds driftd's pod in the cluster, or in --namespace, and
forwards the port itself. That needs list on pods, and create on pods/portforward.`,
		Example: `  driftd status
  driftd status http://localhost:8081 --output json`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := output.validate(); err != nil {
				return err
			}
			ctx, cancel := cmd.Context(), func() {}
			if timeout != 0 {
				ctx, cancel = context.WithTimeoutCause(ctx, timeout, fmt.Errorf("no report within --timeout %s", timeout))
			}
			defer cancel()
			r, err := g.fetchReport(ctx, cmd, args)
			if err != nil {
				return err
			}
			// The daemon's paths mean nothing here, so no file is located and no answer is spelled.
			return output.finish(cmd, r, nil, text.Commands{})
		},
	}
	output.register(cmd.Flags())
	cmd.Flags().DurationVar(&timeout, "timeout", time.Minute, "give up after this long; 0 for never")
	return cmd
}

func (g *options) fetchReport(ctx context.Context, cmd *cobra.Command, args []string) (*report.Report, error) {
	if len(args) == 1 {
		return daemonclient.Fetch(ctx, args[0])
	}
	c, err := g.connect()
	if err != nil {
		return nil, err
	}
	r, pod, err := daemonclient.FetchFromPod(ctx, c.Config, daemonclient.Search{Namespace: g.namespace, Fallback: c.Namespace})
	if err == nil {
		cmd.PrintErrln("from the pod", pod)
	}
	return r, err
}
