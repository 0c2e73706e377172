package wake

import (
	"context"
	"testing"
)

func TestSendsMergeUntilWaitTakesThem(t *testing.T) {
	signal := NewSignal()
	signal.Send()
	signal.Send()
	if !Wait(t.Context(), signal) {
		t.Error("Wait missed a send")
	}
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	if len(signal) > 0 || Wait(ended, signal) {
		t.Error("two sends woke the receiver twice")
	}
}

func TestIsClosed(t *testing.T) {
	c := make(chan struct{})
	if IsClosed(c) || IsClosed(nil) {
		t.Error("an open channel, or none, reads as closed")
	}
	close(c)
	if !IsClosed(c) || !Wait(t.Context(), c) {
		t.Error("a closed channel reads as open")
	}
}
