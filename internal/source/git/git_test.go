package git

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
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
		run := func(args ...string) { runGit(t, dir, append([]string{"-c", "index.version=" + version}, args...)...) }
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

func TestLastChange(t *testing.T) {
	dir, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	file, other := filepath.Join(dir, "web.yaml"), filepath.Join(dir, "other.yaml")
	want := func(when string, want time.Time, files ...string) {
		t.Helper()
		if got := LastChange(files...); !got.Equal(want) {
			t.Errorf("%s: got %v, want %v", when, got, want)
		}
	}
	touch := func(file string, at time.Time) time.Time {
		if err := os.Chtimes(file, at, at); err != nil {
			t.Fatal(err)
		}
		return at
	}
	first := time.Unix(1_700_000_000, 0)
	write(t, dir, "web.yaml", "committed")
	want("in no checkout", touch(file, first.Add(time.Hour)), file)
	want("with a file that is gone", time.Time{}, file, other)

	const commits = 4
	runGit(t, dir, "init")
	runGit(t, dir, "add", ".")
	for i := range commits { // so alike that a pack has all but one as deltas
		t.Setenv("GIT_COMMITTER_DATE", fmt.Sprint(first.Unix()+int64(i), " +0200"))
		runGit(t, dir, "commit", "--allow-empty", "--message="+strings.Repeat("long ", 200))
		runGit(t, dir, "tag", fmt.Sprint("v", i))
	}
	want("with a loose commit", first.Add((commits-1)*time.Second), file)
	for _, byOffset := range []string{"true", "false"} {
		runGit(t, dir, "-c", "repack.useDeltaBaseOffset="+byOffset, "repack", "-adf")
		for i := range commits {
			runGit(t, dir, "checkout", fmt.Sprint("v", i))
			want("with a packed commit", first.Add(time.Duration(i)*time.Second), file)
		}
	}
	write(t, dir, "other.yaml", "untracked")
	want("beside an untracked file", touch(other, first.Add(time.Minute)), file, other)
	want("older than the commit", touch(file, first.Add(-time.Hour)), file)
	if err := os.RemoveAll(filepath.Join(dir, ".git", "objects")); err != nil {
		t.Fatal(err)
	}
	want("with a commit that cannot be read", time.Time{}, file)
	write(t, dir, "web.yaml", "changed")
	want("changed since the commit", touch(file, first.Add(time.Hour)), file)
}

func runGit(t *testing.T, dir string, args ...string) {
	t.Helper()
	settings := []string{"-C", dir, "-c", "user.name=t", "-c", "user.email=t@example.com"}
	if out, err := exec.CommandContext(t.Context(), "git", append(settings, args...)...).CombinedOutput(); err != nil {
		t.Fatalf("git %v: %v: %s", args, err, out)
	}
}

func write(t *testing.T, dir, name, content string) {
	t.Helper()
	file := filepath.Join(dir, name)
	if err := errors.Join(os.MkdirAll(filepath.Dir(file), 0o700), os.WriteFile(file, []byte(content), 0o600)); err != nil {
		t.Fatal(err)
	}
}
