package applyset

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/driftd/driftd/internal/backoff"
	"github.com/driftd/driftd/internal/cluster/membership"
	"github.com/driftd/driftd/internal/fields"
	"github.com/driftd/driftd/pkg/remediate"
)

// A set's lock is two annotations on its parent. A Lease would need a right that applying does not.
const (
	lockAnnotation        = "driftd.io/lock"
	lockRenewedAnnotation = "driftd.io/lock-renewed"
	// lockManager is not ApplyManager, whose next apply of the parent would drop the annotations.
	lockManager = "driftd-lock"
	lockVersion = 1

	// lockDuration is how long a lock must go unrenewed, by the clock of whoever waits, before it may be taken.
	lockDuration = 10 * time.Second
	// lockTrusted is how long after a renewal the holder may begin a write. The rest of lockDuration is for that write.
	lockTrusted       = 5 * time.Second
	lockRenewInterval = 2 * time.Second
	lockPollInterval  = 500 * time.Millisecond
)

// ErrLockLost says that the set's lock was taken over or removed, so that nothing more may be written.
var ErrLockLost = errors.New("this apply has lost the lock of its set, and another may be running")

// lockRecord is the value of lockAnnotation.
type lockRecord struct {
	Version int `json:"version"`
	// Holder is for people, and ID is unique.
	Holder  string `json:"holder"`
	ID      string `json:"id"`
	Seconds int    `json:"seconds"`
}

// Observe notes the parent's version. Call it before reading the members, so that Lock can tell whether that
// reading still holds.
func (w *Writer) Observe(ctx context.Context) error {
	version, _, err := w.parent().read(ctx)
	if err != nil {
		return fmt.Errorf("read the set in %s: %w", w.parent(), err)
	}
	w.parentVersion = version
	return nil
}

// LockOptions says how to take a set's lock.
type LockOptions struct {
	// Holder names the caller to those who wait.
	Holder string
	// Waiting, if set, is called once for each holder that is waited for.
	Waiting func(holder string)
}

// Lock waits until no other apply of the set is running, and keeps others
// waiting until Unlock. A holder that dies is replaced after ten seconds.
//
// Stale is set if another may have written to the set since Observe. Read the members again then.
func (w *Writer) Lock(ctx context.Context, options LockOptions) (stale bool, err error) {
	value, err := json.Marshal(lockRecord{lockVersion, options.Holder, rand.Text(), int(lockDuration.Seconds())})
	if err != nil {
		return false, err
	}
	l := &lock{parent: w.parent(), value: string(value)}
	stale, err = l.acquire(ctx, w.parentVersion, options.Waiting)
	if err != nil {
		return stale, fmt.Errorf("lock the set in %s: %w", w.parent(), err)
	}
	ctx, l.stop = context.WithCancel(context.WithoutCancel(ctx))
	l.renewing.Go(func() {
		for backoff.Sleep(ctx, lockRenewInterval) {
			_ = l.renewIfOlder(ctx, 0) // the next write checks for itself, and reports the error
		}
	})
	w.lock = l
	return stale, nil
}

// Unlock releases the lock, if it is held. It does so even if ctx has ended.
func (w *Writer) Unlock(ctx context.Context) error {
	l := w.lock
	if l == nil {
		return nil
	}
	w.lock = nil
	l.stop()
	l.renewing.Wait()
	err := l.patchIfHeld(context.WithoutCancel(ctx),
		annotationPatch("remove", lockAnnotation, ""), annotationPatch("remove", lockRenewedAnnotation, ""))
	if err != nil && !errors.Is(err, ErrLockLost) {
		return fmt.Errorf("unlock the set, which the next apply will wait %s for: %w", lockDuration, err)
	}
	return nil
}

// lock is one attempt to hold a set's lock.
type lock struct {
	parent parent
	// value is what lockAnnotation holds while the lock is ours.
	value    string
	stop     context.CancelFunc
	renewing sync.WaitGroup

	mu sync.Mutex
	// renewed is when the last successful renewal was sent.
	renewed time.Time
}

