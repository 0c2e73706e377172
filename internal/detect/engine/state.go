package engine

import (
	"github.com/driftd/driftd/internal/detect/attribution"
	"github.com/driftd/driftd/internal/report"
	"github.com/driftd/driftd/pkg/compare"
	"github.com/driftd/driftd/pkg/object"
)

// state is all that is known of an object. What it points to is never modified.
type state struct {
	// object is nil until the first verdict.
	object *report.Object

	// live and watchErr are from the latest event, and watch is the one that brought it.
	watch    *watch
	live     *object.Live
	watchErr error
	// dryRun is the latest that was asked for. Its answer may be outstanding.
	dryRun *dryRun
	// pending is set while the verdict waits for a first answer from the server.
	pending bool
	// compared is set if object comes from last, with no error in the way.
	compared bool
	// dirty forces a comparison. It is cleared when one succeeds.
	dirty bool

	// last outlasts a spell of unknown, so that old drift is not taken for new.
	last lastComparison
}

// lastComparison is what was last compared, and the outcome.
type lastComparison struct {
	candidate
	kind *kind
	live *object.Live
	// outcome is nil for the usual object, which is in sync with nothing to remark.
	outcome *comparison
}

// comparison is the outcome of comparing one version of an object with one manifest.
type comparison struct {
	result  compare.Result
	history *attribution.History
	// withAccepted is set if the baseline accepts some of the drift. It has that too.
	withAccepted *attribution.History
	errors       []report.Error
	// dryRun is the one that the result took into account.
	dryRun *dryRun
}

func (c *comparison) historyOrNil() *attribution.History {
	if c == nil {
		return nil
	}
	return c.history
}

func (c *comparison) hasErrors() bool { return c != nil && len(c.errors) > 0 }

func (s *state) hasErrors() bool {
	return s.object != nil && s.object.State == report.Unknown || s.last.outcome.hasErrors()
}

// worthRetrying reports whether the verdict lacks the answer to a dry run that may succeed next time.
func (s *state) worthRetrying() bool {
	return s.compared && !s.pending && s.last.outcome != nil && s.last.outcome.dryRun.failed()
}
