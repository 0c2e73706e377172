package apply

import (
	"cmp"
	"context"
	"fmt"
	"os"

	"github.com/driftd/driftd/internal/write/applyset"
)

// observeSet must come before the cluster is read, so that lock can tell whether another apply has run since.
func (a *applier) observeSet(ctx context.Context) bool {
	return a.Set.Name == "" || a.precondition(a.do(ctx, func() error { return a.set.Observe(ctx) }))
}

// lock waits for any other apply of the set to end.
func (a *applier) lock(ctx context.Context) bool {
	if a.Set.Name == "" || a.DryRun {
		return true
	}
	host, _ := os.Hostname() // it only tells people whom they are waiting for
	options := applyset.LockOptions{
		Holder: fmt.Sprintf("process %d on %s", os.Getpid(), cmp.Or(host, "an unnamed host")),
		Waiting: func(holder string) {
			a.out.note(fmt.Sprintf("waiting for the lock of the set %s, which %s holds", a.Set.Name, holder))
		},
	}
	var lockErr error
	err := a.do(ctx, func() error {
		var stale bool
		stale, lockErr = a.set.Lock(ctx, options)
		a.stale = a.stale || stale
		return lockErr
	})
	return a.precondition(cmp.Or(lockErr, err)) // at a timeout, only lockErr names the holder
}

func (a *applier) unlock(ctx context.Context) {
	if err := a.set.Unlock(ctx); err != nil {
		a.out.note("warning: " + err.Error())
	}
}

// precondition reports whether a step that must precede all writes has succeeded.
func (a *applier) precondition(err error) bool {
	if err != nil {
		a.fail(failure{message: "nothing was applied: " + err.Error()})
	}
	return err == nil
}
