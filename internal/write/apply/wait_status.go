package apply

import (
	"fmt"
	"slices"

	"github.com/driftd/driftd/internal/detect/engine"
	"github.com/driftd/driftd/internal/report"
	"github.com/driftd/driftd/internal/write/rollout"
	"github.com/driftd/driftd/internal/write/rules"
	"github.com/driftd/driftd/pkg/compare"
	"github.com/driftd/driftd/pkg/remediate"
)

// rolloutStatus reads a status only off a version that matches the manifest. Any other describes something else.
func rolloutStatus(entry verdictEntry, createdUID string, left []report.Left) rollout.Progress {
	v := entry.latest
	isNotAwaited := func(f report.Field) bool { return isLeft(left, f.Path) }
	differing := slices.DeleteFunc(slices.Clone(v.Object.Fields), isNotAwaited)
	switch {
	case unserved(v) || retryablyUnreadable(v):
		return rollout.Progress{Message: v.Object.Message}
	case unknown(v):
		return rollout.Progress{Stage: rollout.Failed, Message: v.Object.Message}
	case len(v.Result.Problems) > 0:
		return rollout.Progress{Stage: rollout.Failed, Message: v.Result.Problems[0].Message}
	case v.Object.State == report.Missing:
		return rollout.Progress{Message: "it does not exist"}
	case len(differing) > 0:
		message := "it differs from its manifest at " + differing[0].Path
		if more := len(differing) - 1; more > 0 {
			message += fmt.Sprintf(" and %d more", more)
		}
		return rollout.Progress{Message: message}
	case v.Input.Live == nil:
		return absentStatus(entry, createdUID)
	}
	progress := rollout.Of(v.Manifest.GroupVersionKind(), v.Input.Live)
	if progress.Stale && entry.statusChanged {
		return rollout.Progress{Stage: rollout.Done}
	}
	return progress
}

// absentStatus is for what is absent and yet in sync: a Job that cleans up
// after itself, or an absence that a rule allows.
func absentStatus(entry verdictEntry, createdUID string) rollout.Progress {
	switch {
	case createdUID == "" && !isCleanedUpJob(entry.latest):
		return rollout.Progress{Stage: rollout.Done, Message: "it is absent, which is tolerated"}
	case !wasSeen(entry, createdUID):
		return rollout.Progress{Message: "it does not exist"} // as far as the watch has told
	}
	last := *entry.lastSeen
	last.Terminating = false
	if progress := rollout.Of(entry.latest.Manifest.GroupVersionKind(), &last); progress.Stage != rollout.Pending {
		return progress
	}
	return rollout.Progress{Stage: rollout.Failed, Message: "it was deleted before it had finished"}
}

func wasSeen(entry verdictEntry, createdUID string) bool {
	return entry.lastSeen != nil && (createdUID == "" || entry.lastSeen.UID == createdUID)
}

// isCleanedUpJob reports whether a Job's absence is tolerated for its
// ttlSecondsAfterFinished, and for no rule of the user's.
func isCleanedUpJob(v engine.Verdict) bool {
	return v.Input.Live == nil && v.Object.State == report.InSync && v.Input.ID.GroupKind().String() == "Job.batch" &&
		v.Result.NoWrite == "" &&
		!slices.ContainsFunc(v.Result.Tolerated, func(t compare.Tolerated) bool { return t.Accepted || t.Rule != "" })
}

// isUnseenJob reports whether only Events can tell how a Job ended.
func isUnseenJob(entry verdictEntry, createdUID string) bool {
	return isCleanedUpJob(entry.latest) && !wasSeen(entry, createdUID)
}

// protectedFields returns the fields that apply would leave, such as a password that was filled
// in by hand. A deployer's are not among them, since its next release may yet change those.
func (c *command) protectedFields(v engine.Verdict) (fields []report.Left) {
	if len(v.Result.Findings) == 0 {
		return nil
	}
	withheld, _ := remediate.NewTarget(c.Engine, v).Withheld(rules.ForApply) // after an error, all are awaited
	for _, l := range withheld {
		if l.Change != compare.Removed && l.Class != compare.Deployer {
			fields = append(fields, report.Left{Path: l.Path.String(), Reason: l.Reason})
		}
	}
	return fields
}
