// Package hint writes the commands that answer a finding, for every output that offers one.
// A command works when it is pasted, on the same cluster and the same object, or it is not given.
package hint

import (
	"bytes"
	"slices"
	"strings"

	"github.com/driftd/driftd/internal/detect/selection"
	"github.com/driftd/driftd/internal/phrase"
	"github.com/driftd/driftd/internal/report"
	"github.com/driftd/driftd/internal/secret"
	"github.com/driftd/driftd/pkg/object"
)

// Commands holds the command lines that answer findings, complete but for the object.
// One that cannot work with the present sources is nil. The zero value offers nothing.
type Commands struct {
	UndoLine, AdoptLine, AcceptLine []string
	// CanUndo reports whether undo would take anything back. If it is nil, no undo is offered.
	CanUndo func(object.ID) bool
	// Detached is set if the commands are pasted where the daemon's files are not, as when it
	// runs in a pod. The lines then have no source, and each command names its object's own.
	Detached *Detached
}

// Hint is one thing that can be done about a finding.
type Hint struct {
	// Verb is "undo it", "keep it" or "live with it".
	Verb string
	// Command is quoted for a POSIX shell.
	Command string
}

// For returns the commands that can answer the findings of an object in a report.
func (c Commands) For(r *report.Report, o *report.Object) []Hint {
	hints := []Hint{{"undo it", c.Undo(r, o)}, {"keep it", c.adopt(r, o)}, {"live with it", c.accept(r, o)}}
	return slices.DeleteFunc(hints, func(h Hint) bool { return h.Command == "" })
}

// Undo returns the command that takes back what was done by hand to an object, or "" if none can.
func (c Commands) Undo(r *report.Report, o *report.Object) string {
	if !hasFindings(o) || c.UndoLine == nil || c.CanUndo == nil || !c.CanUndo(o.ID()) {
		return ""
	}
	return c.complete(c.UndoLine, r, o, c.Detached.fields(o)...)
}

func (c Commands) adopt(r *report.Report, o *report.Object) string {
	isSecret := secret.Is(o.ID())
	edited := o.State == report.Drifted && !slices.ContainsFunc(o.Fields, isUnadoptable)
	if !edited && o.State != report.Undeclared || isSecret || o.Rendered {
		return ""
	}
	if slices.ContainsFunc(o.Fields, looksUnclear) {
		return c.complete(c.AdoptLine, r, o, "--cause=edit,unclear")
	}
	return c.complete(c.AdoptLine, r, o)
}

// looksUnclear reports whether adopt will find a field's cause unclear.
// That includes a removal that a daemon saw being made, since adopt will not have seen it.
func looksUnclear(f report.Field) bool {
	return f.Cause == report.Unclear || f.Manager == "" || f.Change == "removed"
}

// isUnadoptable is true of what adopt leaves: a release, a hidden value, and a variable.
func isUnadoptable(f report.Field) bool {
	return f.Cause == report.Release || f.Masked || bytes.Contains(f.Desired, []byte("${"))
}

func (c Commands) accept(r *report.Report, o *report.Object) string {
	if !hasFindings(o) {
		return ""
	}
	return c.complete(c.AcceptLine, r, o)
}

// DropStale returns the command that drops a baseline's stale entries, or "".
func (c Commands) DropStale() string {
	if c.AcceptLine == nil || c.Detached != nil {
		return ""
	}
	return phrase.Command(c.AcceptLine) + " --drop-stale"
}

func hasFindings(o *report.Object) bool { return o.State != report.InSync && o.State != report.Unknown }

// complete adds an object to a line.
func (c Commands) complete(line []string, r *report.Report, o *report.Object, more ...string) string {
	source, reachable := c.Detached.source(o)
	if line == nil || !reachable {
		return ""
	}
	return phrase.Command(slices.Concat(line, source, argument(r, o), more))
}

// argument names one object and no other.
func argument(r *report.Report, o *report.Object) []string {
	kind, group := o.Kind, o.ID().Group
	isNamesake := func(other *report.Object) bool {
		return other.Kind == o.Kind && other.Name == o.Name && other.ID().Group != group
	}
	if slices.ContainsFunc(r.Objects, isNamesake) {
		kind += "." + group
	}
	name := globEscaper.Replace(strings.TrimPrefix(o.Namespace+"/"+kind+"/"+o.Name, "/"))
	if !selection.NamesObjects(name) {
		return []string{"--only", name}
	}
	return []string{name}
}

var globEscaper = strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`)
