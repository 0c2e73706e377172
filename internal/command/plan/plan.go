// Package plan says what deploying some manifests would do. It compares three things:
// the proposal, what was deployed, and what is live. It only reads.
package plan

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/driftd/driftd/internal/command/check"
	"github.com/driftd/driftd/internal/detect/attribution"
	"github.com/driftd/driftd/internal/detect/audit"
	"github.com/driftd/driftd/internal/detect/engine"
	"github.com/driftd/driftd/internal/phrase"
	"github.com/driftd/driftd/internal/report"
	"github.com/driftd/driftd/internal/source"
	"github.com/driftd/driftd/pkg/compare"
	"github.com/driftd/driftd/pkg/object"
)

// Options says what to plan.
type Options struct {
	Proposed, Deployed source.Source
	// Application, if set, is the only one to plan.
	// The paths of Proposed are its next release, unless Proposed builds it.
	Application string
	// Built plans the applications that Proposed builds, and not its paths as they are written.
	Built bool
	// HelmValues returns the values from which a Helm release was rendered, as texts.
	// Only an Application of Helm needs it.
	HelmValues func(context.Context) ([]string, error)
	Engine     engine.Options
	// AuditLogs, if it has paths, names the users of the edits, and Users classes them.
	AuditLogs audit.Logs
	Users     attribution.Users
}

const reasonUnplannable = "Unplannable" // `driftd plan` cannot say what a deploy would do to the object

// Make returns the plan.
// An error means that there is none; what it could not see of some objects is in the plan's own errors.
func Make(ctx context.Context, options Options) (*report.Plan, error) {
	p := &planner{
		plan:          &report.Plan{Version: report.Version, Objects: []*report.PlannedObject{}},
		unknownMethod: sets.New[string](), newKinds: sets.New[schema.GroupKind](),
	}
	p.helmValues = sync.OnceValues(func() ([]string, error) { return options.HelmValues(ctx) })
	proposed, deployed, err := loadBoth(ctx, options)
	if err != nil {
		return nil, err
	}
	if err := p.pair(proposed, deployed, options); err != nil {
		return nil, err
	}

	// The engine compares each object with its proposed manifest, or with the deployed one if the proposal drops it.
	comparison := check.New(check.Options{
		Source: p.bothSides(), Engine: options.Engine, Probe: true, AuditLogs: options.AuditLogs, Users: options.Users,
	})
	p.engine = comparison.Engine
	p.learnSecrets()
	r, _, err := comparison.Run(ctx)
	defer comparison.Stop()
	if err != nil {
		return nil, err
	}
	p.plan.Errors = slices.DeleteFunc(r.Errors, func(e report.Error) bool { return p.isExplainedByNewKind(e, r) })
	for _, o := range r.Objects {
		v, _ := p.engine.Verdict(o.ID())
		if own := p.releaseOf(o); own != nil && v.Input.Live != nil {
			entries := append([]object.Manager{own.lastDeployer}, v.Input.Live.Managers...)
			own.lastDeployer = lastDeployer(own.deployed, entries)
		}
	}
	for _, o := range r.Objects {
		if err := p.add(o); err != nil {
			p.plan.Errors = append(p.plan.Errors, errorOf(o, err))
		}
	}
	p.addCascadeErrors()
	p.dropGenerated()
	p.addNotes(r)
	return p.plan, nil
}

// planner holds one plan as it is made.
type planner struct {
	plan   *report.Plan
	engine *engine.Engine
	// releases has each release by its application's name.
	releases map[string]*release
	// helmValues is read when a value first looks random.
	helmValues func() ([]string, error)

	// cascading names the deleted objects that take others along, which are not in the plan.
	cascading []string
	// generated names the values that a chart seems to make at random, and unknownMethod
	// the objects whose deployer is not known.
	generated     []string
	unknownMethod sets.Set[string]
	// skipped names the objects that are marked for their deployer to leave alone.
	skipped []string
	// newKinds has the kinds that the proposal defines.
	newKinds sets.Set[schema.GroupKind]
	// unpruned is set if an object would be deleted only by a pipeline that prunes.
	unpruned bool
}

func errorOf(o *report.Object, err error) report.Error {
	reason := reasonUnplannable
	if problem, ok := errors.AsType[*compare.Error](err); ok {
		reason = problem.Reason
	}
	return report.Error{Reason: reason, Message: err.Error(), Source: o.Source, Object: o.ID().String()}
}

// dropGenerated leaves out the checksums that only follow values which a chart makes at random.
func (p *planner) dropGenerated() {
	configChanges := slices.ContainsFunc(p.plan.Objects, func(o *report.PlannedObject) bool {
		isOwnChange := func(f report.PlannedField) bool { return f.Effect == report.EffectChange }
		return (o.Kind == "Secret" || o.Kind == "ConfigMap") &&
			(o.Action != report.Update || slices.ContainsFunc(o.Fields, isOwnChange))
	})
	if len(p.generated) == 0 || configChanges {
		return
	}
	p.plan.Objects = slices.DeleteFunc(p.plan.Objects, func(o *report.PlannedObject) bool {
		o.Fields = slices.DeleteFunc(o.Fields, func(f report.PlannedField) bool {
			return f.Effect == report.EffectChange && isChecksum(f.Path)
		})
		return o.Action == report.Update && len(o.Fields) == 0
	})
}

func (p *planner) addNotes(r *report.Report) {
	if p.plan.Blocks() && r.Counts()[report.Missing] == len(r.Objects) {
		p.notef("None of these objects exists: is this the right cluster and namespace?")
	}
	if len(p.cascading) > 0 {
		p.notef("Deleting these also deletes all that they hold or deployed, which is not listed: %s.",
			phrase.List(p.cascading))
	}
	if len(p.generated) > 0 {
		p.notef("These differ, but look like values that the chart makes at random, so they count as no change: %s.",
			phrase.List(p.generated))
	}
	if p.unknownMethod.Len() > 0 {
		p.notef("It is not known how these are deployed, so every edit of them counts as overwritten: %s.",
			phrase.List(sets.List(p.unknownMethod)))
	}
	if len(p.skipped) > 0 {
		p.notef("Flux writes nothing to these while a mark suspends them: %s.", phrase.List(p.skipped))
	}
	if p.unpruned {
		p.notef("An object that the proposal drops is deleted only if the deploy prunes.")
	}
}

func (p *planner) notef(format string, args ...any) {
	p.plan.Notes = append(p.plan.Notes, fmt.Sprintf(format, args...))
}
