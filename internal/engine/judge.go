package engine

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/driftd/driftd/internal/report"
	"github.com/driftd/driftd/pkg/compare"
	"github.com/driftd/driftd/pkg/informer"
	"github.com/driftd/driftd/pkg/manifest"
	"github.com/driftd/driftd/pkg/object"
)

// The engine's own reasons for an error. The others come from the packages that it reads.
const (
	reasonDuplicate    = "DuplicateObject"
	reasonIncomparable = "Incomparable"
)

// verdict is all that is known of an object. What it points to is never modified.
type verdict struct {
	// object is nil until the first verdict.
	object *report.Object

	// The latest news, and the watch that brought it.
	watch *watch
	live  *object.Live
	blind error
	// pending is set while the verdict waits for a first answer from the server.
	pending bool
	// compared is set if object comes from basis, with nothing in the way.
	compared bool
	// doubted is the record's, kept until a comparison answers it.
	doubted bool

	// basis is the last comparison. It outlasts a spell of unknown, so that old drift is not taken for new.
	basis basis
}

type basis struct {
	manifest *manifest.Object
	kind     *kind
	live     *object.Live
	// detail is nil for the usual object, which is in sync with nothing to remark.
	*detail
}

type detail struct {
	result compare.Result
	// stories has one element for each of the result's findings.
	stories []story
	// since is when the object went out of sync, and absence why it is missing, if it is.
	since   time.Time
	absence report.Cause
	errors  []report.Error
	dryRun  *dryRun
}

func (b *basis) faulty() bool { return b.detail != nil && len(b.errors) > 0 }

func (v *verdict) troubled() bool {
	return v.object != nil && v.object.State == report.Unknown || v.basis.faulty()
}

func (v *verdict) worthRetrying() bool {
	return v.compared && !v.pending && v.basis.detail != nil && v.basis.dryRun.failed()
}

// judge moves one record's verdict forward. It works on a copy, with no lock held.
type judge struct {
	*Engine
	id          object.ID
	declaration declaration
	verdict     verdict
}

// step takes in one event, or none, and says what changed.
func (j *judge) step(ctx context.Context, s *sighting) report.Change {
	v, d := &j.verdict, j.declaration
	change := report.Change{Before: v.object, After: v.object}
	if d.orphan != nil {
		*v = verdict{object: j.describeOrphan(), live: d.orphan.live}
		change.After = v.object
		return change
	}
	contiguous := s != nil && !s.gap && v.blind == nil && v.live.SameContent(v.basis.live)
	if s != nil {
		v.watch, v.live, v.blind = d.kind.watch, s.live, s.err
	}

	before := v.basis
	err := j.obstacle()
	if err == nil {
		err = j.catchUp(ctx, contiguous)
	}
	v.pending = errors.Is(err, informer.ErrPending)
	switch {
	case v.pending:
		return change
	case err != nil:
		v.object, v.compared = j.describeUnknown(err), false
	case v.basis.manifest != before.manifest || v.basis.detail != before.detail || v.object == nil || v.object.State == report.Unknown:
		v.object, v.compared = j.describe(), true
		change.New, change.Gone = news(before.detail, v.basis.detail, v.object)
		if s != nil && !s.gap {
			change.Latency = time.Since(s.arrived)
		}
	}
	change.After = v.object
	return change
}

// obstacle returns what stands in the way of a comparison.
func (j *judge) obstacle() error {
	d := j.declaration
	switch {
	case d.rival != nil:
		return &problem{reasonDuplicate, d.rival.Source,
			fmt.Sprintf("%s is declared twice, differently: in %s and in %s", j.id, d.manifest.Source, d.rival.Source)}
	case d.kind.err != nil:
		return d.kind.err
	case d.misnamed != nil:
		return d.misnamed
	case j.verdict.watch != d.kind.watch:
		return informer.ErrPending
	case j.verdict.blind != nil:
		return j.verdict.blind
	}
	if _, err := j.autoscalers.of(j.id, d.kind); errors.Is(err, informer.ErrPending) {
		return err
	}
	return nil
}

