package hint

import (
	"slices"

	"github.com/driftd/driftd/internal/appname"
	"github.com/driftd/driftd/internal/report"
)

// Detached describes a daemon whose files the reader of a command does not have.
type Detached struct {
	// HasPaths is set if the daemon reads manifests from files.
	HasPaths bool
}

// source returns the flags that find an object's declaration in the cluster alone, and whether any do.
func (d *Detached) source(o *report.Object) (flags []string, reachable bool) {
	if d == nil {
		return nil, true
	}
	switch tool, id := appname.Split(o.Application); {
	case o.State == report.Undeclared: // beside a source, the scan also finds what kubectl apply made
		return []string{"--scan", "--helm-releases"}, true
	case o.State == report.Edited:
		return []string{"--scan"}, true
	case tool == appname.Helm:
		return []string{"--helm-releases=" + globEscaper.Replace(id.String())}, true
	case tool == appname.Flux:
		return []string{"--gitops"}, !d.HasPaths
	default: // files, and Argo CD's token
		return nil, false
	}
}

// fields narrows an undo to what the daemon reported, so that it leaves what the daemon's rules let pass.
func (d *Detached) fields(o *report.Object) (flags []string) {
	isLetPass := func(t report.Tolerated) bool { return t.Rule != "" }
	if d == nil || !slices.ContainsFunc(o.Tolerated, isLetPass) {
		return nil
	}
	for _, f := range o.Fields {
		flags = append(flags, "--field", f.Path)
	}
	return flags
}
