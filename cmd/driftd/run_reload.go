package main

import (
	"github.com/driftd/driftd/internal/daemon"
	"github.com/driftd/driftd/internal/detect/engine"
	"github.com/driftd/driftd/internal/report"
)

// reloading completes the part once the files have been read. It must be the last to annotate the report.
func (g *globals) reloading(part *daemon.Reloading, c *cluster, options engine.Options) daemon.Part {
	part.Config, part.Baseline = g.settings, g.scope.baseline
	part.Annotate = func(r *report.Report) { g.annotate(r, c, options) }
	return part
}
