package reload

import (
	"errors"
	"log/slog"
	"os"
	"path/filepath"
	"testing"
	"testing/synctest"
	"time"
)

func TestAnyFileBringsOneLoadAndAFailedOneIsRetried(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		second := filepath.Join(t.TempDir(), "second")
		f := Follow("Broken", "", filepath.Join(t.TempDir(), "first"), second)
		failure := errors.New("too many open files")
		loadsWithin := func(wait time.Duration) (loads int) {
			for range wait / Interval {
				time.Sleep(Interval)
				f.Poll(slog.New(slog.DiscardHandler), func() error { loads++; return failure })
			}
			return loads
		}
		if n := loadsWithin(time.Minute); n != 0 {
			t.Errorf("%d loads at rest", n)
		}
		if err := os.WriteFile(second, nil, 0o600); err != nil {
			t.Fatal(err)
		}
		if early, n := loadsWithin(Interval), loadsWithin(time.Second); early != 0 || n != 1 || f.Errors() == nil {
			t.Errorf("%d and %d loads after a write, and the errors %v", early, n, f.Errors())
		}
		failure = nil
		if n := loadsWithin(time.Minute); n != 1 || f.Errors() != nil {
			t.Errorf("%d loads once they work, and the errors %v", n, f.Errors())
		}
	})
}
