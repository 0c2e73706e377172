package storage

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/driftd/driftd/internal/wake"
)

// fixture is a Store whose server has one archive, at every path but a few.
type fixture struct {
	*Store
	t        *testing.T
	temp     string
	packed   []byte
	changed  wake.Signal
	requests atomic.Int32
	down     atomic.Bool
}

func newFixture(t *testing.T, once bool) *fixture {
	f := &fixture{t: t, temp: t.TempDir(), packed: gzipped(plainTar(t, file("a.yaml", 1))), changed: wake.NewSignal()}
	t.Setenv("TMPDIR", f.temp)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		f.requests.Add(1)
		switch {
		case f.down.Load():
			w.WriteHeader(http.StatusBadGateway)
		case r.URL.Path == "/moved":
			http.Redirect(w, r, "/one", http.StatusFound)
		case r.URL.Path == "/deleted":
			http.NotFound(w, r)
		default:
			_, _ = w.Write(f.packed)
		}
	}))
	t.Cleanup(server.Close)
	fetcher, err := NewFetcher(nil, server.URL)
	if err != nil {
		t.Fatal(err)
	}
	f.Store = NewStore(t.Context(), fetcher, once, f.changed.Send)
	t.Cleanup(f.Close)
	return f
}

func (f *fixture) artifact(revision string) Artifact {
	return Artifact{Revision: revision, Path: revision, Digest: fmt.Sprintf("sha256:%x", sha256.Sum256(f.packed))}
}

// await asks again after each change, until the answer is no longer pending.
func (f *fixture) await(r Request) (*Archive, error) {
	for {
		if archive, err := f.Get(r); !errors.Is(err, ErrPending) {
			return archive, err
		}
		<-f.changed
	}
}

func (f *fixture) unpack(r Request) string {
	f.t.Helper()
	archive, err := f.await(r)
	if err != nil {
		f.t.Fatal(err)
	}
	dir, err := archive.Unpack()
	if err != nil {
		f.t.Fatal(err)
	}
	return dir
}

func (f *fixture) wantFolders(want int) {
	f.t.Helper()
	if entries, err := os.ReadDir(f.temp); err != nil || len(entries) != want {
		f.t.Errorf("the temporary folder has %v (%v), want %d entries", entries, err, want)
	}
}

func TestAnArtifactIsKeptWhileItIsInUse(t *testing.T) {
	f := newFixture(t, false)
	dir := f.unpack(Request{Revision: "one", Offered: f.artifact("one")})
	if info, err := os.Stat(dir); err != nil || info.Mode().Perm() != 0o700 {
		t.Errorf("its folder is not private: %v, %v", info, err)
	}
	f.Sweep()

	// The source has moved on, and the Kustomization has not.
	f.unpack(Request{Revision: "one", Offered: f.artifact("two")})
	f.Sweep()
	f.wantFolders(1)

	// The second was fetched ahead, so it is there though the source has moved on again.
	second := f.unpack(Request{Revision: "two"})
	f.Sweep()
	f.wantFolders(1)
	if _, err := f.Get(Request{Revision: "one"}); !errors.Is(err, ErrGone) || second == dir || f.requests.Load() != 2 {
		t.Errorf("got %v after %d requests, want the first to be gone after 2", err, f.requests.Load())
	}
	f.Close()
	f.wantFolders(0)
}

func TestFoldersDoNotOutlastTheirUse(t *testing.T) {
	f := newFixture(t, false)
	abandoned := filepath.Join(f.temp, tempPrefix+"killed")
	if err := errors.Join(os.Mkdir(abandoned, 0o700), os.Chtimes(abandoned, time.Time{}, time.Now().Add(-time.Hour))); err != nil {
		t.Fatal(err)
	}
	request := Request{Revision: "one", Offered: f.artifact("one")}
	f.unpack(request)
	archive, _ := f.Get(request)
	archive.usedAt = archive.usedAt.Add(-linger)
	f.Sweep()
	f.wantFolders(0)

	if _, err := os.Stat(filepath.Join(f.unpack(request), "a.yaml")); err != nil || f.requests.Load() != 1 {
		t.Errorf("unpacking it again gave %v, after %d requests", err, f.requests.Load())
	}
}

func TestWhatIsRefused(t *testing.T) {
	for want, c := range map[string]struct {
		change   func(*Artifact)
		requests int32
	}{
		"its digest is sha256:": {func(a *Artifact) { a.Digest = "sha256:00" }, 1},
		"is not sha256":         {func(a *Artifact) { a.Digest = "" }, 0},
		"too large":             {func(a *Artifact) { a.Size = maxPacked + 1 }, 0},
		"leads out":             {func(a *Artifact) { a.Path = "../one" }, 0},
		"302 Found":             {func(a *Artifact) { a.Path = "moved" }, 1},
		ErrGone.Error():         {func(a *Artifact) { a.Path = "deleted" }, 1},
	} {
		t.Run(want, func(t *testing.T) {
			f := newFixture(t, true)
			offered := f.artifact("one")
			c.change(&offered)
			_, err := f.await(Request{Revision: "one", Offered: offered})
			if err == nil || !strings.Contains(err.Error(), want) || f.requests.Load() != c.requests {
				t.Errorf("got %v after %d requests, want %d", err, f.requests.Load(), c.requests)
			}
			f.wantFolders(0)
		})
	}
}

func TestAFailureIsTriedAgain(t *testing.T) {
	f := newFixture(t, false)
	f.down.Store(true)
	request := Request{Revision: "one", Offered: f.artifact("one")}
	_, err := f.await(request)
	if err == nil || !strings.Contains(err.Error(), "502") {
		t.Fatalf("got %v, want the server's answer", err)
	}
	f.down.Store(false)
	for err != nil {
		<-f.changed
		_, err = f.Get(request)
	}
}

func TestServiceOf(t *testing.T) {
	for address, want := range map[string]string{
		"http://source-controller.flux-system.svc.cluster.local./a.tar.gz": "flux-system/source-controller",
		"http://source-watcher.flux.svc:9090/a.tar.gz":                     "flux/source-watcher",
		"http://artifacts.example.com/a.tar.gz":                            "/",
		"http://a.b.svc@example.com/a.tar.gz":                              "/",
		"file:///a.b.svc":                                                  "/",
	} {
		if got, _ := serviceOf(address); got.String() != want {
			t.Errorf("%s: got %s, want %s", address, got, want)
		}
	}
}
