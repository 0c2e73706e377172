package argocd

import (
	"strings"

	"github.com/driftd/driftd/internal/knowntools"
	"github.com/driftd/driftd/internal/source/gitops/argocd/app"
	"github.com/driftd/driftd/pkg/compare"
	"github.com/driftd/driftd/pkg/manifest"
	"github.com/driftd/driftd/pkg/object"
)

// ignoreOwnMarks ignores what Argo CD and its tools put on objects, and a checkout does not have.
func (b *builder) ignoreOwnMarks() {
	const instanceLabelKey = "application.instanceLabelKey"
	b.ignoreTrackingLabel("app.kubernetes.io/instance", b.App.Source)
	if key := b.argo.settings[instanceLabelKey]; key != "" {
		b.ignoreTrackingLabel(key, b.argo.locate(instanceLabelKey))
	}
	for _, o := range b.Result.Manifests.Objects {
		if o.APIVersion == "v1" && o.Kind == "Namespace" {
			b.Result.Rules = append(b.Result.Rules, compare.Rule{
				Group: "core", Kind: o.Kind, Name: o.Name,
				Managers: app.Managers, LiveFields: managedMetadata{string(o.JSON())},
				Reason: "an Application's managedNamespaceMetadata sets it", Source: b.App.Source.String(),
			})
		}
	}
}

// ignoreTrackingLabel ignores a label that Argo CD may track objects by. It overwrites any value that they declare.
func (b *builder) ignoreTrackingLabel(key string, at manifest.Source) {
	if label, err := compare.ParsePattern(".metadata.labels." + key); err == nil { // no valid key fails
		b.Result.Rules = append(b.Result.Rules, compare.Rule{
			Paths: []compare.Pattern{label}, Managers: app.Managers,
			Reason: "Argo CD sets its tracking label", Source: at.String(),
		})
	}
}

// ignoreKustomizeVersion ignores the label by which kustomize names its own version, which for Argo CD's is not known.
func (b *builder) ignoreKustomizeVersion(objects []*manifest.Object) {
	for _, o := range objects {
		if strings.HasPrefix(o.Metadata().Labels[knowntools.ManagedBy], "kustomize-") {
			b.Result.Ignore(o, [][]string{{"metadata", "labels", knowntools.ManagedBy}},
				"it holds the version of kustomize", o.Source.String())
		}
	}
}

// managedMetadata selects the labels and annotations that a Namespace
// has beyond its manifest, if some Application manages it.
type managedMetadata struct{ manifest string }

// In implements compare.FieldSelector.
func (m managedMetadata) In(live []byte) (steps [][]string) {
	declared, has := object.DecodeMetadata([]byte(m.manifest)), object.DecodeMetadata(live)
	if has.Annotations[app.SyncOptionsKey] != app.ManagedNamespaceOptions {
		return nil
	}
	add := func(section string, declared, has map[string]string) {
		for key := range has {
			if _, isDeclared := declared[key]; !isDeclared || key == app.SyncOptionsKey {
				steps = append(steps, []string{"metadata", section, key})
			}
		}
	}
	add("labels", declared.Labels, has.Labels)
	add("annotations", declared.Annotations, has.Annotations)
	return steps
}