// catchUp brings the basis up to date. If both the manifest and the object have
// moved, it compares twice, to tell the differences of each apart.
func (j *judge) catchUp(ctx context.Context, contiguous bool) error {
	v, d := &j.verdict, j.declaration
	b := &v.basis
	if b.manifest == nil || b.manifest.APIVersion != d.manifest.APIVersion {
		origin := Unseen
		if d.late || b.manifest != nil {
			origin = ByManifest
		}
		return j.compare(ctx, v.live, turn{origin: origin, first: b.manifest == nil, final: true})
	}
	moved := !v.live.SameContent(b.live)
	if !bytes.Equal(b.manifest.JSON, d.manifest.JSON) {
		if err := j.compare(ctx, b.live, turn{origin: ByManifest, final: !moved}); err != nil {
			return err
		}
	}
	relocated := b.manifest != d.manifest && b.faulty() // its errors name lines
	switch {
	case moved && contiguous:
		return j.compare(ctx, v.live, turn{origin: j.author(b.live, v.live), final: true})
	case moved || relocated || v.doubted || b.kind != d.kind || v.worthRetrying() && b.dryRun.due():
		return j.compare(ctx, v.live, turn{origin: Unseen, final: true})
	}
	b.manifest, b.live = d.manifest, v.live // the same content, so the old copies can go
	return nil
}

// turn is the occasion of a comparison.
type turn struct {
	// origin is that of any difference that is new.
	origin Origin
	// first is set if the object has never been compared.
	first bool
	// final is false if another comparison follows at once.
	final bool
}

func (j *judge) compare(ctx context.Context, live *object.Live, t turn) error {
	d, before := j.declaration, j.verdict.basis
	input, scalingErr := j.input(j.id, d.manifest, d.kind, live)
	result, err := j.options.Comparator.Compare(input)
	var asked *dryRun
	if err == nil && result.Confirmable && j.options.ConfirmWithDryRun && t.final {
		asked = j.askDryRun(ctx, input)
		result, err = asked.apply(j.options.Comparator, input, result)
	}
	if err != nil {
		return incomparable(j.id, d.manifest, err)
	}

	j.verdict.doubted = false
	next := basis{manifest: d.manifest, kind: d.kind, live: live}
	if result.Missing || result.Undecided || len(result.Findings)+len(result.Tolerated)+len(result.Problems)+len(result.UnusedRules) > 0 || asked != nil {
		next.detail = &detail{result: result, dryRun: asked}
		next.recount(before.detail, t, time.Now().UTC().Truncate(time.Second))
		next.errors = j.errorsOf(next.detail, scalingErr)
	}
	if result.Undecided {
		j.autoscalers.insist()
	}
	if d.kind.scalable() && t.origin == ByHand && slices.ContainsFunc(result.Findings, isReplicas) {
		j.planner.catalog.doubtIfBlind() // KEDA may have been installed since
	}
	j.verdict.basis = next
	return nil
}

func isReplicas(f compare.Finding) bool { return f.Path.String() == ".spec.replicas" }

// input also returns why the autoscalers could not be read.
func (e *Engine) input(id object.ID, m *manifest.Object, k *kind, live *object.Live) (compare.Input, error) {
	autoscalers, err := e.autoscalers.of(id, k)
	return compare.Input{
		ID: id, APIVersion: m.APIVersion, Desired: m.JSON, Live: live, Schema: k.schema, ServerMinor: k.serverMinor,
		Autoscalers: autoscalers, AutoscalersUnreadable: err != nil,
	}, err
}

// problem is an error that the manifests are to blame for.
type problem struct {
	reason  string
	source  manifest.Source
	message string
}

func (p *problem) Error() string { return p.message }

func incomparable(id object.ID, m *manifest.Object, err error) error {
	if fault := (*compare.Error)(nil); errors.As(err, &fault) {
		return &problem{fault.Reason, m.Locate(fault.Steps), fmt.Sprintf("%s: %s", id, fault.Message)}
	}
	return &problem{reasonIncomparable, m.Source, fmt.Sprintf("compare %s: %v", id, err)}
}
