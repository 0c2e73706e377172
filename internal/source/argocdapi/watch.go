package argocdapi

import (
	"context"
	"fmt"
	"time"

	"github.com/driftd/driftd/internal/backoff"
	"github.com/driftd/driftd/pkg/informer"
)

// watch lists the Applications and follows their stream, again and again, and tells the follower what it learns.
func (f *follower) watch(ctx context.Context) {
	var here []string
	for failures := 0; ; {
		worked, err := f.connect(ctx, &here)
		if ctx.Err() != nil || err == nil {
			return
		}
		// A stream ends whenever a server or a proxy restarts. That is an error only if the next one fails too.
		if worked && reasonOf(err) == informer.ReasonUnreachable {
			failures = 0
		} else {
			f.do(ctx, func() { f.setError(err) })
		}
		failures++
		if f.options.Once || !backoff.Sleep(ctx, backoff.Delay(time.Second, 30*time.Second, failures)) {
			return
		}
	}
}

// connect makes one list, and follows one stream. It reports whether the stream delivered anything.
func (f *follower) connect(ctx context.Context, here *[]string) (worked bool, _ error) {
	all, err := f.client.list(ctx)
	if err != nil {
		return false, fmt.Errorf("list the Applications: %w", err)
	}
	if *here == nil && len(all) > 0 {
		*here, err = f.options.findDestinations(ctx, all[0])
		if err != nil {
			return false, err
		}
	}
	rules, err := f.client.ignoreRules(ctx)
	if err != nil {
		return false, fmt.Errorf("read the settings: %w", err)
	}
	known := *here
	f.do(ctx, func() { f.replace(all, known, rules) })
	if f.options.Once {
		return true, nil
	}

	ctx, relist := context.WithCancel(ctx)
	defer relist()
	err = f.client.stream(ctx, func(e event) {
		worked = true
		if len(all) == 0 && e.Application != nil { // only an Application can tell whether Argo CD runs here
			relist()
			return
		}
		f.do(ctx, func() { f.handle(e) })
	})
	return worked, fmt.Errorf("follow the Applications: %w", err)
}
