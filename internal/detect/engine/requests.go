package engine

import (
	"context"
	"sync"
)

// maxRequests bounds how many requests of one sort are sent at once.
const maxRequests = 8

// requests asks the server on behalf of workers, which must not wait for it.
type requests struct {
	running sync.WaitGroup
	// Dry runs pass through admission webhooks and may hang, so they have slots of their own.
	dryRuns, reads chan struct{}
}

func newRequests() *requests {
	return &requests{dryRuns: make(chan struct{}, maxRequests), reads: make(chan struct{}, maxRequests)}
}

// start runs a request once it has one of the slots, unless ctx ends first.
func (r *requests) start(ctx context.Context, slots chan struct{}, request func()) {
	r.running.Go(func() {
		select {
		case slots <- struct{}{}:
			defer func() { <-slots }()
			request()
		case <-ctx.Done():
		}
	})
}

func (r *requests) wait() { r.running.Wait() }
