package files

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/driftd/driftd/pkg/manifest"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

const never = time.Hour

// eventsOnly leaves a watch nothing to go by but notifications.
func eventsOnly() timing {
	return timing{quiet: 20 * time.Millisecond, suspect: 100 * time.Millisecond, emptied: never, limit: never, probe: never, rescan: never}
}

type watch struct {
	*testing.T
	snapshots chan *manifest.Snapshot
}

func startWatch(t *testing.T, path string, timing timing, n *notifier) watch {
	w := watch{t, make(chan *manifest.Snapshot, 1000)}
	l := loaderOf(t, path)
	ctx, cancel := context.WithCancel(t.Context())
	done := make(chan struct{})
	go func() {
		defer close(done)
		defer n.close()
		l.watch(ctx, &Watcher{timing, n, func(bool) {}}, func(s *manifest.Snapshot) { w.snapshots <- s })
	}()
	t.Cleanup(func() { cancel(); <-done })
	return w
}

func (w watch) receive(want string) *manifest.Snapshot {
	w.Helper()
	select {
	case s := <-w.snapshots:
		return s
	case <-time.After(time.Minute):
		w.Fatalf("no snapshot; want %q", want)
		return nil
	}
}

// next requires that the very next snapshot is this one.
func (w watch) next(want string) *manifest.Snapshot {
	w.Helper()
	return expect(w.T, w.receive(want), want)
}

// reaches allows others first, for a change of several steps on a machine that may stall between them.
func (w watch) reaches(want string) {
	w.Helper()
	for s := w.receive(want); summary(s) != want; s = w.receive(want) {
		w.Log("on the way:", summary(s))
	}
}

func TestWatchEdits(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	write(t, dir+"/a.yaml", configMaps("a"))
	w := startWatch(t, dir, eventsOnly(), newNotifier())
	w.next("a")
	for _, name := range []string{"b", "c"} { // as an editor saves
		write(t, dir+"/a.yaml~", configMaps(name))
		must(t, os.Rename(dir+"/a.yaml~", dir+"/a.yaml"))
		w.next(name)
	}
	write(t, dir+"/new/deep/d.yaml", configMaps("d"))
	w.reaches("c d")
	write(t, dir+"/new/deep/d.yaml", "[")
	w.next("c d(stale) !ManifestSyntax")
	write(t, dir+"/new/deep/d.yaml", configMaps("e"))
	w.next("c e")
	must(t, os.Rename(dir+"/new", dir+"/0"))
	w.next("e c")
	write(t, dir+"/0/deep/d.yaml", configMaps("f"))
	w.next("f c")
	must(t, os.RemoveAll(dir+"/0"))
	w.next("c")
}

func TestWatchOneFile(t *testing.T) {
	t.Parallel()
	file := t.TempDir() + "/a.yaml"
	write(t, file, configMaps("a"))
	w := startWatch(t, file, eventsOnly(), newNotifier())
	w.next("a")
	write(t, file, "# nothing\n")
	w.next("a(stale) !NoManifests")
	must(t, os.Remove(file))
	w.next("a(stale) !ManifestUnreadable")
	write(t, file, configMaps("b"))
	w.reaches("b")
}

func TestWatchGitSync(t *testing.T) {
	t.Parallel()
	for _, path := range []string{"current", "current/deploy"} {
		dir := t.TempDir()
		worktree := func(i int) string { return ".worktrees/" + strings.Repeat(fmt.Sprint(i), 40) }
		sync := func(i int) {
			write(t, filepath.Join(dir, worktree(i), "deploy/a.yaml"), configMaps(fmt.Sprint("v", i)))
			link(t, worktree(i), dir+"/current")
		}
		sync(1)
		w := startWatch(t, filepath.Join(dir, path), eventsOnly(), newNotifier())
		w.next("v1")
		for i := 2; i < 5; i++ {
			sync(i)
			if i > 2 { // the swap alone must do
				must(t, os.RemoveAll(filepath.Join(dir, worktree(i-1))))
			}
			if got := w.next(fmt.Sprint("v", i)).Revision; got != filepath.Base(worktree(i)) {
				t.Errorf("revision %q at commit %d", got, i)
			}
		}
	}
}

