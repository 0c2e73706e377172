package discovery

import (
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"github.com/driftd/driftd/pkg/informer"
)

func TestRefreshesThatComeTogetherAreShared(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := &schedule{wake: func() {}}
		s.afterCRDChange()
		time.Sleep(10 * time.Millisecond)
		s.afterCRDChange()
		s.soon()

		start, refreshes := time.Now(), 0
		for due := s.timer(); due != nil; due = s.timer() {
			if s.takeDue() {
				t.Fatalf("a refresh was due before its time, after %s", time.Since(start))
			}
			<-due
			if s.takeDue() {
				refreshes++
			}
		}
		if refreshes != len(refreshDelays) {
			t.Errorf("got %d refreshes, want %d", refreshes, len(refreshDelays))
		}
	})
}

func TestWhichEventsScheduleARefresh(t *testing.T) {
	listed := informer.Event{}
	for name, c := range map[string]struct {
		events    []informer.Event
		allGroups bool
		want      int
	}{
		"the first list": {events: []informer.Event{{Name: "a.served.io"}, listed}},
		"the first list has a kind that is lacking": {events: []informer.Event{{Name: "a.lacking.io"}, listed}, want: len(refreshDelays)},
		"a change in a group of interest":           {events: []informer.Event{listed, {Name: "a.served.io"}}, want: len(refreshDelays)},
		"a change elsewhere":                        {events: []informer.Event{listed, {Name: "a.other.io"}}},
		"a change elsewhere, for a scan":            {events: []informer.Event{listed, {Name: "a.other.io"}}, allGroups: true, want: len(refreshDelays)},
		"the watch is refused from the start":       {events: []informer.Event{{Err: errors.New("forbidden")}}},
		"the watch goes down":                       {events: []informer.Event{listed, {Err: errors.New("down")}}, want: 1},
	} {
		s := &schedule{wake: func() {}}
		tracker := newChangeTracker(s)
		tracker.setInterest(map[string]bool{"served.io": true, "lacking.io": false}, c.allGroups)
		for _, event := range c.events {
			tracker.observe("customresourcedefinitions", event)
		}
		if len(s.due) != c.want {
			t.Errorf("%s: got %d refreshes, want %d", name, len(s.due), c.want)
		}
	}
}
