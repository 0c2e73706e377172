package files

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/rogpeppe/go-internal/txtar"

	"github.com/driftd/driftd/pkg/manifest"
)

var update = flag.Bool("update", false, "rewrite the expected results in testdata/cases")

// TestCases loads the files of each archive from a folder "manifests", and
// compares the snapshot with the last file, "want". Lines of the comment may
// set "paths:" and "exclude:". The word hush stands for a secret.
func TestCases(t *testing.T) {
	cases, err := filepath.Glob("testdata/cases/*.txtar")
	if err != nil || len(cases) == 0 {
		t.Fatalf("no cases: %v", err)
	}
	for _, file := range cases {
		t.Run(filepath.Base(file), func(t *testing.T) {
			file, err := filepath.Abs(file)
			must(t, err)
			archive, err := txtar.ParseFile(file)
			must(t, err)
			dir := t.TempDir()
			t.Chdir(dir)
			want := &archive.Files[len(archive.Files)-1]
			for _, f := range archive.Files[:len(archive.Files)-1] {
				write(t, filepath.Join("manifests", f.Name), string(f.Data))
			}
			options := Options{Paths: []string{"manifests"}}
			for line := range strings.Lines(string(archive.Comment)) {
				switch key, value, _ := strings.Cut(line, ":"); key {
				case "paths":
					options.Paths = strings.Fields(value)
				case "exclude":
					options.Exclude = strings.Fields(value)
				}
			}
			l := newLoader(t, options)
			snapshot := l.Load()
			got := strings.ReplaceAll(render(snapshot), resolved(dir), "$DIR")
			if strings.Contains(got, "hush") {
				t.Errorf("a value is quoted:\n%s", got)
			}
			if *update {
				want.Data = []byte(got)
				must(t, os.WriteFile(file, txtar.Format(archive), 0o644))
			}
			if d := cmp.Diff(string(want.Data), got); d != "" {
				t.Errorf("snapshot (-want +got):\n%s", d)
			}
			// A watch publishes only a scan that the files still agree with.
			if compare(l.inputs(published)).kind != unchanged || !l.Load().Equal(snapshot) {
				t.Error("a second scan of the same files found a change")
			}
		})
	}
}

func render(s *manifest.Snapshot) string {
	var out strings.Builder
	name := func(o *manifest.Object) string {
		return o.APIVersion + " " + o.Kind + " " + strings.TrimPrefix(o.Namespace+"/"+o.Name, "/")
	}
	for _, o := range s.Objects {
		fmt.Fprintf(&out, "object %s: %s\n", o.Source, name(o))
	}
	for _, skipped := range s.Skipped {
		fmt.Fprintf(&out, "skipped %s: %s", skipped.Source, skipped.Reason)
		if skipped.Object != nil {
			fmt.Fprintf(&out, " [%s]%s", name(skipped.Object), skipped.Object.JSON())
		}
		if skipped.Unread {
			out.WriteString(" [unread]")
		}
		out.WriteString("\n")
	}
	for _, err := range s.Errors {
		fmt.Fprintf(&out, "%s %s\n", err.Reason, err)
	}
	return out.String()
}

// summary reads "a b(stale) !ManifestSyntax".
func summary(s *manifest.Snapshot) string {
	var words []string
	for _, o := range s.Objects {
		if o.Stale {
			words = append(words, o.Name+"(stale)")
		} else {
			words = append(words, o.Name)
		}
	}
	for _, err := range s.Errors {
		words = append(words, "!"+err.Reason)
	}
	return strings.Join(words, " ")
}

func expect(t *testing.T, s *manifest.Snapshot, want string) *manifest.Snapshot {
	t.Helper()
	if got := summary(s); got != want {
		t.Fatalf("got %q, want %q:\n%s", got, want, render(s))
	}
	return s
}

func configMaps(names ...string) string {
	var documents []string
	for _, name := range names {
		documents = append(documents, "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: "+name+"\n")
	}
	return strings.Join(documents, "---\n")
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func write(t testing.TB, file, text string) {
	t.Helper()
	must(t, os.MkdirAll(filepath.Dir(file), 0o755))
	must(t, os.WriteFile(file, []byte(text), 0o644))
}

// link makes or replaces a symbolic link in one step.
func link(t *testing.T, target, name string) {
	t.Helper()
	next := filepath.Join(filepath.Dir(name), "..next")
	must(t, os.Symlink(target, next))
	must(t, os.Rename(next, name))
}

func newLoader(t testing.TB, o Options) *Loader {
	t.Helper()
	l, err := NewLoader(o)
	must(t, err)
	return l
}

func loaderOf(t testing.TB, path string) *Loader {
	t.Helper()
	return newLoader(t, Options{Paths: []string{path}})
}

func loadText(t testing.TB, text string) *manifest.Snapshot {
	t.Helper()
	return newLoader(t, Options{Paths: []string{"-"}, Stdin: strings.NewReader(text)}).Load()
}

func resolved(path string) string {
	return targetOf(path).resolved
}
