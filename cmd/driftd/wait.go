package main

import (
	"github.com/spf13/cobra"

	"github.com/driftd/driftd/internal/write/apply"
)

func newWait(g *globals) *cobra.Command {
	f := &applyFlags{}
	cmd := &cobra.Command{
		Use:   "wait [PATH...] [KIND/NAME...]",
		Short: "Wait until the cluster matches the manifests and has rolled them out",
		Long: `Wait until the cluster matches the manifests and has rolled them out, whoever
deploys them. A status from before the change never counts. It only reads.

The exit status is 0 once everything is rolled out, and 2 after a failed Job, an
exceeded progress deadline, the timeout or any other error.`,
		Example: `  kubectl apply -f ./manifests && driftd wait ./manifests --timeout 5m`,
		Args:    g.chooseSources,
		RunE:    func(cmd *cobra.Command, paths []string) error { return f.run(cmd, g, paths, apply.Wait) },
	}
	f.register(cmd)
	return cmd
}
