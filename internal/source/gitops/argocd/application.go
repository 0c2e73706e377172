// Package argocd builds an Argo CD Application from a checkout, as Argo CD's repo server does.
package argocd

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/driftd/driftd/internal/secret"
	"github.com/driftd/driftd/internal/source"
	"github.com/driftd/driftd/internal/source/gitops/argocd/app"
	"github.com/driftd/driftd/internal/source/gitops/argocd/ignore"
	"github.com/driftd/driftd/internal/source/gitops/build"
	"github.com/driftd/driftd/pkg/manifest"
	"github.com/driftd/driftd/pkg/object"
)

// The kinds that say what Argo CD deploys.
var (
	Application    = schema.GroupKind{Group: "argoproj.io", Kind: "Application"}
	ApplicationSet = schema.GroupKind{Group: "argoproj.io", Kind: "ApplicationSet"}
)

// builder builds one Application.
type builder struct {
	*build.Context
	spec app.Spec
	live liveFacts
	// argo is the installation that the Application belongs to.
	argo installation
}

// liveFacts is what a build needs of the live Application's status. Any other change to the status starts no build.
type liveFacts struct {
	exists              bool
	controllerNamespace string
	// byPlugin has a bit for each source that a plugin builds.
	byPlugin uint64
	// managedNamespace is the JSON of the Namespace that it manages, if any.
	managedNamespace string
}

func factsOf(live *object.Live) liveFacts {
	a, err := app.FromLive(live)
	if err != nil {
		return liveFacts{exists: true} // the build reports a bad spec, and Observe a bad status
	}
	facts := liveFacts{
		exists: true, controllerNamespace: a.Status.ControllerNamespace, managedNamespace: a.ManagedNamespace(),
	}
	types := a.Status.SourceTypes
	if len(a.Spec.Sources) == 0 {
		types = []string{a.Status.SourceType}
	}
	for i, sourceType := range types {
		if sourceType == "Plugin" {
			facts.byPlugin |= 1 << i
		}
	}
	return facts
}

// needsServer is the error for what cannot be built from a checkout.
func needsServer(reason string) error {
	return &build.Uncovered{Reason: reason, Flag: "--argocd-server"}
}

// Build is the build.Builder for an Application.
func Build(ctx context.Context, c *build.Context) error {
	if c.Env.Artifacts != nil { // there is no checkout
		return needsServer("only Argo CD's API can say what it deployed")
	}
	var a app.Application
	var options sourceOptions
	if err := cmp.Or(c.App.Decode(&options), c.App.Decode(&a)); err != nil {
		return err
	}
	b := &builder{Context: c, spec: a.Spec}
	// If the live Application cannot be read, the declared one is built, and nothing is written.
	itself := build.Query{Kind: Application, Namespace: c.App.ID.Namespace, Name: c.App.Name}
	b.live = build.Summarize(ctx, c, itself, factsOf)
	if !b.live.exists {
		b.live.managedNamespace = a.ManagedNamespace()
	}
	b.argo = findInstallation(ctx, c, b.live.controllerNamespace)
	server, err := b.destination(ctx)
	if err != nil {
		return err
	}
	b.Result.Namespace = cmp.Or(b.spec.Destination.Namespace, b.Result.Namespace)
	sources := b.spec.AllSources()
	if len(sources) == 0 {
		return b.App.ErrorAt(build.ReasonInvalid, "spec", fmt.Errorf("%s has no source", b.App.ID))
	}
	for i, s := range sources {
		tools := options.of(&b.spec, i)
		if b.live.byPlugin&(1<<i) != 0 && tools.Plugin == nil {
			tools.Plugin = &struct{}{} // Argo CD has picked one by discovery
		}
		b.Fail(b.buildSource(ctx, s, tools))
	}
	b.Result.Manifests.Objects = manifest.LastOfEach(b.Result.Manifests.Objects, b.Result.Namespace)
	b.skipExcluded(server)
	app.AddNamespace(b.Result, source.NameOf(b.App.ID), b.spec.Destination.Namespace, b.live.managedNamespace)
	if secret.Overlaps(b.App.Fields, "spec") {
		b.Result.HideSecrets(b.App.Secrets)
	}
	for i, rule := range b.spec.IgnoreDifferences {
		at := b.App.Locate([]string{"spec", "ignoreDifferences", strconv.Itoa(i)})
		ignore.Add(ctx, b.Result, rule, "ignoreDifferences of the "+b.App.ID.String(), at)
	}
	b.addGlobalRules(ctx)
	b.ignoreOwnMarks()
	return nil
}

// destination returns the URL by which Argo CD knows this cluster, if that is where the Application deploys.
func (b *builder) destination(ctx context.Context) (string, error) {
	to := b.spec.Destination
	if to.Server == "" && to.Name == "" {
		return "", b.App.ErrorAt(build.ReasonInvalid, "spec.destination", fmt.Errorf("%s names no cluster", b.App.ID))
	}
	cluster := findCluster(ctx, b.Context, b.argo.namespace, to, false)
	switch {
	case isAPIServer(b.Context, cluster) || slices.ContainsFunc(b.Env.ArgoCDDestinations, to.Is):
	case !isInCluster(cluster):
		return "", build.Uncoveredf("another cluster: %s", cmp.Or(to.Name, b.ShowURL(to.Server)))
	case !b.live.exists && b.lacksArgoCD(ctx):
		return "", build.Uncoveredf("another cluster: in-cluster is the one that Argo CD runs in")
	}
	return cluster.Server, nil
}

func (b *builder) lacksArgoCD(ctx context.Context) bool {
	cluster, err := b.Capabilities(ctx)
	return b.HasCluster() && err == nil && !slices.Contains(cluster.APIVersions, "argoproj.io/v1alpha1/Application")
}
