package repository

import (
	"bytes"
	"compress/zlib"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func writeFiles(t *testing.T, files map[string]string) string {
	t.Helper()
	dir := t.TempDir()
	for name, content := range files {
		file := filepath.Join(dir, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(file), 0o700), os.WriteFile(file, []byte(content), 0o600)); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func read(t *testing.T, paths, repos []string, expected ...string) *Set {
	t.Helper()
	config, err := NewConfig(paths, repos)
	if err != nil {
		t.Fatal(err)
	}
	return config.Read(expected)
}

func TestFind(t *testing.T) {
	head, old, tag := strings.Repeat("a", 40), strings.Repeat("b", 40), strings.Repeat("c", 40)
	var tagObject bytes.Buffer
	compressor := zlib.NewWriter(&tagObject)
	if _, err := compressor.Write([]byte("tag 48\x00object " + head + "\n")); errors.Join(err, compressor.Close()) != nil {
		t.Fatal(err)
	}
	dir := writeFiles(t, map[string]string{
		".git/HEAD":                     "ref: refs/heads/work",
		".git/config":                   "[remote \"origin\"]\n\turl = git@git.example:Team/fleet.git\n[submodule \"lib\"]\n\turl = https://git.example/lib",
		".git/refs/heads/work":          head,
		".git/refs/heads/main":          old,
		".git/refs/remotes/origin/prod": head,
		".git/refs/tags/v3":             tag,
		".git/objects/cc/" + tag[2:]:    tagObject.String(),
		".git/packed-refs":              old + " refs/tags/v1\n" + tag + " refs/tags/v2\n^" + head,
		"clusters/prod/a.yaml":          "",
	})
	other, pinned := t.TempDir(), t.TempDir()
	const url = "https://git.example/team/fleet"
	s := read(t, []string{filepath.Join(dir, "clusters/prod")}, []string{"oci://registry.example/base=" + other, url + "#>=0.1=" + pinned})
	for _, c := range []struct {
		url, revision, dir string
		err                error
	}{
		{url, "", dir, nil},
		{url + ".git/", "HEAD", dir, nil},
		{"ssh://git@git.example:2222/team/fleet", "work", dir, nil},
		{"https://me:token@git.example/team/fleet", "refs/heads/work", dir, nil},
		{FluxSystem, "", dir, nil},
		{url, "prod", dir, nil},
		{url, "v2", dir, nil},
		{url, "v3", dir, nil},
		{url, head[:8], dir, nil},
		{url, ">=0.1", pinned, nil},
		{"oci://registry.example/base", "1.x", other, nil},
		{url, "main", "", ErrOtherRevision},
		{url, "v1", "", ErrOtherRevision},
		{url, old, "", ErrOtherRevision},
		{url, "unheard-of", "", ErrOtherRevision},
		{url + "-two", "", "", ErrOtherRepository},
		{"https://git.example/lib", "", "", ErrOtherRepository},
	} {
		if got, err := s.Find(c.url, c.revision, nil); got != c.dir || !errors.Is(err, c.err) {
			t.Errorf("%s at %q: got %q, %v; want %q, %v", c.url, c.revision, got, err, c.dir, c.err)
		}
	}
	if got := s.SourceNames(dir)("apps/web.yaml"); got != "../../apps/web.yaml" {
		t.Errorf("a file's source is %q, which is not relative to the path", got)
	}
}

// git-sync keeps no references, and empties FETCH_HEAD at the start of each fetch.
func TestACheckoutOfGitSync(t *testing.T) {
	const url = "https://git.example/fleet"
	head := strings.Repeat("a", 40)
	dir := writeFiles(t, map[string]string{".git/HEAD": head, ".git/config": "[remote \"origin\"]\nurl = " + url})
	config, err := NewConfig([]string{dir}, nil)
	if err != nil {
		t.Fatal(err)
	}
	for _, step := range []struct{ fetchHead, want string }{
		{head + "\t\t" + url, "main staging"},
		{head + "\t\tbranch 'staging' of " + url, "staging"},
		{"", "staging"},
		{strings.Repeat("b", 40) + "\t\ttag 'v1.0' of " + url, "v1.0"},
	} {
		if err := os.WriteFile(filepath.Join(dir, ".git", "FETCH_HEAD"), []byte(step.fetchHead), 0o600); err != nil {
			t.Fatal(err)
		}
		s := config.Read(nil)
		got := slices.DeleteFunc([]string{"main", "staging", "v1.0"}, func(revision string) bool {
			_, err := s.Find(url, revision, nil)
			return err != nil
		})
		if strings.Join(got, " ") != step.want {
			t.Errorf("after %q it stands for %v, want %s", step.fetchHead, got, step.want)
		}
		if _, err := s.Find(url, "other", []string{head}); err != nil {
			t.Errorf("at the deployed commit: %v", err)
		}
	}
}

func TestWithoutGitTheRootIsTheOnlyFolderWithEveryPath(t *testing.T) {
	dir := writeFiles(t, map[string]string{"apps/a.yaml": "", "infra/a.yaml": "", "clusters/prod/apps/a.yaml": ""})
	for expected, want := range map[string]string{"apps infra": dir, "apps": "", "apps absent": ""} {
		got, err := read(t, []string{filepath.Join(dir, "clusters/prod")}, nil, strings.Fields(expected)...).Find(FluxSystem, "", nil)
		if got != want || errors.Is(err, ErrNoRoot) != (want == "") {
			t.Errorf("%s: got %q, %v; want %q", expected, got, err, want)
		}
	}
}

func TestUnused(t *testing.T) {
	dir := t.TempDir()
	s := read(t, nil, []string{"git.example/a=" + dir, "git.example/a#v1=" + dir, "git.example/b=" + dir})
	if _, err := s.Find("https://git.example/a.git", "main", nil); err != nil {
		t.Fatal(err)
	}
	if got := strings.Join(s.Unused(), " "); got != "git.example/a#v1 git.example/b" {
		t.Errorf("got %q", got)
	}
}

func TestABadFlagShowsNoToken(t *testing.T) {
	if _, err := NewConfig(nil, []string{"https://me:token@git.example/fleet"}); err == nil || strings.Contains(err.Error(), "token") {
		t.Errorf("got %v, want an error without the token", err)
	}
}
