package main

import (
	"testing"
	"testing/synctest"
	"time"
)

func TestASignalLetsUninterruptedWorkFinish(t *testing.T) {
	original := busy
	defer func() { busy = original }()
	for _, c := range []struct{ begins, lasts, want time.Duration }{
		{0, 0, stopTimeout},
		{0, time.Minute, time.Minute + stopTimeout},
		{time.Second, time.Minute, time.Second + time.Minute},
	} {
		synctest.Test(t, func(t *testing.T) {
			busy = make(chan struct{}, 1) // the fake clock waits only for its own channels
			go func() {
				time.Sleep(c.begins)
				uninterrupted(func() { time.Sleep(c.lasts) })
			}()
			synctest.Wait()
			signalled := time.Now()
			if awaitStop(); time.Since(signalled) != c.want {
				t.Errorf("%+v: stopped after %s", c, time.Since(signalled))
			}
		})
	}
}
