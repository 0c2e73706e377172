package remediate

import (
	"time"

	"github.com/driftd/driftd/internal/detect/engine"
	"github.com/driftd/driftd/internal/knowntools"
	"github.com/driftd/driftd/internal/write/rules"
	"github.com/driftd/driftd/pkg/compare"
	"github.com/driftd/driftd/pkg/object"
)

// Target is one object to write, as it was judged.
type Target struct {
	rules.Subject
	// Judge gives the verdict on another version of the object.
	Judge func(*object.Live) (compare.Result, error)
	// Tracking has the labels and annotations by which the deployer knows the object.
	// A repair puts back any that are absent.
	Tracking knowntools.Metadata
	// Applier, if known, is the manager that gets the restored fields if the object no longer names its deployer.
	Applier string
	// Warn, if set, hears the server's warnings, once for each request that draws them.
	Warn func(string)

	// subresource is where patches go, if not to the object itself.
	subresource string
}

// Judge is what a Target needs of an [engine.Engine].
type Judge interface {
	Compare(engine.Verdict, *object.Live) (compare.Result, error)
	Comparator() *compare.Comparator
}

// NewTarget returns the Target for a verdict on a declared object.
func NewTarget(judge Judge, v engine.Verdict) Target {
	t := Target{
		Subject: rules.Subject{Verdict: v, Comparator: judge.Comparator()},
		Judge:   func(live *object.Live) (compare.Result, error) { return judge.Compare(v, live) },
	}
	t.Applier, t.Tracking = t.Deployer()
	return t
}

// applyEntry returns the managedFields entry that a server-side apply by this manager would have now.
func (t Target) applyEntry(manager string) object.Manager {
	return object.Manager{Name: manager, Operation: opApply, APIVersion: t.Input.APIVersion, Unix: time.Now().Unix()}
}
