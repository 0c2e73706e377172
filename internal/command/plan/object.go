package plan

import (
	"cmp"
	"encoding/json"
	"slices"

	"github.com/driftd/driftd/internal/appname"
	"github.com/driftd/driftd/internal/detect/engine"
	"github.com/driftd/driftd/internal/knowntools"
	"github.com/driftd/driftd/internal/report"
	"github.com/driftd/driftd/pkg/compare"
	"github.com/driftd/driftd/pkg/informer"
	"github.com/driftd/driftd/pkg/manifest"
)

// add plans one object, given the engine's verdict on it.
func (p *planner) add(o *report.Object) (err error) {
	r := p.releaseOf(o)
	v, judged := p.engine.Verdict(o.ID())
	if r == nil || !judged || v.Manifest == nil {
		return nil
	}
	planned := &report.PlannedObject{
		APIVersion: o.APIVersion, Kind: o.Kind, Namespace: o.Namespace,
		Name: o.Name, Source: o.Source, Application: r.proposed.Name, Rendered: v.Manifest.Origin().File == "",
	}
	r, was := p.deployedManifest(r, o)
	switch dropped := v.Manifest == was && v.Policy == r.deployed.Policy; {
	case o.State == report.Unknown && p.hasNewKind(o):
		planned.Action = report.Create
	case o.State == report.Unknown: // the report has its error
	case dropped:
		p.planDeletion(planned, r, v)
	case v.Result.Missing:
		planned.Action = report.Create
		if was != nil {
			deletion := report.PlannedField{Path: report.WholeObject, Effect: report.EffectOverwrite, User: o.User}
			planned.Fields = []report.PlannedField{deletion}
		}
	case was == nil && v.Input.Live != nil && helmRefuses(r, o.ID(), v.Input.Live):
		planned.Action = report.Update
		planned.Fields = []report.PlannedField{{Path: report.WholeObject, Effect: report.EffectConflict}}
	case v.Input.Live != nil:
		err = p.planUpdate(planned, r, was, v)
	}
	if planned.Action != "" {
		addAuthors(planned, o)
		p.plan.Objects = append(p.plan.Objects, planned)
	}
	return err
}

// deployedManifest returns the manifest from which an object was deployed, if any, and
// its release. That is another than the given one if the proposal moves the object.
func (p *planner) deployedManifest(own *release, o *report.Object) (*release, *manifest.Object) {
	if m := own.manifests[o.ID()]; m != nil {
		return own, m
	}
	for _, r := range p.releases {
		if m := r.manifests[o.ID()]; m != nil {
			return r, m
		}
	}
	return own, nil
}

func (p *planner) planDeletion(planned *report.PlannedObject, r *release, v engine.Verdict) {
	if v.Input.Live == nil || !p.prunes(r) {
		return
	}
	marks := knowntools.MetadataOf(v.Input.Live.Metadata())
	// A manifest that is skipped, as a hook is, has not been dropped.
	isSkipped := slices.ContainsFunc(r.proposed.Manifests.Skipped, func(s manifest.Skipped) bool {
		return s.Object != nil && s.Object.Kind == planned.Kind && s.Object.Name == planned.Name
	})
	if isSkipped || p.engine.Comparator().Tools().KeepMark(marks) != "" {
		return
	}
	planned.Action = report.Delete
	p.noteCascade(v.Input.ID, v.Input.Live)
	p.unpruned = p.unpruned || r.deployed.Tool() != appname.Helm
	for _, f := range v.Result.Findings {
		if isEdit(f) && f.Change != compare.Removed {
			planned.Fields = append(planned.Fields, fieldOf(f, report.EffectOverwrite))
		}
	}
}

func (p *planner) planUpdate(
	planned *report.PlannedObject, r *release, was *manifest.Object, v engine.Verdict,
) (err error) {
	proposed := side{input: v.Input, result: v.Result}
	deployed := proposed
	switch {
	case was == nil:
		// The proposal takes over an object that exists.
		// What it has that the proposal does not mention is nobody's edit.
		deployed.input.Desired, _ = json.Marshal(map[string]any{"metadata": map[string]string{"name": planned.Name}})
		deployed.input.Sensitive, deployed.input.Opaque = nil, nil
		proposed.result.Findings = slices.DeleteFunc(slices.Clone(v.Result.Findings),
			func(f compare.Finding) bool { return f.Change == compare.Added })
		deployed.result.Findings = nil
		for _, f := range proposed.result.Findings {
			if f.Change == compare.Modified && isEdit(f) {
				f.Desired = nil
				deployed.result.Findings = append(deployed.result.Findings, f)
			}
		}
	case !was.SameJSON(v.Manifest):
		policy := r.deployed.Policy
		deployed.input.Desired = was.JSON()
		deployed.input.Sensitive, deployed.input.Opaque = policy.Sensitive[was], policy.Opaque[was]
		deployed.result, err = p.engine.Comparator().Compare(deployed.input)
		if err != nil {
			return err
		}
	}
	if len(deployed.result.Findings)+len(proposed.result.Findings)+len(proposed.result.Tolerated) == 0 {
		return nil
	}

	u := newUpdate(deployed, proposed, methodOf(r, v.Input.Live))
	generated := map[string]bool{}
	for _, f := range proposed.result.Findings {
		if r.deployed.Tool() != appname.Helm || !u.looksGenerated(f.Path) {
			continue
		}
		values, err := p.helmValues()
		if err != nil {
			return err
		}
		generated[f.Path.String()] = !u.wasGiven(f.Path, values)
	}
	for _, field := range u.effects() {
		if field.Effect == report.EffectChange && generated[field.Path] {
			p.generated = append(p.generated, planned.String()+" "+field.Path)
			continue
		}
		planned.Action, planned.Fields = report.Update, append(planned.Fields, field)
	}
	slices.SortFunc(planned.Fields, func(a, b report.PlannedField) int { return cmp.Compare(a.Path, b.Path) })
	if u.method.style == skip && planned.Action != "" {
		p.skipped = append(p.skipped, planned.String())
	}
	if u.method.style == unknownStyle && planned.Blocks() {
		p.unknownMethod.Insert(planned.String())
	}
	return nil
}

// addAuthors copies to each field its line in the proposal, and its user if the engine knows one.
func addAuthors(planned *report.PlannedObject, o *report.Object) {
	byPath := o.FieldsByPath()
	for i := range planned.Fields {
		field := &planned.Fields[i]
		field.Source = byPath[field.Path].Source
		if field.Effect != report.EffectChange {
			field.User = cmp.Or(field.User, byPath[field.Path].User)
		}
	}
}

// hasNewKind reports whether an object is unknown only because the proposal also brings its CustomResourceDefinition.
func (p *planner) hasNewKind(o *report.Object) bool {
	return o.Reason == informer.ReasonUnknownKind && p.newKinds.Has(o.ID().GroupKind())
}

func (p *planner) isExplainedByNewKind(e report.Error, r *report.Report) bool {
	return e.Reason == informer.ReasonUnknownKind && slices.ContainsFunc(r.Objects, func(o *report.Object) bool {
		return o.Reason == e.Reason && o.ID().String() == e.Object && p.hasNewKind(o)
	})
}
