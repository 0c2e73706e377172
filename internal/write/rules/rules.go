// Package rules holds the rules for writes that the daemon's repairs and `driftd undo` share: when nothing
// may be written to an object, and which findings must stay. Who made a change is attribution's to say.
package rules

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/driftd/driftd/internal/detect/attribution"
	"github.com/driftd/driftd/internal/detect/engine"
	"github.com/driftd/driftd/internal/source"
	"github.com/driftd/driftd/pkg/compare"
	"github.com/driftd/driftd/pkg/object"
	"github.com/driftd/driftd/pkg/remediate"
)

// Judge is what the rules need of an [engine.Engine].
type Judge interface {
	Compare(engine.Verdict, *object.Live) (compare.Result, error)
	Comparator() *compare.Comparator
}

// Basis says how far the manifest of a declared object can be taken for what was deployed.
func Basis(v engine.Verdict) attribution.Basis {
	switch {
	case v.Policy.Deployed:
		return attribution.Record
	case v.Object.Application != "":
		return attribution.Checkout
	}
	return attribution.Files
}

// Observation returns what attribution needs to know of a verdict on a declared object.
func Observation(judge Judge, v engine.Verdict) attribution.Observation {
	return attribution.Observation{
		Comparator: judge.Comparator(), Input: v.Input, Result: v.Result, History: v.History, Basis: Basis(v), Time: time.Now(),
	}
}

// Target returns a declared object as the writer needs it.
func Target(judge Judge, v engine.Verdict) remediate.Target {
	t := remediate.Target{
		Resource: v.Resource.GroupVersionResource, Input: v.Input, Result: v.Result,
		Judge: func(live *object.Live) (compare.Result, error) { return judge.Compare(v, live) },
	}
	t.Applier, t.Tracking = deployerOf(v)
	return t
}

// ReadOnly says why a declared object may not be written to at all now, not even its managedFields, or returns "".
func ReadOnly(v engine.Verdict) string {
	switch {
	case v.Input.Live != nil && v.Input.Live.Terminating:
		return remediate.ErrTerminating.Error()
	case v.Policy.Upcoming != nil:
		return cmp.Or(v.Policy.ReadOnly, "a newer revision is being deployed, or has failed")
	}
	return cmp.Or(v.Policy.WriteRefusal(v.Input.ID), v.Result.NoWrite)
}

// Refusal says why nothing of a declared object may be restored, or returns "".
func Refusal(judge Judge, v engine.Verdict) string {
	switch readOnly := ReadOnly(v); {
	case readOnly != "":
		return readOnly
	case v.Manifest.Stale:
		return "its file no longer loads"
	case len(v.Result.Problems) > 0:
		return "its manifest has a fault: " + v.Result.Problems[0].Message
	}
	if name := laterDeployer(judge.Comparator(), v); name != "" {
		return fmt.Sprintf("%s has deployed it since %s did", name, v.Object.Application)
	}
	return ""
}

// WithoutHarm also leaves the findings whose repair could destroy data, take capacity away or resume a deployer.
func WithoutHarm(judge Judge, t remediate.Target, s attribution.Selection) attribution.Selection {
	withheld, err := remediate.WithheldFromRepair(judge.Comparator(), t)
	if err != nil {
		return s.LeaveAll(err.Error())
	}
	reasons := map[string]string{}
	for _, left := range withheld {
		reasons[left.Path.String()] = left.Reason
	}
	return s.Leave(func(f compare.Finding) string { return reasons[f.Path.String()] })
}

// ReasonToWait asks for what no watch may have brought yet: whether the deployer
// has begun a release, or is held. Call it just before a write. It returns "" if neither is so.
func ReasonToWait(ctx context.Context, policy *source.Policy) (string, error) {
	if policy.Current != nil {
		current, err := policy.Current(ctx)
		if err != nil {
			return "", fmt.Errorf("ask whether a newer release has begun: %w", err)
		}
		if !current {
			return "a newer release has begun", nil
		}
	}
	if policy.Hold != nil {
		return policy.Hold(ctx)
	}
	return "", nil
}
