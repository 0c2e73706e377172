package rbac

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/driftd/driftd/internal/source"
	"github.com/driftd/driftd/pkg/manifest"
)

var (
	everything       = schema.GroupResource{Group: rbacv1.APIGroupAll, Resource: rbacv1.ResourceAll}
	argoApplications = schema.GroupResource{Group: "argoproj.io", Resource: "applications"}
)

// scopes returns the namespaces that globs name, or clusterWide unless each names exactly one.
func scopes(globs []string) []string {
	if slices.ContainsFunc(globs, func(glob string) bool { return glob == "" || strings.ContainsAny(glob, `*?[{\`) }) {
		return []string{clusterWide}
	}
	return globs
}

func (p *planner) readHelmRecords(installed []source.HelmRelease) {
	globs := slices.Clone(p.options.HelmNamespaces)
	for _, release := range installed {
		globs = append(globs, release.Namespace)
	}
	for _, namespace := range scopes(globs) {
		p.allow(namespace, secrets, "get", "list", "watch")
		p.allow(namespace, configMaps, "get", "list", "watch")
		// A Flux HelmRelease says what may differ in the release that it installs.
		if releases, err := p.kinds.find(schema.GroupKind{Group: "helm.toolkit.fluxcd.io", Kind: "HelmRelease"}); err == nil {
			p.allow(namespace, releases.GroupResource(), "list", "watch")
		}
	}
}

// follow grants what --gitops reads from the cluster on account of one declared object.
func (p *planner) follow(o *manifest.Object, namespace string) {
	switch o.GroupVersionKind().GroupKind().String() {
	case "ApplicationSet.argoproj.io":
		p.allow(namespace, argoApplications, "get", "list", "watch")
	case "HelmRelease.helm.toolkit.fluxcd.io":
		var release struct {
			Spec struct{ ValuesFrom []struct{ Kind, Name string } }
		}
		_ = json.Unmarshal(o.JSON, &release) // the source reports a malformed one
		for _, from := range release.Spec.ValuesFrom {
			if from.Kind == "Secret" && from.Name != "" { // its values are read so as to be hidden
				p.allowNamed(namespace, secrets, from.Name, "get", "list", "watch")
			}
		}
	case "Kustomization.kustomize.toolkit.fluxcd.io":
		var kustomization struct {
			Spec struct {
				SourceRef struct{ Kind, Namespace, Name string }
				PostBuild struct{ SubstituteFrom []struct{ Kind, Name string } }
			}
		}
		_ = json.Unmarshal(o.JSON, &kustomization) // the source reports a malformed one
		// The checkout stands for flux-system, but any other source has its URL in the cluster.
		ref := kustomization.Spec.SourceRef
		if resource, err := p.kinds.find(schema.GroupKind{Group: "source.toolkit.fluxcd.io", Kind: ref.Kind}); err == nil && ref.Name != "flux-system" {
			p.allow(cmp.Or(ref.Namespace, namespace), resource.GroupResource(), "get", "list", "watch")
		}
		for _, from := range kustomization.Spec.PostBuild.SubstituteFrom {
			if resource, err := p.kinds.find(schema.GroupKind{Kind: from.Kind}); err == nil && from.Name != "" {
				p.allowNamed(namespace, resource.GroupResource(), from.Name, "get", "list", "watch")
			}
		}
	}
}

// scan grants whole objects, since RBAC has no verb for metadata alone.
func (p *planner) scan() {
	for _, namespace := range scopes(p.options.ScanNamespaces) {
		p.allow(namespace, everything, "list", "watch")
		if p.options.Events {
			p.allow(namespace, events, "create", "patch")
		}
	}
}
