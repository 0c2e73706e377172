package argocdapi

import (
	"context"
	"maps"
	"reflect"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/driftd/driftd/internal/source/gitops/argocd/app"
	"github.com/driftd/driftd/internal/source/gitops/argocd/ignore"
	"github.com/driftd/driftd/internal/source/gitops/build"
	"github.com/driftd/driftd/pkg/compare"
	"github.com/driftd/driftd/pkg/manifest"
	"github.com/driftd/driftd/pkg/object"
)

// input is all that an application's manifests and rules are made from.
type input struct {
	name string
	// render is nil if what was deployed is not known.
	render *render
	listed sets.Set[object.ID]
	shared []string
	// withoutHooks is set while a sync may have deleted the hooks.
	withoutHooks bool
	// namespace is the JSON of the Namespace that the Application manages, if any.
	namespace   string
	rules       []app.IgnoreDifference
	globalRules map[string]string
	failure     *manifest.Error
}

// declaration has an Application's objects and ignore rules, with the input that they were made from.
type declaration struct {
	*build.Result
	input input
}

// declare returns previous itself, which may be nil, if it was made from the same input.
func declare(ctx context.Context, in input, previous *declaration) *declaration {
	if previous != nil && reflect.DeepEqual(previous.input, in) &&
		!slices.ContainsFunc(previous.Manifests.Errors, build.IsTransient) {
		return previous
	}
	d := &declaration{Result: build.NewResult(""), input: in}
	if in.render != nil {
		d.addObjects()
		d.addRules(ctx)
	}
	if in.failure != nil {
		d.Manifests.Errors = append(d.Manifests.Errors, in.failure)
	}
	return d
}

func (d *declaration) addObjects() {
	in := d.input
	d.Manifests.Revision, d.Manifests.Skipped = in.render.manifests.Revision, slices.Clone(in.render.manifests.Skipped)
	d.Namespace = in.render.namespace
	// Argo CD's lists do not agree on the namespace of a cluster-scoped object.
	listed := sets.New[object.ID]()
	for id := range in.listed {
		listed.Insert(id.WithoutNamespace())
	}
	for _, o := range in.render.manifests.Objects {
		if len(listed) > 0 && !listed.Has(o.IDIn("").WithoutNamespace()) {
			reason := "Argo CD has not deployed it: its kind is excluded, or its name differs with each render"
			d.Manifests.Skipped = append(d.Manifests.Skipped, o.Skip(reason))
			continue
		}
		if in.withoutHooks && slices.Contains(in.render.hooks, o) {
			d.Manifests.Skipped = append(d.Manifests.Skipped, o.Skip("a hook, which Argo CD is making again"))
			continue
		}
		d.Manifests.Objects = append(d.Manifests.Objects, o)
		if slices.Contains(in.shared, o.Kind+"/"+o.Name) {
			d.Secondary = append(d.Secondary, o.IDIn(""))
		}
	}
	app.AddNamespace(d.Result, in.name, d.Namespace, in.namespace)
}

func (d *declaration) addRules(ctx context.Context) {
	in, at := d.input, manifest.Source{File: d.input.name}
	for _, rule := range in.rules {
		ignore.Add(ctx, d.Result, rule, "ignoreDifferences of the Application", at)
	}
	settings := manifest.Source{File: "argocd-cm"}
	for _, kind := range slices.Sorted(maps.Keys(in.globalRules)) {
		ignore.AddSetting(ctx, d.Result, ignore.Kind(kind, "/"), in.globalRules[kind], settings)
	}
	// Argo CD rendered the manifests anew for driftd. Where its own write differs from them, the write is right.
	d.Rules = append(d.Rules, compare.Rule{
		Managers: app.Managers, Source: at.String(),
		Reason: "Argo CD deployed this value; a chart may give another with each render",
	})
}

// has reports whether the deployed revision has an object, which has no namespace if it is cluster-scoped.
func (d *declaration) has(id object.ID) bool {
	r := d.input.render
	return slices.ContainsFunc(r.manifests.Objects, func(o *manifest.Object) bool {
		if o.Name != id.Name || o.Kind != id.Kind {
			return false
		}
		declared := o.IDIn(r.namespace)
		return declared == id || declared.WithoutNamespace() == id
	})
}
