package rbac

import (
	"slices"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/driftd/driftd/internal/source"
	"github.com/driftd/driftd/pkg/object"
)

var (
	everything  = schema.GroupResource{Group: rbacv1.APIGroupAll, Resource: rbacv1.ResourceAll}
	helmRelease = schema.GroupKind{Group: "helm.toolkit.fluxcd.io", Kind: "HelmRelease"}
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
		if releases, err := p.kinds.find(helmRelease); err == nil {
			p.allow(namespace, releases.GroupResource(), "list", "watch")
		}
	}
}

// grantReads grants what the sources read, beside the objects that they declare.
func (p *planner) grantReads(reads []object.ID) {
	for _, id := range reads {
		switch resource, err := p.kinds.find(id.GroupKind()); {
		case err != nil: // it has gone since it was read
		case id.Name == "":
			p.allow(id.Namespace, resource.GroupResource(), "get", "list", "watch")
		default:
			p.allowNamed(id.Namespace, resource.GroupResource(), id.Name, "get", "list", "watch")
		}
	}
}

// scan grants reading every kind. That covers whole objects, since RBAC has no verb for metadata alone.
func (p *planner) scan() {
	for _, namespace := range scopes(p.options.ScanNamespaces) {
		p.allow(namespace, everything, "list", "watch")
		if p.options.Events {
			p.allow(namespace, events, "create", "patch")
		}
	}
}
