package applyset

import (
	"context"
	"fmt"
	"time"
)

// abandonedAfter is when a lock that is not renewed stops counting for LockHolder. It allows for clocks that differ.
const abandonedAfter = 6 * lockDuration

// LockHolder names the apply that holds the set's lock, or returns "". It neither waits nor takes the lock.
func (w *Writer) LockHolder(ctx context.Context) (string, error) {
	if w.set.Name == "" {
		return "", nil
	}
	_, annotations, err := w.parent().read(ctx)
	if err != nil {
		return "", fmt.Errorf("read the lock of the set in %s: %w", w.parent(), err)
	}
	renewed, _ := time.Parse(time.RFC3339, annotations[lockRenewedAnnotation]) // without a time, it is abandoned
	if annotations[lockAnnotation] == "" || time.Since(renewed) > abandonedAfter {
		return "", nil
	}
	return parseLock(annotations[lockAnnotation]).Holder, nil
}
