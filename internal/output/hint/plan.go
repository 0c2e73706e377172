package hint

import (
	"slices"

	"github.com/driftd/driftd/internal/appname"
	"github.com/driftd/driftd/internal/phrase"
	"github.com/driftd/driftd/internal/report"
)

// Keep returns the command that takes an object's edits into what a plan proposes, or "" if none can take them all.
// For a Helm release, that command names the values to change.
func (in Invocation) Keep(o *report.PlannedObject) string {
	if o.Action != report.Update || !isAdoptable(o) || in.hasCredentials() {
		return ""
	}
	var source []string
	flags := in.Command.Flags()
	tool, release := appname.Split(o.Application)
	gitOps, _ := flags.GetBool("gitops") // a command without the flag builds nothing
	switch {
	case tool == appname.Helm:
		in.Paths, source = nil, []string{"--helm-releases=" + release.String()}
	case o.Rendered:
		return ""
	case gitOps && (flags.Changed("application") || flags.Changed("argocd-destination")):
		return "" // adopt builds only the applications that the checkout declares, and knows to be in this cluster
	case !gitOps && o.Application != "" && o.Namespace != "" && !flags.Changed("namespace"):
		source = []string{"--namespace", o.Namespace} // the plan had it from the deployer
	}
	in.withoutDeployer = true
	if in.readsAPipe() {
		return ""
	}
	return phrase.Command(slices.Concat(in.line("adopt"), source, argument(&report.Report{}, o.Object())))
}

// isAdoptable reports whether the deploy would wipe out edits, and adopt would take each of them.
// It takes no removal, which it cannot tell from what the proposal adds.
func isAdoptable(o *report.PlannedObject) bool {
	lost := slices.DeleteFunc(slices.Clone(o.Fields), func(f report.PlannedField) bool {
		return !f.Effect.Blocks() || slices.Equal(f.Live, f.Deployed)
	})
	return len(lost) > 0 && !slices.ContainsFunc(lost, func(f report.PlannedField) bool {
		return f.Manager == "" || f.Live == nil || f.Masked
	})
}
