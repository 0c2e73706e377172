package main

import (
	"runtime/debug"

	"github.com/spf13/cobra"
)

// ballast stands in for a minimum heap size, which Go does not offer. Without it, a heap that is still
// small is collected every few megabytes. Its pages are never touched, so it takes no memory.
var ballast []byte //nolint:unused // it only has to stay reachable

// tuneGC trades CPU for memory. Most heaps are mostly manifests' text, which a
// collection need not even scan, so collecting more often than Go's 100 costs little.
func (g *globals) tuneGC(cmd *cobra.Command, args []string) {
	selects := len(g.scope.only) > 0 || len(withoutObjects(cmd, args)) < len(args)
	switch {
	case cmd.Name() == "run": // a daemon is sized by its memory
		debug.SetGCPercent(30)
	case g.sources.helm.enabled() && !selects: // parsing CRDs and dashboards makes much garbage, and keeps little
		debug.SetGCPercent(100)
	case cmd.Name() == "render": // it holds no live objects
		debug.SetGCPercent(200)
	default:
		ballast = make([]byte, 20<<20)
		debug.SetGCPercent(35)
	}
}
