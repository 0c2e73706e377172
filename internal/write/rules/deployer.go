package rules

import (
	"bytes"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/structured-merge-diff/v4/fieldpath"

	"github.com/driftd/driftd/internal/detect/engine"
	"github.com/driftd/driftd/internal/fields"
	"github.com/driftd/driftd/internal/knowntools"
	"github.com/driftd/driftd/pkg/compare"
	"github.com/driftd/driftd/pkg/object"
)

const (
	helmName, helmNamespace = "meta.helm.sh/release-name", "meta.helm.sh/release-namespace"
	fluxName, fluxNamespace = "kustomize.toolkit.fluxcd.io/name", "kustomize.toolkit.fluxcd.io/namespace"
)

func annotation(key string) fieldpath.Path {
	return fieldpath.MakePathOrDie("metadata", "annotations", key)
}

// tool is how a deployer shows in the managedFields of its objects.
type tool struct {
	// managers are globs. The first is the tool's usual name.
	managers []string
	// tracking is a field whose owner is the tool, under whatever name.
	tracking fieldpath.Path
}

// tools is keyed by the word that an application's name begins with.
var tools = map[string]tool{
	"helm": {
		[]string{"helm", "helm*", "fleetagent", "werf*", "terraform-provider-helm*", "pulumi-*"},
		annotation(helmName),
	},
	"flux":   {[]string{"kustomize-controller"}, fieldpath.MakePathOrDie("metadata", "labels", fluxName)},
	"argocd": {[]string{"argocd-controller", "argocd-application-controller"}, annotation("argocd.argoproj.io/tracking-id")},
}

func (t tool) wrote(entry fields.Entry) bool {
	isNamed := func(pattern string) bool { return knowntools.Glob(pattern, entry.Name) }
	return slices.ContainsFunc(t.managers, isNamed) || entry.Paths.Has(t.tracking)
}

// deployerOf returns the manager as which an object's application applies it, and the labels and annotations
// that it adds to every manifest. Argo CD's depend on its settings, so only what it rendered itself has them.
func deployerOf(v engine.Verdict) (manager string, tracking knowntools.Metadata) {
	kind, application, _ := strings.Cut(v.Object.Application, ":")
	namespace, name, _ := strings.Cut(application, "/")
	if t, ok := tools[kind]; ok {
		manager = t.managers[0]
	}
	switch kind {
	case "helm":
		tracking.Labels = map[string]string{"app.kubernetes.io/managed-by": "Helm"}
		tracking.Annotations = map[string]string{helmName: name, helmNamespace: v.Policy.Namespace}
		if bytes.Contains(v.Input.Desired, []byte(`"helm.toolkit.fluxcd.io/name":`)) {
			manager = "helm-controller"
		}
	case "flux":
		tracking.Labels = map[string]string{fluxName: name, fluxNamespace: namespace}
	}
	return manager, tracking
}

// laterDeployer names another tool that has deployed an object since its application last did, or returns "".
// The application's manifest is then out of date, as a Helm record is after a move to Argo CD.
func laterDeployer(comparator *compare.Comparator, v engine.Verdict) string {
	kind, _, _ := strings.Cut(v.Object.Application, ":")
	own, ok := tools[kind]
	if !ok {
		return ""
	}
	entries, _ := fields.ParseManaged(v.Input.Live) // the comparison has read them
	var deployedAt int64
	var others []object.Manager
	for _, entry := range entries {
		known := comparator.Tools().Manager(entry.Name, entry.IsApply())
		// What people also run, as kubectl is, makes an edit and no new deployer.
		isByHand := known.Tool != nil && known.Tool.Manual || entry.Name == knowntools.RepairManager
		if own.wrote(entry) && !isByHand {
			deployedAt = max(deployedAt, entry.Unix)
		} else if !isByHand && deploysWholeObjects(entry) {
			others = append(others, entry.Manager)
		}
	}
	for _, m := range others {
		if m.Unix >= deployedAt && comparator.ClassesOf(v.Input).Of(m) == compare.Deployer {
			return m.Name
		}
	}
	return ""
}

// deploysWholeObjects tells a deploy from the update by which a tool's controller adds a finalizer to its own kind.
func deploysWholeObjects(entry fields.Entry) bool {
	return entry.Subresource == "" && (entry.IsApply() ||
		entry.Paths.Has(annotation(corev1.LastAppliedConfigAnnotation)) || entry.Paths.Has(annotation(helmName)))
}

// HelmUpdates reports whether Helm deploys an object by updates, as Helm 3 does. A release that
// asks for the value that a person has set then leaves no trace on the object.
func HelmUpdates(live *object.Live) bool {
	entries, _ := fields.ParseManaged(live) // the comparison has read them
	owners := entries.Owners(annotation(helmName))
	isHelm := func(m object.Manager) bool { return strings.HasPrefix(m.Name, "helm") }
	return slices.ContainsFunc(owners, isHelm) && !slices.ContainsFunc(owners, object.Manager.IsApply)
}
