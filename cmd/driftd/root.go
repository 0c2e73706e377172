package main

import (
	"fmt"
	"os"
	"runtime/debug"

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
				debug.SetGCPercent(g.gcPercent(cmd, args))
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

// gcPercent trades CPU for memory. Most heaps are mostly manifests' text, which a
// collection need not even scan, so collecting more often than Go's 100 costs little.
func (g *globals) gcPercent(cmd *cobra.Command, args []string) int {
	selects := len(g.scope.only) > 0 || len(withoutObjects(cmd, args)) < len(args)
	switch {
	case cmd.Name() == "run": // a daemon is sized by its memory
		return 30
	case g.sources.helm.enabled() && !selects: // parsing CRDs and dashboards makes much garbage, and keeps little
		return 100
	case cmd.Name() == "render": // it holds no live objects
		return 200
	}
	return 50
}
