package state

import (
	"testing"
	"testing/synctest"
	"time"
)

func TestTheNextLeaderKnowsHowFarEachReceiverWasTold(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		api, told := &server{}, time.Now()
		first, stop := lead(t, api)
		first.SetCursor("slack", told)
		stop()
		next, _ := lead(t, api)
		if slack, other := next.Cursor(t.Context(), "slack"), next.Cursor(t.Context(), "webhook"); !slack.Equal(told) || !other.IsZero() {
			t.Errorf("got %v and %v, want %v and none", slack, other, told)
		}
	})
}
