package apply

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/driftd/driftd/internal/backoff"
	"github.com/driftd/driftd/pkg/remediate"
)

// The delays add up to about six seconds.
const (
	attempts   = 7
	firstDelay = 100 * time.Millisecond
	maxDelay   = 4 * time.Second
)

// retrier repeats a call that fails with a retryable error. It is safe for concurrent use.
type retrier struct {
	// exhausted counts the calls in a row that used up their attempts. Once it is
	// high the fault is a lasting one, and thousands of objects need not each wait to learn that.
	exhausted atomic.Int32
}

func (r *retrier) do(ctx context.Context, call func() error) error {
	if ctx.Err() != nil {
		return fmt.Errorf("not attempted: %w", context.Cause(ctx))
	}
	var last error
	for attempt := range attempts {
		err := call()
		switch {
		case err == nil:
			r.exhausted.Store(0)
			return nil
		case ctx.Err() != nil && last != nil:
			return fmt.Errorf("%w; then: %w", last, context.Cause(ctx))
		case ctx.Err() != nil:
			return fmt.Errorf("%w before the server answered", context.Cause(ctx))
		case !remediate.Retryable(err):
			return err
		case last == nil || !errors.Is(err, remediate.ErrChanged):
			last = err
		}
		if attempt == attempts-1 || r.exhausted.Load() >= parallel && !errors.Is(err, remediate.ErrChanged) {
			break
		}
		backoff.Sleep(ctx, wait.Jitter(backoff.Delay(firstDelay, maxDelay, attempt+1), 0.2))
	}
	r.exhausted.Add(1)
	return last
}
