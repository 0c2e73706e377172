package gitops_test

import (
	"bytes"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/rogpeppe/go-internal/txtar"
	"sigs.k8s.io/yaml"

	"github.com/driftd/driftd/internal/command/render"
	"github.com/driftd/driftd/internal/source"
	"github.com/driftd/driftd/internal/source/files"
	"github.com/driftd/driftd/internal/source/gitops"
)

var update = flag.Bool("update", false, "rewrite what the cases in testdata want")

// secret is the value of every Secret in the cases.
const secret = "s3cr3t"

// Each case is a repository, followed from its folder "entry". Its file "want" has the outcome.
func TestCases(t *testing.T) {
	files, err := filepath.Glob("testdata/*.txtar")
	if err != nil || len(files) == 0 {
		t.Fatalf("no cases: %v", err)
	}
	for _, file := range files {
		t.Run(strings.TrimSuffix(filepath.Base(file), ".txtar"), func(t *testing.T) {
			t.Parallel()
			archive, err := txtar.ParseFile(file)
			if err != nil {
				t.Fatal(err)
			}
			dir, want := newRepository(t), &archive.Files[len(archive.Files)-1]
			for _, f := range archive.Files[:len(archive.Files)-1] {
				write(t, dir, f.Name, string(f.Data))
			}
			snapshot, err := source.Load(t.Context(), follow(t, dir, gitops.Options{Once: true}))
			if err != nil {
				t.Fatal(err)
			}
			got := describe(t, snapshot)
			if strings.Contains(got, secret) {
				t.Errorf("a Secret's value is shown:\n%s", got)
			}
			if *update {
				want.Data = []byte(got)
				write(t, ".", file, string(txtar.Format(archive)))
			}
			if diff := cmp.Diff(string(want.Data), got); diff != "" {
				t.Errorf("outcome (-want +got):\n%s", diff)
			}
		})
	}
}

// newRepository returns a checkout of the branch main of https://git.example/fleet. A file beside it is outside.
func newRepository(t *testing.T) string {
	dir := filepath.Join(t.TempDir(), "fleet")
	write(t, dir, ".git/HEAD", "ref: refs/heads/main\n")
	write(t, dir, ".git/config", "[remote \"origin\"]\n\turl = git@git.example:fleet.git\n")
	write(t, dir, "../outside/leak.yaml", configMap("leak", secret))
	return dir
}

func configMap(name, value string) string {
	return fmt.Sprintf("{apiVersion: v1, kind: ConfigMap, metadata: {name: %s}, data: {key: %q}}\n", name, value)
}

// write makes a file, or a link if the content reads "-> TARGET".
func write(t *testing.T, dir, name, content string) {
	t.Helper()
	file := filepath.Join(dir, name)
	err := os.MkdirAll(filepath.Dir(file), 0o700)
	if target, isLink := strings.CutPrefix(content, "-> "); err == nil && isLink {
		err = os.Symlink(strings.TrimSpace(target), file)
	} else if err == nil {
		err = os.WriteFile(file, []byte(content), 0o600)
	}
	if err != nil {
		t.Fatal(err)
	}
}

func follow(t *testing.T, dir string, options gitops.Options) source.Source {
	t.Helper()
	options.Paths = []string{filepath.Join(dir, "entry")}
	loader, err := files.NewLoader(files.Options{Paths: options.Paths})
	if err != nil {
		t.Fatal(err)
	}
	follower, err := gitops.New(options)
	if err != nil {
		t.Fatal(err)
	}
	return source.Merge(source.Folder{Loader: loader, Namespace: "default", Once: options.Once}, follower)
}

// describe lists each application with its objects as render prints them, one to a line.
func describe(t *testing.T, s *source.Snapshot) string {
	var out strings.Builder
	for _, a := range s.Applications {
		if a.Name != "" {
			fmt.Fprintln(&out, a.Name)
		}
		line := func(label, text string) {
			if text != "" {
				fmt.Fprintf(&out, "  %s: %s\n", label, text)
			}
		}
		for _, err := range a.Manifests.Errors {
			line(err.Reason, err.Error())
		}
		line("uncovered", a.Uncovered)
		line("flag", a.Flag)
		for _, r := range a.Policy.Rules {
			if len(r.Paths) == 0 { // the one with paths is the same for every Application
				line("ignores", fmt.Sprint(r.Kind, "/", r.Name, " ", r.Fields, r.Managers, " ", r.Source))
			}
		}
		if a.Name == "" {
			line("objects left to the paths", fmt.Sprint(len(a.Manifests.Objects)))
			continue
		}
		var printed bytes.Buffer
		if err := render.Write(&printed, &source.Snapshot{Applications: []*source.Application{a}}); err != nil {
			t.Fatal(err)
		}
		for i, document := range strings.Split(printed.String(), "---\n# Source")[1:] {
			o := a.Manifests.Objects[i]
			compact, err := yaml.YAMLToJSON([]byte("#" + document))
			if err != nil {
				t.Fatal(err)
			}
			if slices.Contains([]string{"Kustomization", "Application"}, o.Kind) { // what they build shows below
				compact = []byte(o.Kind + " " + o.Name)
			}
			line(o.Source.String(), strings.ReplaceAll(string(compact), `"`, ""))
		}
	}
	for _, r := range s.HelmReleases {
		fmt.Fprintf(&out, "release %s/%s, with %d secrets\n", r.Namespace, r.Name, len(r.Secrets))
	}
	return out.String()
}
