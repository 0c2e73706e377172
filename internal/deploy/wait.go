package deploy

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/driftd/driftd/internal/engine"
	"github.com/driftd/driftd/internal/report"
	"github.com/driftd/driftd/pkg/manifest"
	"github.com/driftd/driftd/pkg/remediate"
)

// firstStatusPatience is how long the controller of a new custom resource, if it has one, gets to say anything.
const firstStatusPatience = 3 * time.Second

// standing is how far one object has come.
type standing struct {
	verdict engine.Verdict
	remediate.Progress
}

// wait follows the watches until every object is rolled out, one has failed, or
// ctx ends. Created has the uids of the objects that this run has made.
func (s *command) wait(ctx context.Context, created map[*manifest.Object]string) {
	standings := map[*manifest.Object]standing{}
	pending, silent := map[*manifest.Object]bool{}, map[*manifest.Object]bool{}
	patience := time.After(firstStatusPatience)
	for failed := false; ; {
		news := s.board.news()
		slices.SortFunc(news, func(a, b card) int { return a.latest.Input.ID.Compare(b.latest.Input.ID) })
		for _, c := range news {
			m := c.latest.Manifest
			now := standing{c.latest, assess(c, created[m])}
			if now.Stage == remediate.Pending && now.Message != standings[m].Message && s.out.width == 0 {
				s.out.note(fmt.Sprintf("waiting for %s: %s", c.latest.Object.ID(), now.Message))
			}
			standings[m], failed = now, failed || now.Stage == remediate.Failed
			mark(pending, m, now.Stage == remediate.Pending)
			mark(silent, m, now.Silent && created[m] != "")
		}
		if failed || len(pending) == 0 && (len(silent) == 0 || patience == nil) {
			s.account(standings, nil)
			return
		}
		s.showPending(standings, pending)
		select {
		case <-s.board.changed:
		case <-patience:
			patience = nil
		case <-ctx.Done():
			s.account(standings, context.Cause(ctx))
			return
		}
	}
}

func mark(set map[*manifest.Object]bool, m *manifest.Object, member bool) {
	if member {
		set[m] = true
	} else {
		delete(set, m)
	}
}

// assess reads a status only off a version that matches the manifest. Any other describes something else.
func assess(c card, createdUID string) remediate.Progress {
	v := c.latest
	kind := v.Manifest.GroupVersionKind()
	switch {
	case unserved(v) || unreadableForNow(v):
		return remediate.Progress{Message: v.Object.Message}
	case unknown(v):
		return remediate.Progress{Stage: remediate.Failed, Message: v.Object.Message}
	case len(v.Result.Problems) > 0:
		return remediate.Progress{Stage: remediate.Failed, Message: v.Result.Problems[0].Message}
	case v.Object.State == report.Missing:
		return remediate.Progress{Message: "it does not exist"}
	case v.Object.State == report.Drifted:
		message := "it differs from its manifest at " + v.Object.Fields[0].Path
		if more := len(v.Object.Fields) - 1; more > 0 {
			message += fmt.Sprintf(" and %d more", more)
		}
		return remediate.Progress{Message: message}
	case v.Input.Live != nil:
		return remediate.Rollout(kind, v.Input.Live)
	}

	// Absent and yet in sync: a Job that cleans up after itself.
	switch {
	case createdUID != "" && (c.lastSeen == nil || c.lastSeen.UID != createdUID):
		return remediate.Progress{Message: "it does not exist"} // as far as the watch has told
	case c.lastSeen == nil:
		return remediate.Progress{Stage: remediate.Done, Message: "it is absent, so it has either finished and been cleaned up, or never run"}
	}
	last := *c.lastSeen
	last.Terminating = false
	if progress := remediate.Rollout(kind, &last); progress.Stage != remediate.Pending {
		return progress
	}
	return remediate.Progress{Stage: remediate.Failed, Message: "it was deleted before it had finished"}
}

func (s *command) showPending(standings map[*manifest.Object]standing, pending map[*manifest.Object]bool) {
	if s.out.width == 0 {
		return
	}
	if i := slices.IndexFunc(s.snapshot.Objects, func(m *manifest.Object) bool { return pending[m] }); i >= 0 {
		first := standings[s.snapshot.Objects[i]]
		s.out.status(fmt.Sprintf("waiting for %d of %d; %s: %s", len(pending), len(standings), first.verdict.Object.ID(), first.Message))
	}
}

// account says how each object stood when the wait ended. Cause is why it was cut short, if it was.
func (s *command) account(standings map[*manifest.Object]standing, cause error) {
	done := 0
	for _, m := range s.snapshot.Objects {
		at, ok := standings[m]
		switch {
		case !ok:
		case at.Stage == remediate.Failed:
			s.failObject(at.verdict, nil, at.Message)
		case at.Stage == remediate.Pending && cause != nil:
			s.failObject(at.verdict, nil, fmt.Sprintf("%v: %s", cause, at.Message))
		case at.Stage == remediate.Pending:
			s.out.result(fmt.Sprintf("%s is still pending: %s", at.verdict.Object.ID(), at.Message))
		default:
			if done++; at.Message != "" {
				s.out.result(fmt.Sprintf("%s: %s", at.verdict.Object.ID(), at.Message))
			}
		}
	}
	s.out.result(fmt.Sprintf("%d of %s rolled out", done, count(len(standings))))
}
