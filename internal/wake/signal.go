// Package wake wakes a goroutine without blocking the sender.
package wake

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
