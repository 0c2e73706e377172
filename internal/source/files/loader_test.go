package files

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/driftd/driftd/pkg/manifest"
)

func TestBadOptions(t *testing.T) {
	for _, o := range []Options{{}, {Paths: []string{""}}, {Paths: []string{"."}, Exclude: []string{"[a"}}} {
		if _, err := NewLoader(o); err == nil {
			t.Errorf("%+v was accepted", o)
		}
	}
}

func TestReloadKeepsPointers(t *testing.T) {
	dir := t.TempDir()
	write(t, dir+"/a.yaml", configMaps("a"))
	write(t, dir+"/b.yaml", configMaps("b", "c"))
	l := loaderOf(t, dir)
	before := l.Load()
	// The same size, and likely the same tick of the clock.
	write(t, dir+"/b.yaml", configMaps("b", "d"))
	after := expect(t, l.Load(), "a b d")
	if after.Objects[0] != before.Objects[0] || after.Objects[1] != before.Objects[1] {
		t.Error("an unchanged object has a new pointer")
	}
	expect(t, before, "a b c")
}

func TestOnlyChangedFilesAreParsed(t *testing.T) {
	dir := t.TempDir()
	for _, commit := range []string{"one", "two"} {
		write(t, filepath.Join(dir, commit, "a.yaml"), configMaps("a"))
		write(t, filepath.Join(dir, commit, "b.yaml"), configMaps(commit))
	}
	link(t, "one", dir+"/current")
	l := loaderOf(t, dir+"/current")
	l.Load()
	parsed := l.roots[0].trees[published].units[0]
	link(t, "two", dir+"/current")
	expect(t, l.Load(), "a two")
	if l.roots[0].trees[published].units[0] != parsed {
		t.Error("a copy of a known file was parsed")
	}
}

func TestLastGoodObjects(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "manifests")
	write(t, dir+"/a.yaml", configMaps("a", "b"))
	write(t, dir+"/sub/c.yaml", configMaps("c"))
	l := loaderOf(t, dir)
	expect(t, l.Load(), "a b c")

	write(t, dir+"/a.yaml", configMaps("a", "new")+"---\n[")
	broken := expect(t, l.Load(), "a(stale) b(stale) new c !ManifestSyntax")
	if !l.Load().Equal(broken) {
		t.Error("stale objects changed with no change to the files")
	}
	write(t, dir+"/sub/c.yaml", configMaps("b", "c"))
	expect(t, l.Load(), "a(stale) new b c !ManifestSyntax")
	write(t, dir+"/a.yaml", configMaps("a"))
	expect(t, l.Load(), "a b c")

	must(t, os.RemoveAll(dir))
	expect(t, l.Load(), "a(stale) b(stale) c(stale) !ManifestUnreadable")
	must(t, os.Mkdir(dir, 0o755))
	expect(t, l.Load(), "a(stale) b(stale) c(stale) !NoManifests")
	write(t, dir+"/a.yaml", "[")
	write(t, dir+"/sub/c.yaml", configMaps("c"))
	expect(t, l.Load(), "a(stale) c !ManifestSyntax")
	must(t, os.Remove(dir+"/a.yaml"))
	expect(t, l.Load(), "c")
}

func TestLinks(t *testing.T) {
	dir, outside := t.TempDir(), t.TempDir()
	write(t, dir+"/a.yaml", configMaps("a"))
	write(t, outside+"/shared/b.yaml", configMaps("b"))
	link(t, outside+"/shared", dir+"/shared")
	link(t, ".", dir+"/self")
	link(t, "..", dir+"/parent")
	link(t, dir, outside+"/shared/back")
	link(t, "nowhere", dir+"/dangling")
	l := loaderOf(t, dir)
	expect(t, l.Load(), "a b")

	link(t, "loop.yaml", dir+"/loop.yaml")
	expect(t, l.Load(), "a b !ManifestUnreadable")
	must(t, os.Remove(dir+"/loop.yaml"))
	must(t, os.RemoveAll(outside+"/shared"))
	expect(t, l.Load(), "a b(stale) !ManifestUnreadable")
	expect(t, l.Load(), "a b(stale) !ManifestUnreadable")
}

