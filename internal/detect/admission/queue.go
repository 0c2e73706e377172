package admission

import (
	"context"
	"sync"
	"time"

	"github.com/driftd/driftd/internal/wake"
)

const (
	// maxQueuedBytes bounds the reviews that are being received or wait to be parsed.
	maxQueuedBytes = 16 << 20
	// minReviewBytes is the least that a review counts for, which bounds their number too.
	minReviewBytes = 2 << 10
	// smallBacklog is the most bytes of reviews that are parsed while a write waits: a few milliseconds' work.
	smallBacklog = 256 << 10
)

// queuedReview is a request that has been answered, and not yet parsed.
type queuedReview struct {
	body     []byte
	received time.Time
	// forwarded is set if it came from another replica.
	forwarded bool
	// reserved is its share of maxQueuedBytes.
	reserved int
}

// queue hands reviews to a function in the order of their arrival.
type queue struct {
	handle func(queuedReview)
	added  wake.Signal

	// handling is held while reviews are handled.
	handling sync.Mutex

	mu      sync.Mutex
	reviews []queuedReview
	// reserved includes the reviews that are still being received, and backlog does not.
	reserved, backlog int
}

func newQueue(handle func(queuedReview)) *queue {
	return &queue{handle: handle, added: wake.NewSignal()}
}

// reserve sets memory aside for a review, unless the queue is full. Add or release must follow.
func (q *queue) reserve(size int) (reserved int, ok bool) {
	size = max(size, minReviewBytes)
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.reserved+size > maxQueuedBytes {
		return 0, false
	}
	q.reserved += size
	return size, true
}

func (q *queue) release(reserved int) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.reserved -= reserved
}

// add queues a review, and does not wake the worker. The caller does that once it has answered.
func (q *queue) add(r queuedReview) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.reviews = append(q.reviews, r)
	q.backlog += r.reserved
}

// catchUp returns true once the reviews that have been added so far are handled, and handles
// them itself if need be. It returns false at once if the backlog is over limit bytes.
func (q *queue) catchUp(limit int) bool {
	q.mu.Lock()
	tooLong := q.backlog > limit
	q.mu.Unlock()
	if tooLong {
		return false
	}
	q.handling.Lock()
	defer q.handling.Unlock()
	q.mu.Lock()
	batch := q.reviews
	q.reviews = nil
	q.mu.Unlock()
	for i, r := range batch {
		batch[i] = queuedReview{} // its memory is about to be released
		q.handle(r)
		q.mu.Lock()
		q.reserved -= r.reserved
		q.backlog -= r.reserved
		q.mu.Unlock()
	}
	return true
}

func (q *queue) run(ctx context.Context) {
	for wake.Wait(ctx, q.added) {
		q.catchUp(maxQueuedBytes)
	}
}