func TestWatchMountedConfigMap(t *testing.T) {
	t.Parallel()
	for _, files := range [][]string{{"a.yaml"}, {"a.yaml", "kustomization.yaml"}} {
		dir := t.TempDir()
		project := func(name string) {
			write(t, dir+"/.."+name+"/a.yaml", configMaps(name))
			write(t, dir+"/.."+name+"/kustomization.yaml", "resources: [a.yaml]\n")
			link(t, ".."+name, dir+"/..data")
		}
		project("a")
		for _, file := range files {
			link(t, "..data/"+file, dir+"/"+file)
		}
		w := startWatch(t, dir, eventsOnly(), newNotifier())
		w.next("a")
		for _, name := range []string{"b", "c"} {
			project(name)
			if s := w.next(name); s.Objects[0].Source.String() != "a.yaml:1" || len(s.Skipped) > 0 {
				t.Error(render(s))
			}
		}
	}
}

func TestWatchFolderComesAndGoes(t *testing.T) {
	t.Parallel()
	repo := t.TempDir() + "/repo"
	w := startWatch(t, repo+"/deploy", eventsOnly(), newNotifier())
	w.next("!ManifestUnreadable")
	for _, name := range []string{"a", "b"} {
		write(t, repo+"/deploy/a.yaml", configMaps(name))
		w.reaches(name)
		must(t, os.RemoveAll(repo))
		w.reaches(name + "(stale) !ManifestUnreadable")
	}
}

func TestWatchKustomizeInputsOutside(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	write(t, dir+"/base/kustomization.yaml", "resources: [a.yaml]\nconfigMapGenerator: [{name: z, envs: [env/z.env], options: {disableNameSuffixHash: true}}]\n")
	write(t, dir+"/base/a.yaml", configMaps("a"))
	write(t, dir+"/prod/kustomization.yaml", "resources: [../base]\n")
	w := startWatch(t, dir+"/prod", eventsOnly(), newNotifier())
	w.next("!KustomizeFailed")
	write(t, dir+"/base/env/z.env", "colour=blue\n")
	w.reaches("a z")
	write(t, dir+"/base/a.yaml", configMaps("b"))
	w.next("b z")
	write(t, dir+"/base/env/z.env", "colour=green\n")
	if got := string(w.next("b z").Objects[1].JSON()); !strings.Contains(got, "green") {
		t.Error(got)
	}
}

func TestWatchProbesWhatHasNoEvents(t *testing.T) {
	t.Parallel()
	dir, commit := t.TempDir(), strings.Repeat("2", 40)
	write(t, dir+"/up/repo/deploy/a.yaml", configMaps("a"))
	write(t, dir+"/next/repo/deploy/a.yaml", configMaps("b"))
	timing := eventsOnly()
	timing.probe = 20 * time.Millisecond
	w := startWatch(t, dir+"/up/repo/deploy", timing, newNotifier())
	w.next("a")
	write(t, dir+"/up/repo/.git/HEAD", commit)
	if got := w.next("a").Revision; got != commit {
		t.Errorf("revision %q", got)
	}
	must(t, os.Rename(dir+"/up", dir+"/old"))
	must(t, os.Rename(dir+"/next", dir+"/up"))
	w.reaches("b")
}

func TestAChangeIsPublishedWithinARead(t *testing.T) {
	dir, n := t.TempDir(), newNotifier()
	write(t, dir+"/a.yaml", configMaps("a"))
	var reading atomic.Bool
	l, during := loaderOf(t, dir), make(chan bool, 10)
	w := &Watcher{eventsOnly(), n, reading.Store}
	ctx, cancel := context.WithCancel(t.Context())
	var running sync.WaitGroup
	running.Go(func() { l.watch(ctx, w, func(*manifest.Snapshot) { during <- reading.Load() }) })
	defer func() { cancel(); running.Wait(); n.close() }()

	for _, next := range []string{"b", "c"} {
		if !<-during {
			t.Fatal("a snapshot came from no read")
		}
		for deadline := time.Now().Add(time.Minute); reading.Load(); time.Sleep(time.Millisecond) {
			if time.Now().After(deadline) {
				t.Fatal("the read never ended")
			}
		}
		write(t, dir+"/a.yaml", configMaps(next))
	}
}
