// Package argocd builds an Argo CD Application as its repo server does.
package argocd

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/driftd/driftd/internal/secret"
	"github.com/driftd/driftd/internal/source/gitops/build"
	"github.com/driftd/driftd/pkg/manifest"
	"github.com/driftd/driftd/pkg/object"
)

// The kinds that say what Argo CD deploys.
var (
	Application    = schema.GroupKind{Group: "argoproj.io", Kind: "Application"}
	ApplicationSet = schema.GroupKind{Group: "argoproj.io", Kind: "ApplicationSet"}
)

type application struct {
	Spec spec `json:"spec"`
}

type spec struct {
	Project     string   `json:"project"`
	Source      *source  `json:"source"`
	Sources     []source `json:"sources"`
	Destination struct {
		Server    string `json:"server"`
		Name      string `json:"name"`
		Namespace string `json:"namespace"`
	} `json:"destination"`
	SourceHydrator *struct {
		DrySource  source `json:"drySource"`
		SyncSource struct {
			RepoURL      string `json:"repoURL"`
			TargetBranch string `json:"targetBranch"`
			Path         string `json:"path"`
		} `json:"syncSource"`
	} `json:"sourceHydrator"`
	IgnoreDifferences []ignoreDifference `json:"ignoreDifferences"`
}

func (s *spec) sources() []source {
	switch h := s.SourceHydrator; {
	case h != nil:
		return []source{{RepoURL: cmp.Or(h.SyncSource.RepoURL, h.DrySource.RepoURL), TargetRevision: h.SyncSource.TargetBranch, Path: h.SyncSource.Path}}
	case len(s.Sources) == 0 && s.Source != nil:
		return []source{*s.Source}
	}
	return s.Sources
}

// builder builds one Application.
type builder struct {
	*build.Context
	declared *build.Declared
	spec     spec
	result   *build.Result
}

// Build is the build.Builder for an Application.
func Build(ctx context.Context, c *build.Context, d *build.Declared) *build.Result {
	b := &builder{Context: c, declared: d, result: build.NewResult(d.ID.Namespace)}
	b.result.Fail(d, b.build(ctx))
	return b.result
}

func (b *builder) build(ctx context.Context) error {
	var a application
	if err := b.declared.Decode(&a); err != nil {
		return err
	}
	b.spec = a.Spec
	if err := b.checkDestination(ctx); err != nil {
		return err
	}
	b.result.Namespace = cmp.Or(b.spec.Destination.Namespace, b.result.Namespace)
	if len(b.spec.sources()) == 0 {
		return b.declared.Errorf(build.ReasonInvalid, []string{"spec"}, "%s has no source", b.declared.ID)
	}
	for _, s := range b.spec.sources() {
		b.result.Fail(b.declared, b.buildSource(ctx, s))
	}
	b.dropRepeated()
	if secret.Overlaps(b.declared.Fields, "spec") {
		b.result.HideSecrets(b.declared.Secrets)
	}
	b.addIgnoreRules(ctx)
	return nil
}

func (b *builder) checkDestination(ctx context.Context) error {
	server, name := b.spec.Destination.Server, b.spec.Destination.Name
	if server == "" && name == "" {
		return b.declared.Errorf(build.ReasonInvalid, []string{"spec", "destination"}, "%s names no cluster", b.declared.ID)
	}
	if server == "" && name != "in-cluster" {
		server = b.serverOf(ctx, name)
	}
	host := strings.TrimSuffix(strings.TrimSuffix(strings.TrimRight(server, "/"), ":443"), ".cluster.local")
	if name == "in-cluster" || host == "https://kubernetes.default.svc" || server != "" && b.IsThisCluster(server) {
		return nil
	}
	return build.Uncoveredf("another cluster: %s", cmp.Or(name, b.ShowURL(server)))
}

// serverOf returns the URL of a cluster that a declared Secret registers under that name, or "".
func (b *builder) serverOf(ctx context.Context, name string) string {
	namespace := b.declared.ID.Namespace
	for _, d := range b.Select(ctx, schema.GroupKind{Kind: "Secret"}, func(id object.ID) bool { return id.Namespace == namespace }) {
		var secret struct {
			Metadata   metav1.ObjectMeta `json:"metadata"`
			Data       map[string][]byte `json:"data"`
			StringData map[string]string `json:"stringData"`
		}
		value := func(key string) string { return cmp.Or(secret.StringData[key], string(secret.Data[key])) }
		if d.Decode(&secret) == nil && secret.Metadata.Labels["argocd.argoproj.io/secret-type"] == "cluster" && value("name") == name {
			return value("server")
		}
	}
	return ""
}

// dropRepeated keeps the last declaration of each object, as Argo CD does.
func (b *builder) dropRepeated() {
	last := map[object.ID]*manifest.Object{}
	for _, o := range b.result.Manifests.Objects {
		last[build.IDOf(o, b.result.Namespace)] = o
	}
	b.result.Manifests.Objects = slices.DeleteFunc(b.result.Manifests.Objects, func(o *manifest.Object) bool {
		return last[build.IDOf(o, b.result.Namespace)] != o
	})
}

// MadeBy returns those of a namespace's live Applications that an ApplicationSet has made. Their source is the set's.
func MadeBy(set *build.Declared, applications []*object.Live) (made []*build.Declared) {
	for _, live := range applications {
		var a struct {
			Metadata metav1.ObjectMeta `json:"metadata"`
			Spec     json.RawMessage   `json:"spec"`
		}
		if live.Terminating || build.Decode(live.Body, &a) != nil || !slices.ContainsFunc(a.Metadata.OwnerReferences, func(owner metav1.OwnerReference) bool {
			return owner.Kind == ApplicationSet.Kind && owner.Name == set.Name
		}) {
			continue
		}
		o := &manifest.Object{APIVersion: set.APIVersion, Kind: Application.Kind, Namespace: live.Namespace, Name: live.Name, Source: set.Source}
		o.JSON, _ = json.Marshal(map[string]json.RawMessage{"spec": a.Spec}) // it has just been read as JSON
		secrets := build.Sensitive{Fields: secret.Find(o.JSON, set.Secrets), Secrets: set.Secrets}
		made = append(made, &build.Declared{Object: o, ID: build.IDOf(o, ""), Sensitive: secrets})
	}
	return made
}
