package repair

import (
	"context"
	"time"

	"github.com/driftd/driftd/internal/detect/engine"
	"github.com/driftd/driftd/internal/fields"
	"github.com/driftd/driftd/internal/report"
	"github.com/driftd/driftd/internal/write/applyset"
	"github.com/driftd/driftd/internal/write/pause"
	"github.com/driftd/driftd/pkg/compare"
	"github.com/driftd/driftd/pkg/object"
	"github.com/driftd/driftd/pkg/remediate"
)

// Engine is what the Controller needs of an [engine.Engine].
type Engine interface {
	Subscribe(func(report.Change))
	Ready() <-chan struct{}
	Verdict(object.ID) (engine.Verdict, bool)
	remediate.Judge
}

// Writer is what the Controller needs of a [remediate.Writer].
type Writer interface {
	Refusals(context.Context, remediate.Target, [][]compare.Finding) ([]error, error)
	Repair(context.Context, remediate.Target, []compare.Finding) (remediate.Outcome, error)
	Protect(context.Context, remediate.Target, fields.Protection) error
	applyset.ObjectWriter
}

// Pauses is what the Controller needs of a [pause.Watcher].
type Pauses interface {
	Run(ctx context.Context, changed func())
	Follow(object.ID)
	Unfollow(object.ID)
	Covering(object.ID, time.Time) (*pause.Pause, error)
	FetchCovering(context.Context, object.ID) (*pause.Pause, error)
	List(time.Time) ([]pause.Pause, []error)
}
