// Package cases loads drift stories and plays them on a real control plane.
//
// A case is a txtar file under test/verdicts/testdata/cases: a description, then
//
//	manifests/...  the desired state
//	setup.sh       deploys it and, maybe, tampers with it; $NS is the test's namespace
//	want           a finding on each line, as Findings spells them; empty for no drift
//
// and any other files that the setup needs. Cases need a control plane with
// controllers. Some have cluster-scoped objects, so play each only once on it.
package cases

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/driftd/driftd/internal/report"
	"github.com/driftd/driftd/test/harness"
)

// Case is one story and its right answer.
type Case struct {
	// Name is the file's path without its extension: "core/fresh-apply".
	Name        string
	Description string
	// Want is sorted.
	Want []string

	files []txtar.File
}

// All returns every case, sorted by name.
func All(t testing.TB) []Case {
	t.Helper()
	folder := os.DirFS(filepath.Join(harness.Root(t), "test", "verdicts", "testdata", "cases"))
	names, err := fs.Glob(folder, "*/*.txtar")
	if err != nil || len(names) == 0 {
		t.Fatalf("found no cases: %v", err)
	}
	all := make([]Case, len(names))
	for i, name := range names {
		text, err := fs.ReadFile(folder, name)
		if err != nil {
			t.Fatal(err)
		}
		archive := txtar.Parse(text)
		want := slices.IndexFunc(archive.Files, func(f txtar.File) bool { return f.Name == "want" })
		if want < 0 {
			t.Fatalf("%s has no file named want", name)
		}
		lines := strings.FieldsFunc(string(archive.Files[want].Data), func(r rune) bool { return r == '\n' })
		all[i] = Case{
			Name:        strings.TrimSuffix(name, ".txtar"),
			Description: strings.TrimSpace(string(archive.Comment)),
			Want:        slices.Sorted(slices.Values(lines)),
			files:       archive.Files,
		}
	}
	return all
}

// Play writes the case's files into e.Dir and runs its setup as e.Admin.
func (c Case) Play(e *harness.Env) {
	for _, f := range c.files {
		e.Write(f.Name, string(f.Data))
	}
	setup := e.Command(e.Admin, "bash", "-e", "setup.sh")
	setup.Env = append(setup.Env, "NS="+e.Namespace)
	e.Spawn(setup).Exits(0)
}

// Findings spells all in a report that is not in sync, sorted, and nil if there is nothing:
//
//	KIND/NAME missing|unknown
//	KIND/NAME modified|added|removed PATH [MANAGER]
func Findings(r *report.Report) []string {
	var lines []string
	for _, o := range r.Objects {
		name := o.Kind + "/" + o.Name
		for _, field := range harness.Fields(o) {
			lines = append(lines, name+" "+field)
		}
		if o.State != report.InSync && o.State != report.Drifted {
			lines = append(lines, name+" "+string(o.State))
		}
	}
	slices.Sort(lines)
	return lines
}
