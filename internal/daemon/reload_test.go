package daemon

import (
	"log/slog"
	"os"
	"path/filepath"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/driftd/driftd/internal/config"
	"github.com/driftd/driftd/internal/detect/baseline"
	"github.com/driftd/driftd/internal/reload"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// startReloading returns a function that waits, and counts the reloads since it last did.
func startReloading(t *testing.T, r *Reloading) (reloadsWithin func(time.Duration) int64) {
	var reloads atomic.Int64
	r.Config.Store(&config.Config{})
	go r.run(t.Context(), slog.New(slog.DiscardHandler), func(_, _ *config.Config) { reloads.Add(1) })
	return func(wait time.Duration) int64 {
		time.Sleep(wait)
		synctest.Wait()
		return reloads.Swap(0)
	}
}

func TestAFileIsReloadedOnceItIsAtRestAndValid(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		path := filepath.Join(t.TempDir(), "config.yaml")
		write := func(text string) { must(t, os.WriteFile(path, []byte(text), 0o600)) }
		write("users: {deployer: [a]}")
		r := NewReloading(path, "")
		reloadsWithin := startReloading(t, r)
		if n := reloadsWithin(time.Minute); n != 0 {
			t.Errorf("%d reloads at rest", n)
		}
		write("") // as a file is while it is written in place
		early := reloadsWithin(reload.Interval)
		write("users: {deployer: [ci]}")
		if n := reloadsWithin(time.Second); early != 0 || n != 1 || r.Config.Load().Users.Deployers[0] != "ci" {
			t.Errorf("%d and %d reloads, to %v", early, n, r.Config.Load().Users)
		}
		write("users: [")
		if n := reloadsWithin(time.Second); n != 0 || r.config.Errors() == nil || r.Config.Load().Users.Deployers[0] != "ci" {
			t.Errorf("a broken file gave %d reloads, to %v", n, r.Config.Load().Users)
		}
		write("{}")
		if n := reloadsWithin(time.Second); n != 1 || r.config.Errors() != nil {
			t.Errorf("a mended file gave %d reloads, and the error %v", n, r.config.Errors())
		}
	})
}

func TestAnAcceptanceEndsOnTime(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		path := filepath.Join(t.TempDir(), "baseline.yaml")
		until := time.Now().Add(time.Minute).UTC().Format(time.RFC3339)
		must(t, os.WriteFile(path, []byte("version: 1\naccepted:\n- {kind: Role, name: dns, change: missing, until: "+until+"}\n"), 0o600))
		r := NewReloading("", path)
		r.Baseline = &baseline.Current{Source: baseline.File{Path: path}}
		accepted, err := r.Baseline.Source.Load(t.Context())
		must(t, err)
		r.Baseline.Store(accepted)
		reloadsWithin := startReloading(t, r)
		before, at, after := reloadsWithin(time.Minute-time.Second), reloadsWithin(2*time.Second), reloadsWithin(time.Minute)
		if before != 0 || at != 1 || after != 0 {
			t.Errorf("%d reloads before its end, %d at it, and %d after", before, at, after)
		}
	})
}
