package apply

import (
	"context"
	"slices"
	"time"

	"github.com/driftd/driftd/internal/detect/engine"
	"github.com/driftd/driftd/pkg/informer"
	"github.com/driftd/driftd/pkg/manifest"
)

const (
	// A new kind is served within moments, and its schema follows within seconds.
	servingTimeout = time.Minute
	schemaTimeout  = 10 * time.Second
	// unreadableTimeout is for an API server that cannot be read just now.
	unreadableTimeout = 10 * time.Second
	rediscoverEvery   = 500 * time.Millisecond
)

// waitForKinds waits until the kinds of a wave are served and readable, where that is likely to be soon.
func (a *applier) waitForKinds(ctx context.Context, wave []*manifest.Object) {
	start := time.Now()
	tick := time.NewTicker(rediscoverEvery)
	defer tick.Stop()
	for {
		wave = slices.DeleteFunc(slices.Clone(wave), func(m *manifest.Object) bool {
			c, ok := a.verdicts.get(m)
			return !ok || !a.worthWaiting(c.known, start)
		})
		if len(wave) == 0 {
			return
		}
		a.out.status("waiting for the API server to serve " + wave[0].Kind)
		select {
		case <-a.verdicts.changed:
		case <-tick.C:
			a.Discovery.RefreshSoon()
		case <-ctx.Done():
			return
		}
	}
}

func (a *applier) worthWaiting(v engine.Verdict, waveStart time.Time) bool {
	crdChanged := !a.DryRun && a.changedCRDs[v.Object.ID().GroupKind()]
	switch {
	case crdChanged && unserved(v):
		return time.Since(waveStart) < servingTimeout
	case crdChanged && len(v.Result.Problems) > 0:
		return time.Since(waveStart) < schemaTimeout
	}
	return retryablyUnreadable(v) && time.Since(a.started) < unreadableTimeout
}

func unserved(v engine.Verdict) bool {
	reason := v.Object.Reason
	return unknown(v) && (reason == informer.ReasonUnknownKind || reason == informer.ReasonUnknownVersion)
}

func retryablyUnreadable(v engine.Verdict) bool {
	return unknown(v) && slices.Contains([]string{informer.ReasonUnreachable, informer.ReasonServerError,
		informer.ReasonThrottled, informer.ReasonAPIUnavailable}, v.Object.Reason)
}
