package leader

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync/atomic"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/tools/leaderelection/resourcelock"
)

// lock wraps client-go's Lease lock to report failed requests, and to notice a takeover
// at once. Client-go hides those errors, and goes on leading until its renew deadline.
type lock struct {
	resourcelock.Interface
	log     *slog.Logger
	refusal atomic.Pointer[error]

	// During a term, the elector's goroutine owns the rest.
	held    bool
	onLost  func()
	failing bool
}

func (l *lock) Get(ctx context.Context) (*resourcelock.LeaderElectionRecord, []byte, error) {
	record, raw, err := l.Interface.Get(ctx)
	another := err == nil && record.HolderIdentity != l.Identity() && record.HolderIdentity != ""
	// If the Lease is absent, free or ours, a write follows, and that write's outcome is noted instead.
	if another || err != nil && !apierrors.IsNotFound(err) {
		l.note(ctx, err)
	}
	if another && l.held {
		l.onLost()
	}
	return record, raw, err
}

func (l *lock) Create(ctx context.Context, record resourcelock.LeaderElectionRecord) error {
	return l.wrote(ctx, l.Interface.Create(ctx, record))
}

func (l *lock) Update(ctx context.Context, record resourcelock.LeaderElectionRecord) error {
	return l.wrote(ctx, l.Interface.Update(ctx, record))
}

func (l *lock) wrote(ctx context.Context, err error) error {
	l.held = l.held || err == nil
	if !apierrors.IsConflict(err) && !apierrors.IsAlreadyExists(err) { // another replica was quicker
		l.note(ctx, err)
	}
	return err
}

// note logs the first failure in a row, and stores a Forbidden or NotFound until a request succeeds.
func (l *lock) note(ctx context.Context, err error) {
	if errors.Is(ctx.Err(), context.Canceled) {
		return
	}
	if err != nil && !l.failing {
		l.log.Error("cannot use the Lease", "error", err)
	}
	l.failing = err != nil
	if apierrors.IsForbidden(err) || apierrors.IsNotFound(err) {
		refusal := fmt.Errorf("use the Lease %s, without which this replica writes nothing: %w", l.Describe(), err)
		l.refusal.Store(&refusal)
	} else if err == nil {
		l.refusal.Store(nil)
	}
}
