package source

import (
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"
)

func TestOnlyASlowReadIsPublished(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var mu sync.Mutex
		var reading []bool
		p := NewPublisher(func(s *Snapshot) {
			mu.Lock()
			defer mu.Unlock()
			reading = append(reading, s.Reading())
		})
		snapshot := &Snapshot{Applications: []*Application{{}}}
		read := func(takes time.Duration, end func(), want ...bool) {
			t.Helper()
			reading = nil
			p.Reading()
			time.Sleep(takes)
			end()
			time.Sleep(time.Minute)
			if !slices.Equal(reading, want) {
				t.Errorf("after a read of %s, got snapshots that are reading: %v, want %v", takes, reading, want)
			}
		}
		publish := func() { p.Publish(snapshot) }
		read(time.Minute, publish, false) // the first outdates nothing
		read(slowRead/2, p.Idle)
		read(slowRead/2, publish, false)
		read(time.Minute, p.Idle, true, false)
		read(time.Minute, publish, true, false)
	})
}
