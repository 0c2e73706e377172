package apply

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/driftd/driftd/internal/detect/engine"
	"github.com/driftd/driftd/internal/report"
	"github.com/driftd/driftd/internal/write/rollout"
	"github.com/driftd/driftd/pkg/compare"
	"github.com/driftd/driftd/pkg/manifest"
	"github.com/driftd/driftd/pkg/remediate"
)

const (
	// firstStatusTimeout is how long the controller of a new custom resource, if it has one, gets to write a status.
	firstStatusTimeout = 3 * time.Second
	// confirmFailureAfter is how long a controller gets to withdraw a tentative failure.
	confirmFailureAfter = 3 * time.Second
)

// objectStatus is how far one object has come.
type objectStatus struct {
	verdict engine.Verdict
	rollout.Progress
}

// wait follows the watches until every object is rolled out, one has failed, or
// ctx ends. Created has the uids of the objects that this run has made.
func (s *command) wait(ctx context.Context, created map[*manifest.Object]string) {
	statuses := map[*manifest.Object]objectStatus{}
	pending, silent, tentative := map[*manifest.Object]bool{}, map[*manifest.Object]bool{}, map[*manifest.Object]bool{}
	firstStatus := time.After(firstStatusTimeout)
	var confirm <-chan time.Time
	s.verdicts.markAllChanged()
	for failed := false; ; {
		for _, c := range s.verdicts.drainChanged() {
			m := c.latest.Manifest
			protected := s.protectedFields(c.latest)
			now := objectStatus{c.latest, rolloutStatus(c, created[m], slices.Concat(s.left[m], protected))}
			if now.Stage == rollout.Done && now.Message == "" && len(protected) > 0 && s.left[m] == nil {
				now.Message = fmt.Sprintf("it differs at %s, which was not awaited: %s", protected[0].path, protected[0].reason)
			}
			if now.Stage == rollout.Pending && now.Message != statuses[m].Message && s.out.width == 0 {
				s.out.note(fmt.Sprintf("waiting for %s: %s", c.latest.Object.ID(), now.Message))
			}
			if now.Tentative && !tentative[m] {
				confirm = time.After(confirmFailureAfter)
			}
			statuses[m], failed = now, failed || now.Stage == rollout.Failed && !now.Tentative
			mark(pending, m, now.Stage == rollout.Pending || now.Tentative)
			mark(silent, m, now.Silent && created[m] != "")
			mark(tentative, m, now.Tentative)
		}
		if failed || len(pending) == 0 && (len(silent) == 0 || firstStatus == nil) {
			s.printResults(statuses, nil)
			return
		}
		s.showPending(statuses, pending)
		select {
		case <-s.verdicts.changed:
		case <-firstStatus:
			firstStatus = nil
		case <-confirm:
			if len(tentative) > 0 {
				s.printResults(statuses, nil)
				return
			}
		case <-ctx.Done():
			s.printResults(statuses, context.Cause(ctx))
			return
		}
	}
}

// protectedFields returns the fields that apply would leave, such as a password that was filled
// in by hand. A deployer's are not among them, since its next release may yet change those.
func (s *command) protectedFields(v engine.Verdict) (fields []leftField) {
	withheld, _ := s.Writer.Withheld(remediate.Target{Input: v.Input, Result: v.Result}) // after an error, all are awaited
	for _, l := range withheld {
		if slices.ContainsFunc(v.Result.Findings, func(f compare.Finding) bool {
			return f.Path.Equals(l.Path) && f.Change != compare.Removed && f.Class != compare.Deployer
		}) {
			fields = append(fields, leftField{l.Path.String(), l.Reason})
		}
	}
	return fields
}

func mark(set map[*manifest.Object]bool, m *manifest.Object, member bool) {
	if member {
		set[m] = true
	} else {
		delete(set, m)
	}
}

// rolloutStatus reads a status only off a version that matches the manifest. Any other describes something else.
func rolloutStatus(c verdictEntry, createdUID string, left []leftField) rollout.Progress {
	v := c.latest
	kind := v.Manifest.GroupVersionKind()
	differing := slices.DeleteFunc(slices.Clone(v.Object.Fields), func(f report.Field) bool { return isLeft(left, f.Path) })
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
	case v.Input.Live != nil:
		return rollout.Of(kind, v.Input.Live)
	}

	// Absent and yet in sync: a Job that cleans up after itself, or an absence that is ignored or accepted.
	switch {
	case kind.GroupKind().String() != "Job.batch" && createdUID == "":
		return rollout.Progress{Stage: rollout.Done, Message: "it is absent, which is tolerated"}
	case createdUID != "" && (c.lastSeen == nil || c.lastSeen.UID != createdUID):
		return rollout.Progress{Message: "it does not exist"} // as far as the watch has told
	case c.lastSeen == nil:
		return rollout.Progress{Stage: rollout.Done, Message: "it is absent, so it has either finished and been cleaned up, or never run"}
	}
	last := *c.lastSeen
	last.Terminating = false
	if progress := rollout.Of(kind, &last); progress.Stage != rollout.Pending {
		return progress
	}
	return rollout.Progress{Stage: rollout.Failed, Message: "it was deleted before it had finished"}
}

func (s *command) showPending(statuses map[*manifest.Object]objectStatus, pending map[*manifest.Object]bool) {
	if s.out.width == 0 {
		return
	}
	if i := slices.IndexFunc(s.snapshot.Objects, func(m *manifest.Object) bool { return pending[m] }); i >= 0 {
		first := statuses[s.snapshot.Objects[i]]
		s.out.status(fmt.Sprintf("waiting for %d of %d; %s: %s", len(pending), len(statuses), first.verdict.Object.ID(), first.Message))
	}
}

// printResults says how each object stood when the wait ended. Cause is why it was cut short, if it was.
func (s *command) printResults(statuses map[*manifest.Object]objectStatus, cause error) {
	done := 0
	for _, m := range s.snapshot.Objects {
		at, ok := statuses[m]
		switch {
		case !ok:
		case at.Stage == rollout.Failed:
			s.failObject(at.verdict, nil, at.Message)
		case at.Stage == rollout.Pending && cause != nil:
			s.failObject(at.verdict, nil, fmt.Sprintf("%v: %s", cause, at.Message))
		case at.Stage == rollout.Pending:
			s.out.result(fmt.Sprintf("%s is still pending: %s", at.verdict.Object.ID(), at.Message))
		default:
			if done++; at.Message != "" {
				s.out.result(fmt.Sprintf("%s: %s", at.verdict.Object.ID(), at.Message))
			}
		}
	}
	s.out.result(fmt.Sprintf("%d of %s rolled out", done, count(len(statuses))))
}
