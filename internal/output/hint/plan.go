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
	flags := in.Command.Flags()
	release, isHelm := strings.CutPrefix(o.Application, "helm:")
	gitOps, _ := flags.GetBool("gitops") // a command without the flag builds nothing
	switch {
	case isHelm:
		in.Paths, source = nil, []string{"--helm-releases=" + release}
	case gitOps && (flags.Changed("application") || flags.Changed("argocd-destination")):
		return "" // adopt builds only the applications that the checkout declares, and knows to be in this cluster
	case !gitOps && o.Application != "" && o.Namespace != "" && !flags.Changed("namespace"):
		source = []string{"--namespace", o.Namespace} // the plan had it from the deployer
	}
	in.withoutDeployer = true
	if in.readsAPipe() {
		return ""
	}
	return shellLine(slices.Concat(in.line("adopt"), source, argument(&report.Report{}, o.Object())))
}
