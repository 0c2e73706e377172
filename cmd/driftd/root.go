package main

import (
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/driftd/driftd/internal/version"
)

func newRoot() *cobra.Command {
	g := &globals{}
	root := &cobra.Command{
		Use:   "driftd",
		Short: "Tell when a Kubernetes cluster stops matching its manifests",
		Long: `driftd compares a cluster with its manifests, and says which object and which
field differ, and who changed them. It needs only get, list and watch.`,
		Example: `  driftd check
  driftd check -n shop deploy/web
  driftd undo -n shop deploy/web`,
		Version:                    version.Get().Version,
		SilenceUsage:               true,
		SilenceErrors:              true,
		SuggestionsMinimumDistance: 2,
		PersistentPreRunE: func(cmd *cobra.Command, args []string) error {
			if os.Getenv("GOGC") == "" {
				g.tuneGC(cmd, args)
			}
			return g.startLogging(cmd.ErrOrStderr())
		},
	}
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w (see %s --help)", err, cmd.CommandPath())
	})
	g.register(root.PersistentFlags())
	root.AddCommand(g.scoped(newCheck(g)), g.scoped(newRun(g)), g.scoped(newApply(g)), g.scoped(newWait(g)))
	root.AddCommand(g.selective(newAccept(g)), g.scoped(newAdopt(g)),
		g.scoped(newUndo(g)), g.selective(newPlan(g)), newStatus(g), newHistory(g))
	root.AddCommand(newPause(g), newResume(g), newNotifyTest(g), newRBAC(g), newRender(g), newVersion())
	completeFlags(root, g)
	nameAsPlugin(root, os.Args[0])
	return root
}
