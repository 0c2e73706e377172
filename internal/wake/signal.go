// Package wake has the ways in which goroutines wake and wait for each other over channels that carry no value.
package wake

import "context"

// Signal wakes the goroutine that receives from it. Sends that it has not yet received merge into one.
type Signal chan struct{}

// NewSignal returns a Signal that has not been sent.
func NewSignal() Signal { return make(Signal, 1) }

// Send never blocks.
func (s Signal) Send() {
	select {
	case s <- struct{}{}:
	default:
	}
}

// Wait receives from a Signal, or waits for a channel to be closed. It returns false if ctx ends first.
func Wait(ctx context.Context, c <-chan struct{}) bool {
	select {
	case <-c:
		return true
	case <-ctx.Done():
		return false
	}
}

// IsClosed reports whether a channel is closed. It is not for a Signal, whose send it would take.
func IsClosed(c <-chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}
