package engine

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"github.com/driftd/driftd/internal/detect/attribution"
	"github.com/driftd/driftd/internal/report"
	"github.com/driftd/driftd/internal/secret"
	"github.com/driftd/driftd/pkg/compare"
	"github.com/driftd/driftd/pkg/informer"
	"github.com/driftd/driftd/pkg/object"
)

// errPostponed says that a step needs an answer from the server, which has been asked.
var errPostponed = errors.New("waiting for an answer")

// autoscalers is the part of autoscaler.Index that an evaluation uses.
type autoscalers interface {
	Of(object.ID) ([]compare.Autoscaler, error)
	RetryForbidden()
}

// evaluator is what all evaluations share.
type evaluator struct {
	options     Options
	autoscalers autoscalers
	related     *atomic.Pointer[related]
	secrets     *secret.Known
	// secretReader may be nil.
	secretReader secretReader
	// rediscover looks for new kinds, if no watch would tell of them.
	rediscover  func()
	dryRunApply func(
		ctx context.Context, resource informer.Resource, namespace, name string, body []byte,
	) (*object.Live, error)
	requests *requests
	// confirmTimeout is how long an event waits for its source to say whether a release is under way.
	confirmTimeout time.Duration
	started        time.Time
}

// evaluation moves one record's state forward. It works on a copy, with no lock held.
type evaluation struct {
	*evaluator
	id          object.ID
	declaration declaration
	state       state
	users       []lateUser
	// requeue has the record evaluated again. Any goroutine may call it.
	requeue func()
	// release is what a deployer did to the object in the present step, or nil.
	release *report.Write
}

// step takes in one event, or none, and says what changed. If it returns false,
// it has asked the server something, and must be given the same event again.
func (e *evaluation) step(ctx context.Context, event *observation) (report.Change, bool) {
	s, before := &e.state, e.state
	e.release = nil
	if orphan := e.declaration.orphan; orphan != nil {
		*s = state{object: e.describeOrphan(), live: orphan.Live}
		return report.Change{Before: before.object, After: s.object, Live: s.live}, true
	}
	// A write can be attributed only if the version before it was the last one compared.
	seenAlone := event != nil && !event.gap && s.watchErr == nil && s.live.SameContent(s.last.live)
	if event != nil {
		s.watch, s.live, s.watchErr = e.declaration.kind.watch, event.live, event.err
	}

	err := e.blockingError()
	if err == nil {
		var write *observation
		if seenAlone {
			write = event
		}
		err = e.compareIfChanged(ctx, write)
	}
	if errors.Is(err, errPostponed) {
		before.dryRun = s.dryRun
		*s = before
		return report.Change{}, false
	}
	e.applyLateUsers()

	change := report.Change{Before: before.object, Write: e.release, Revision: e.declaration.application.revision()}
	change.Redeclared = before.last.manifest != nil && !before.last.manifest.SameJSON(s.last.manifest)
	s.pending = errors.Is(err, informer.ErrPending)
	switch {
	case s.pending:
	case err != nil:
		s.object, s.compared = e.describeUnknown(err), false
	case s.last.candidate != before.last.candidate || s.last.outcome != before.last.outcome ||
		s.object == nil || s.object.State == report.Unknown:
		s.object, s.compared = e.describe(), true
		var fresh []int
		fresh, change.Gone = s.last.outcome.historyOrNil().NewSince(before.last.outcome.historyOrNil())
		change.New = slices.Grow(change.New, len(fresh))
		for _, i := range fresh {
			change.New = append(change.New, s.object.Fields[i])
		}
		if event != nil && !event.gap {
			change.Latency = time.Since(event.arrived)
		}
	}
	change.After, change.Live = s.object, s.live
	return change, true
}

// blockingError returns what stands in the way of a comparison.
func (e *evaluation) blockingError() error {
	d := e.declaration
	switch {
	case d.duplicate != nil:
		first, second := d.manifest.Source, d.duplicate.Source
		message := fmt.Sprintf("%s is declared twice, differently: in %s and in %s", e.id, first, second)
		return &manifestError{reasonDuplicate, second, message}
	case d.kind.Err != nil:
		return d.kind.Err
	case d.invalidName != nil:
		return d.invalidName
	case e.state.watch != d.kind.watch:
		return informer.ErrPending
	case e.state.watchErr != nil:
		return e.state.watchErr
	}
	if _, err := e.autoscalersOf(e.id, d.kind); errors.Is(err, informer.ErrPending) {
		return err
	}
	return nil
}

