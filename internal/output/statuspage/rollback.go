package statuspage

import (
	"fmt"
	"regexp"
	"slices"

	"github.com/driftd/driftd/internal/report"
)

// helmRelease matches only names that need no quotes in a shell. A record can be forged, and its name is pasted into one.
var helmRelease = regexp.MustCompile(`^helm:([a-z0-9][-a-z0-9]*)/([a-z0-9][-.a-z0-9]*) ([0-9]+)$`)

// rollback returns the command that deploys the present revision of an object's Helm release again, if that would undo its drift.
func rollback(o *report.Object, applications []report.Application) string {
	// Helm leaves an added field in place, and would take back a release that is under way.
	restorable := o.State == report.Missing ||
		o.State == report.Drifted && slices.ContainsFunc(o.Fields, func(f report.Field) bool { return f.Change != "added" })
	if !restorable || o.Cause == report.Release {
		return ""
	}
	for _, a := range applications {
		if a.Name != o.Application || a.State != report.Covered {
			continue
		}
		if m := helmRelease.FindStringSubmatch(a.Name + " " + a.Revision); m != nil {
			// Helm 4 fails the release if a server-side apply meets a conflict, and also if --force-conflicts meets a client-side one.
			return fmt.Sprintf("helm rollback %s %s --namespace %s --server-side=false", m[2], m[3], m[1])
		}
	}
	return ""
}