func TestRevision(t *testing.T) {
	hash := strings.Repeat("5e", 20)
	for name, c := range map[string]struct {
		path, want string
		files      map[string]string
	}{
		"branch":    {"deploy", hash, map[string]string{".git/HEAD": "ref: refs/heads/main\n", ".git/refs/heads/main": hash + "\n"}},
		"detached":  {".", hash, map[string]string{".git/HEAD": hash + "\n"}},
		"packed":    {".", hash, map[string]string{".git/HEAD": "ref: refs/heads/main\n", ".git/packed-refs": "# pack-refs\n" + hash + " refs/heads/main\n"}},
		"no commit": {".", "", map[string]string{".git/HEAD": "ref: refs/heads/main\n"}},
		"git-sync":  {".worktrees/" + hash + "/deploy", hash, nil},
		"worktree": {"tree", hash, map[string]string{
			"tree/.git": "gitdir: ../.git/worktrees/tree\n", ".git/worktrees/tree/HEAD": "ref: refs/heads/fix\n",
			".git/worktrees/tree/commondir": "../..\n", ".git/refs/heads/fix": hash + "\n",
		}},
	} {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			for file, text := range c.files {
				write(t, filepath.Join(dir, file), text)
			}
			write(t, filepath.Join(dir, c.path, "a.yaml"), configMaps("a"))
			if got := loaderOf(t, filepath.Join(dir, c.path)).Load().Revision; got != c.want {
				t.Errorf("got %q, want %q", got, c.want)
			}
		})
	}
}

const deployment = `apiVersion: apps/v1
kind: Deployment
metadata:
  name: web-%d
  namespace: shop
  labels: {app.kubernetes.io/name: web, team: storefront}
spec:
  replicas: 3
  selector:
    matchLabels: {app.kubernetes.io/name: web}
  template:
    metadata:
      labels: {app.kubernetes.io/name: web}
    spec:
      containers:
      - name: web
        image: registry.example/web:1.4.2
        ports:
        - {name: http, containerPort: 8080}
        env:
        - {name: LOG_LEVEL, value: info}
        resources:
          requests: {cpu: 100m, memory: 128Mi}
`

const fleetSize = 10_000

// writeFleet writes five objects to a file.
func writeFleet(b *testing.B, format string) string {
	dir := resolved(b.TempDir())
	for file := range fleetSize / 5 {
		var text []byte
		for i := range 5 {
			document := fmt.Appendf(nil, deployment, file*5+i)
			if format == "json" {
				var err error
				document, err = yaml.YAMLToJSON(document)
				must(b, err)
			}
			text = fmt.Appendf(text, "---\n%s\n", document)
		}
		write(b, fmt.Sprintf("%s/%d/%d.yaml", dir, file%50, file), string(text))
	}
	return dir
}

func BenchmarkLoad(b *testing.B) {
	heap := func() float64 {
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return float64(stats.HeapAlloc)
	}
	for _, format := range []string{"yaml", "json"} {
		b.Run(format, func(b *testing.B) {
			dir := writeFleet(b, format)
			before := heap()
			var l *Loader
			for b.Loop() {
				l = loaderOf(b, dir)
				if got := len(l.Load().Objects); got != fleetSize {
					b.Fatalf("%d objects", got)
				}
			}
			b.ReportMetric((heap()-before)/fleetSize, "kept-B/object")
			runtime.KeepAlive(l)
		})
	}
}

func BenchmarkReload(b *testing.B) {
	dir := writeFleet(b, "yaml")
	l := loaderOf(b, dir)
	l.Load()
	b.Run("one-file", func(b *testing.B) {
		file := dir + "/0/0.yaml"
		for i := 0; b.Loop(); i++ {
			write(b, file, fmt.Sprintf(deployment, -i))
			l.Load()
		}
	})
	b.Run("rescan", func(b *testing.B) {
		for b.Loop() {
			compare(l.inputs(published))
		}
	})
}

func TestFileSize(t *testing.T) {
	t.Parallel()
	file := filepath.Join(t.TempDir(), "big.json")
	write(t, file, `{"apiVersion":"v1","kind":"A","metadata":{"name":"a"},"z":"`+strings.Repeat("x", 21<<20)+`"}`)
	l := loaderOf(t, file)
	expect(t, l.Load(), "a")
	must(t, os.Truncate(file, 64<<20+1))
	expect(t, l.Load(), "a(stale) !"+manifest.ReasonLimit)
}

func TestAnEmptyPipeIsAnError(t *testing.T) {
	if got := render(loadText(t, "")); !strings.Contains(got, "did the command before the pipe fail?") {
		t.Error(got)
	}
}

func TestAnyFileStaysInTheCheckout(t *testing.T) {
	dir := t.TempDir()
	write(t, dir+"/outside.yaml", configMaps("outside"))
	write(t, dir+"/repo/a.yaml", configMaps("a"))
	write(t, dir+"/repo/prod/kustomization.yaml", "resources: [../a.yaml]")
	load := func() *manifest.Snapshot {
		return newLoader(t, Options{Paths: []string{dir + "/repo/prod"}, AnyFile: true}).Load()
	}
	expect(t, load(), "!"+manifest.ReasonKustomize)
	write(t, dir+"/repo/.git/HEAD", strings.Repeat("1", 40))
	expect(t, load(), "a")
	write(t, dir+"/repo/prod/kustomization.yaml", "resources: [../../outside.yaml]")
	if s := load(); len(s.Errors) != 1 || !errors.Is(s.Errors[0], manifest.ErrOutside) {
		t.Error(render(s))
	}
}