// compareIfChanged brings the last comparison up to date. If both the manifest and
// the object have changed, it compares twice, to tell the differences of each apart.
// Write is the event that brought the live object, if it was seen on its own.
func (e *evaluation) compareIfChanged(ctx context.Context, write *observation) error {
	s, d := &e.state, e.declaration
	last := &s.last
	if last.manifest == nil || last.manifest.APIVersion != d.manifest.APIVersion {
		step := attribution.Step{First: last.manifest == nil}
		if d.addedAfterStart || !step.First {
			step.Author = attribution.ByManifest
		}
		return e.compare(ctx, s.live, step, true)
	}
	liveChanged := !s.live.SameContent(last.live)
	if !last.manifest.SameJSON(d.manifest) {
		step := attribution.Step{Author: attribution.ByManifest}
		if err := e.compare(ctx, last.live, step, !liveChanged); err != nil {
			return err
		}
	}
	// Findings and errors name lines, which may have moved.
	manifestMoved := last.manifest != d.manifest && last.outcome != nil
	switch {
	case liveChanged && write != nil:
		step, err := e.attribute(ctx, last.live, write)
		if err != nil {
			return err
		}
		return e.compare(ctx, s.live, step, true)
	case liveChanged || manifestMoved || s.dirty || last.kind != d.kind || last.application != d.application,
		s.worthRetrying() && (s.dryRun != last.outcome.dryRun || s.dryRun.retryIsDue()):
		return e.compare(ctx, s.live, attribution.Step{}, true)
	}
	last.manifest, last.live = d.manifest, s.live // the same content, so the old copies can go
	return nil
}

// attribute says who made one write.
func (e *evaluation) attribute(ctx context.Context, before *object.Live, write *observation) (attribution.Step, error) {
	var step attribution.Step
	if write.live == nil {
		step.ResourceVersion = before.ResourceVersion
	} else {
		step.ResourceVersion = write.live.ResourceVersion
	}
	deleted := write.live == nil || write.live.Terminating
	if !deleted { // a deletion leaves no trace of its author
		input, _ := e.input(e.id, e.declaration, write.live)
		step.Author = attribution.AuthorOf(e.options.Comparator.Trace(input, before))
	}
	if step.Author == attribution.ByHand || deleted && !e.declaration.application.policy.Deploying {
		// A release that only removes something leaves no trace either, and its record may be behind this event.
		switch e.declaration.application.currentAt(ctx, write.arrived, e.confirmTimeout, e.requests, e.requeue) {
		case answerAwaited:
			return step, errPostponed
		case answerUnknown:
			step.Author = attribution.Unseen
		}
	}
	if e.options.Users != nil {
		step.User = e.options.Users.UserOf(e.id, e.declaration.manifest.APIVersion, before, write.live)
	}
	return step, nil
}

// compare makes one comparison the last. Final is false if another follows at once.
func (e *evaluation) compare(ctx context.Context, live *object.Live, step attribution.Step, final bool) error {
	d := e.declaration
	input, scalingErr := e.input(e.id, d, live)
	tooEarly := !secret.Is(e.id) && e.secretReader != nil && e.secretReader.secretsAreUnread()
	result, err := e.judge(input)
	if tooEarly && showsValues(result) {
		e.secretReader.afterSecrets(e.requeue)
		return errPostponed
	}
	var confirmation *dryRun
	if err == nil && result.Confirmable && e.options.ConfirmWithDryRun && final {
		confirmation = e.dryRunOf(ctx, input)
		if confirmation == nil {
			return errPostponed
		}
		result, err = confirmation.apply(e.judge, input, result)
	}
	if err != nil {
		return incomparable(e.id, d.manifest, err)
	}

	next := lastComparison{candidate: d.candidate, kind: d.kind, live: live}
	step.Time, step.Deploying = time.Now().UTC().Truncate(time.Second), d.application.policy.Deploying
	history := e.nextHistory(input, result, step)
	if history != nil || !result.IsEmpty() || confirmation != nil {
		next.outcome = &comparison{result: result, history: history, dryRun: confirmation}
		next.outcome.withAccepted = e.state.last.outcome.historyWithAccepted(result, step)
		next.outcome.errors = e.errorsOf(next.outcome, scalingErr)
	}
	if result.Undecided {
		e.autoscalers.RetryForbidden()
	}
	if d.kind.scalable() && step.Author == attribution.ByHand && slices.ContainsFunc(result.Findings, isReplicas) {
		e.rediscover() // KEDA may have been installed since
	}
	if final {
		e.state.dryRun = confirmation
	}
	e.noteRelease(live, result, step)
	e.state.last, e.state.dirty = next, false
	return nil
}

