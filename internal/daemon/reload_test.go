package daemon

import (
	"context"
	"log/slog"
	"os"
	"path/filepath"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"k8s.io/client-go/rest"

	"github.com/driftd/driftd/internal/cluster/discovery"
	"github.com/driftd/driftd/internal/config"
	"github.com/driftd/driftd/internal/detect/baseline"
	"github.com/driftd/driftd/internal/detect/engine"
	"github.com/driftd/driftd/internal/reload"
	"github.com/driftd/driftd/pkg/compare"
	"github.com/driftd/driftd/pkg/informer"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// startReloading runs the part beside an engine that is never started. The function waits, and returns the reloads since it last did.
func startReloading(t *testing.T, r *Reloading) (reloadsWithin func(time.Duration) int64) {
	client, err := informer.NewClient(&rest.Config{Host: "http://127.0.0.1:1"})
	must(t, err)
	e := engine.New(engine.Options{Client: client, Discovery: discovery.New(t.Context(), client), Comparator: compare.New(compare.Options{})})
	d := &daemon{Options: Options{Log: slog.New(slog.DiscardHandler)}, engine: e}
	var reloads atomic.Int64
	d.onReload = append(d.onReload, func(_, _ config.Config) { reloads.Add(1) })
	ctx, cancel := context.WithCancel(t.Context())
	go r.run(ctx, d)
	t.Cleanup(func() {
		cancel()
		e.Run(ctx) // stops its queue
	})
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
		if n := reloadsWithin(time.Second); early != 0 || n != 1 || r.Config.Users.Deployers[0] != "ci" {
			t.Errorf("%d and %d reloads, to %v", early, n, r.Config.Users)
		}
		write("users: [")
		if n := reloadsWithin(time.Second); n != 0 || r.config.Errors() == nil || r.Config.Users.Deployers[0] != "ci" {
			t.Errorf("a broken file gave %d reloads, to %v", n, r.Config.Users)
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
