package source

import (
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/driftd/driftd/pkg/manifest"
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
		notes := []string{}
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
		publishSame := func() {
			p.Publish(&Snapshot{Applications: []*Application{{Manifests: &manifest.Snapshot{}}}, Notes: notes})
		}
		publish := func() {
			notes = append(notes, "new")
			publishSame()
		}
		read(time.Minute, publish, false) // the first outdates nothing
		read(slowRead/2, p.Idle)
		read(slowRead/2, publish, false)
		read(time.Minute, p.Idle, true, false)
		read(time.Minute, publish, true, false)
		read(slowRead/2, publishSame)
		read(time.Minute, publishSame, true, false)
	})
}

func TestWhatHasNotChangedKeepsItsPointer(t *testing.T) {
	var last *Snapshot
	p, policy := NewPublisher(func(s *Snapshot) { last = s }), &Policy{}
	publish := func(behind, revision string) []*Application {
		p.Publish(&Snapshot{Applications: []*Application{
			{Name: "same", Policy: policy, Manifests: &manifest.Snapshot{}},
			{Name: "behind", Policy: policy, Manifests: &manifest.Snapshot{}, Behind: behind},
			{Name: "released", Policy: policy, Manifests: &manifest.Snapshot{Revision: revision}},
		}})
		return last.Applications
	}
	before, after := publish("", "1"), publish("waiting", "2")
	if after[0] != before[0] {
		t.Error("an application that is the same has a new pointer")
	}
	if after[1].Manifests != before[1].Manifests || after[1].Behind == "" || before[1].Behind != "" {
		t.Errorf("an application that fell behind went from %+v to %+v", before[1], after[1])
	}
	if after[2].Manifests.Revision != "2" {
		t.Error("a new revision was not published")
	}
}
