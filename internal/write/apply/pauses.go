package apply

import (
	"context"
	"slices"

	"github.com/driftd/driftd/internal/write/pause"
	"github.com/driftd/driftd/pkg/compare"
	"github.com/driftd/driftd/pkg/object"
)

// pauses finds the pauses that people have set while they work by hand.
type pauses struct {
	reader *pause.Reader
	// ownNamespaces are those in which a daemon may run, and so may have the pause of everything.
	ownNamespaces []string
	warned        bool
}

// pauseRefusal says which pause keeps an apply from a write, or returns "". A pause does not stop
// a release that replaces only what a deployer wrote, so a hotfix can be deployed during one.
func (a *applier) pauseRefusal(ctx context.Context, t *task) string {
	mayBeByHand := func(f compare.Finding) bool { return f.Class != compare.Deployer }
	if t.target.Input.Live != nil && !slices.ContainsFunc(t.target.Result.Findings, mayBeByHand) {
		return ""
	}
	p, err := a.coveringPause(ctx, t.target.Input.ID)
	if p != nil {
		return "it is paused " + p.String() +
			", and applying it could undo work by hand; `driftd resume` ends the pause"
	}
	if err != nil && !a.pauses.warned {
		a.pauses.warned = true
		a.out.note("warning: a pause may have been missed: " + err.Error())
	}
	return ""
}

func (a *applier) coveringPause(ctx context.Context, id object.ID) (found *pause.Pause, err error) {
	if a.pauses.reader == nil {
		store, err := pause.NewStore(a.Config)
		if err != nil {
			return nil, err
		}
		// Without these, the pauses in an object's own namespace are still found.
		installed, _ := pause.FindInstallNamespaces(ctx, a.Config, a.Set.Namespace)
		a.pauses.reader, a.pauses.ownNamespaces = store.NewReader(), append(installed, a.Set.Namespace)
	}
	for _, own := range a.pauses.ownNamespaces {
		found, err = a.pauses.reader.Covering(ctx, id, own)
		if found != nil {
			break
		}
	}
	return found, err
}
