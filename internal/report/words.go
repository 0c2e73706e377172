package report

import (
	"cmp"
	"encoding/json"
	"strings"

	"github.com/driftd/driftd/internal/phrase"
)

// Author is who made a write, as far as that is known.
type Author struct {
	Manager      string `json:"manager,omitempty"`
	User         string `json:"user,omitempty"`
	Impersonator string `json:"impersonator,omitempty"`
}

// String reads "ada (kubectl-edit)", or "root as ada (kubectl-edit)", or has whichever part is known.
func (a Author) String() string {
	user := a.User
	if a.Impersonator != "" {
		user = a.Impersonator + " as " + user
	}
	if user != "" && a.Manager != "" {
		return user + " (" + a.Manager + ")"
	}
	return user + a.Manager
}

// Author returns who wrote the field.
func (f Field) Author() Author { return Author{f.Manager, f.User, f.Impersonator} }

// Author returns who made or deleted the whole object.
func (o *Object) Author() Author { return Author{o.Manager, o.User, o.Impersonator} }

// Words reads "in sync".
func (s State) Words() string { return strings.ReplaceAll(string(s), "_", " ") }

// Verdict reads "drifted (edit)", or "missing".
func (o *Object) Verdict() string {
	if o.Cause == "" || o.Cause == Unclear {
		return o.State.Words()
	}
	return o.State.Words() + " (" + string(o.Cause) + ")"
}

// Brief returns one side of a Field for a line of text: cut short if it is long, and "(absent)" if there is none.
func Brief(value json.RawMessage) string { return cmp.Or(phrase.Cut(string(value), 200), "(absent)") }

// SourceFile drops the line from a source such as "web.yaml:7".
func SourceFile(source string) string {
	if file, found := strings.CutSuffix(strings.TrimRight(source, "0123456789"), ":"); found {
		return file
	}
	return source
}