func (l *lock) acquire(ctx context.Context, observed string, waiting func(string)) (stale bool, err error) {
	var other lockObserver
	for failures := 0; ; {
		version, annotations, err := l.parent.read(ctx)
		if err != nil {
			return stale, err
		}
		stale = stale || version != observed
		switch value := annotations[lockAnnotation]; {
		case value == l.value: // the answer to our write was lost
			return stale, nil
		case value != "":
			stale = true
			if value != other.value && waiting != nil {
				waiting(parseLock(value).Holder)
			}
			if !other.expired(value, annotations[lockRenewedAnnotation], time.Now()) {
				if !backoff.Sleep(ctx, lockPollInterval) {
					return stale, fmt.Errorf("%w: it is held by %s", context.Cause(ctx), parseLock(value).Holder)
				}
				continue
			}
		}
		err = l.take(ctx, version)
		if err == nil || !remediate.Retryable(err) || failures == maxConflicts {
			return stale, err
		}
		// Either another was first or the answer was lost. The parent tells which.
		failures++
		if !backoff.Sleep(ctx, lockPollInterval) {
			return stale, fmt.Errorf("%w; then: %w", err, context.Cause(ctx))
		}
	}
}

// take writes the lock over exactly this version of the parent, which it creates if the version is "".
func (l *lock) take(ctx context.Context, version string) error {
	l.renewed = time.Now()
	annotations := map[string]string{lockAnnotation: l.value, lockRenewedAnnotation: timestamp(l.renewed)}
	if version == "" {
		annotations[membership.ToolingAnnotation] = membership.Tooling
		return remediate.Explain(l.parent.apply(ctx, lockManager, version, annotations))
	}
	var patch metav1.PartialObjectMetadata
	patch.ResourceVersion, patch.Annotations = version, annotations
	return remediate.Explain(l.parent.patch(ctx, types.MergePatchType, lockManager, patch))
}

// check returns nil if a write may begin now. A nil lock allows every write.
func (l *lock) check(ctx context.Context) error {
	if l == nil {
		return nil
	}
	return l.renewIfOlder(ctx, lockTrusted)
}

func (l *lock) renewIfOlder(ctx context.Context, age time.Duration) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	now := time.Now()
	// The monotonic clock stands still while a laptop sleeps, so ask the wall clock too.
	if max(now.Sub(l.renewed), now.Round(0).Sub(l.renewed)) < age {
		return nil
	}
	err := l.patchIfHeld(ctx, annotationPatch("add", lockRenewedAnnotation, timestamp(now)))
	switch {
	case err == nil:
		l.renewed = now
	case errors.Is(err, ErrLockLost):
		l.renewed = time.Time{}
	}
	return err
}

func (l *lock) patchIfHeld(ctx context.Context, operations ...map[string]string) error {
	ctx, cancel := context.WithTimeout(ctx, lockTrusted)
	defer cancel()
	patch := append([]map[string]string{annotationPatch("test", lockAnnotation, l.value)}, operations...)
	err := l.parent.patch(ctx, types.JSONPatchType, lockManager, patch)
	if apierrors.IsNotFound(err) || apierrors.IsInvalid(err) {
		return ErrLockLost
	}
	return remediate.Explain(err)
}

// annotationPatch returns one operation of a JSON patch.
func annotationPatch(op, key, value string) map[string]string {
	return map[string]string{"op": op, "path": fields.Pointer("metadata", "annotations", key), "value": value}
}

func timestamp(t time.Time) string { return t.UTC().Format(time.RFC3339Nano) }

// parseLock takes what it can from a record of any version. One that is damaged still expires.
func parseLock(value string) lockRecord {
	record := lockRecord{Holder: "an unknown holder", Seconds: int(lockDuration.Seconds())}
	_ = json.Unmarshal([]byte(value), &record)
	return record
}

// lockObserver times another's lock by the local clock, since the holder's may differ.
type lockObserver struct {
	value, renewed string
	since          time.Time
}

func (o *lockObserver) expired(value, renewed string, now time.Time) bool {
	if value != o.value || renewed != o.renewed {
		*o = lockObserver{value, renewed, now}
	}
	return now.Sub(o.since) >= time.Duration(parseLock(value).Seconds)*time.Second
}
