package hint

import (
	"slices"
	"strings"

	"github.com/driftd/driftd/internal/report"
)

// Keep returns the command that takes an object's edits into what a plan proposes, or "" if none can.
// For a Helm release, that command names the values to change.
func (in Invocation) Keep(o *report.PlannedObject) string {
	isAdoptable := func(f report.PlannedField) bool {
		return f.Effect.Blocks() && f.Manager != "" && f.Live != nil && !f.Masked && !slices.Equal(f.Live, f.Deployed)
	}
	if o.Action != report.Update || !slices.ContainsFunc(o.Fields, isAdoptable) || in.hasCredentials() {
		return ""
	}
	var source []string
	if release, ok := strings.CutPrefix(o.Application, "helm:"); ok {
		in.Paths, source = nil, []string{"--helm-releases=" + release}
	} else if slices.ContainsFunc(in.Paths, isReadOnce) {
		return ""
	}
	return shellLine(slices.Concat(in.line("adopt"), source, argument(&report.Report{}, o.Object())))
}