func isReplicas(f compare.Finding) bool { return f.Path.String() == ".spec.replicas" }

func (e *evaluation) nextHistory(
	input compare.Input, result compare.Result, step attribution.Step,
) *attribution.History {
	last := e.state.last.outcome
	history := last.fullHistory().Next(result, step)
	if history == nil {
		return nil
	}
	history.Since = step.Time // accepted drift does not count
	if open := last.historyOrNil(); open != nil {
		history.Since = open.Since
	}
	if e.options.Previous != nil {
		history = history.Restore(e.options.Previous(e.id, input.Live))
	}
	app := e.declaration.application
	if p := app.policy; p.OtherRevision || p.Deploying {
		history = history.WithOtherRevision(p.Inventory.Has(e.id))
	}
	if app.policy.Upcoming == nil {
		return history
	}
	upcoming := app.upcomingManifests(e.id)
	if len(upcoming) == 0 {
		return history.WithUpcoming(nil)
	}
	for _, m := range upcoming {
		input.Desired = m.JSON()
		if result, err := e.options.Comparator.Compare(input); err == nil {
			history = history.WithUpcoming(&result)
		}
	}
	return history
}

// applyLateUsers adds the users that arrived after the verdict. A write that is
// still in the backlog gets its user from Options.Users.
func (e *evaluation) applyLateUsers() {
	last := &e.state.last
	for _, late := range e.users {
		if last.outcome.fullHistory() != nil {
			outcome := *last.outcome
			outcome.history = outcome.history.WithUser(late.resourceVersion, late.user)
			outcome.withAccepted = outcome.withAccepted.WithUser(late.resourceVersion, late.user)
			last.outcome = &outcome
		}
	}
	e.users = nil
}

// input returns what the comparator needs. It is usable even with an error, which says why it has no autoscalers.
func (e *evaluator) input(id object.ID, d declaration, live *object.Live) (compare.Input, error) {
	autoscalers, err := e.autoscalersOf(id, d.kind)
	policy, related := d.application.policy, e.related.Load()
	tracking, isLost := d.application.deployer.TrackingOf(live)
	return compare.Input{
		ID: id, APIVersion: d.manifest.APIVersion, Desired: d.manifest.JSON(), Deployed: policy.Deployed, Live: live,
		Schema: d.kind.Schema, ServerMinor: d.kind.ServerMinor, NoWrite: policy.Unmanaged[d.manifest],
		Autoscalers: autoscalers, AutoscalersUnreadable: err != nil,
		Rules: policy.Rules, Sensitive: policy.Sensitive[d.manifest], Opaque: policy.Opaque[d.manifest],
		Secrets: e.secrets, Handovers: related.handoversOf(id), EncryptedSecrets: related.encryptedSecrets,
		Tracking: tracking, TrackingIsLost: isLost,
	}, err
}

func (e *evaluator) autoscalersOf(id object.ID, k *kind) ([]compare.Autoscaler, error) {
	if !k.scalable() {
		return nil, nil
	}
	return e.autoscalers.Of(id)
}

// judge is the comparator's verdict, less what the baseline accepts.
func (e *evaluator) judge(input compare.Input) (compare.Result, error) {
	if e.wasDropped(input.Live) {
		return compare.Result{}, nil
	}
	result, err := e.options.Comparator.Compare(input)
	if err != nil || e.options.Baseline == nil {
		return result, err
	}
	return e.options.Baseline.Tolerate(input, result), nil
}
