package git

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"
)

// testdata/reftable is that of a repository with blocks of 256 bytes: a first commit with the annotated
// tag v1 and the branches old-1 to old-12, a second commit on main, and then old-3 deleted.
func TestReftable(t *testing.T) {
	const first, second = "5096eb9e470599c072b69596d6b2270f5479fd4a", "4cec3fd24a8297f0399a7538ef528671d78aeb95"
	dir := t.TempDir()
	if err := os.CopyFS(filepath.Join(dir, ".git"), os.DirFS("testdata")); err != nil {
		t.Fatal(err)
	}
	write(t, dir, ".git/HEAD", reftableHead)
	r := Open(dir)
	if r.Commit != second || r.Branch != "main" {
		t.Errorf("it is on %q at %q, want main at %s", r.Branch, r.Commit, second)
	}
	for name, want := range map[string][]string{"v1": {first}, "old-9": {first}, "old-3": nil} {
		if got := r.Resolve(name); !slices.Equal(got, want) {
			t.Errorf("%s leads to %v, want %v", name, got, want)
		}
	}
}

func TestATableThatIsCutShortDoesNoHarm(t *testing.T) {
	tables, _ := filepath.Glob("testdata/reftable/*.ref")
	table, err := os.ReadFile(tables[0])
	if err != nil {
		t.Fatal(err)
	}
	whole := map[string]string{}
	readReftable(table, whole)
	for length := range table {
		part := map[string]string{}
		readReftable(table[:length], part)
		for name, value := range part {
			if value != whole[name] {
				t.Fatalf("the first %d bytes give %s = %q", length, name, value)
			}
		}
	}
}

func TestModified(t *testing.T) {
	for _, version := range []string{"2", "4"} {
		dir := t.TempDir()
		run := func(args ...string) {
			settings := []string{"-C", dir, "-c", "user.name=t", "-c", "user.email=t@example.com", "-c", "index.version=" + version}
			if out, err := exec.CommandContext(t.Context(), "git", append(settings, args...)...).CombinedOutput(); err != nil {
				t.Fatalf("git %v: %v: %s", args, err, out)
			}
		}
		want := func(file string, modified bool) {
			t.Helper()
			if got := Open(dir).Modified([]string{file}); got != modified {
				t.Errorf("in version %s, %s is modified: %t", version, file, got)
			}
		}
		for _, file := range []string{"apps/db.yaml", "apps/db/more.yaml", "apps/web.yaml"} {
			write(t, dir, file, "committed")
		}
		run("init")
		run("add", ".")
		run("commit", "--message=first")
		write(t, dir, "apps/db.yaml", "changed")
		write(t, dir, "apps/new.yaml", "untracked")
		want("apps/web.yaml", false)
		want("apps/absent.yaml", false)
		want("apps/db.yaml", true)
		want("apps/new.yaml", true)
		run("add", ".")
		want("apps/db.yaml", true)
		run("commit", "--message=second")
		want("apps/db.yaml", false)
	}
}

func write(t *testing.T, dir, name, content string) {
	t.Helper()
	file := filepath.Join(dir, name)
	if err := errors.Join(os.MkdirAll(filepath.Dir(file), 0o700), os.WriteFile(file, []byte(content), 0o600)); err != nil {
		t.Fatal(err)
	}
}
