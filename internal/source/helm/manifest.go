package helm

import (
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/driftd/driftd/internal/knowntools"
	"github.com/driftd/driftd/pkg/manifest"
)

// parseManifest returns a revision's objects as Helm sends them. Their lines are those of `helm get manifest`.
func parseManifest(id releaseID, text []byte, namespace string) *manifest.Snapshot {
	parser := manifest.Parser{Sent: true} // Helm keeps its own hooks out of the manifest, and knows no other tool's
	parsed := parser.Parse(id.application(), text)
	parsed.Objects = manifest.LastOfEach(parsed.Objects, namespace)
	for i, o := range parsed.Objects {
		parsed.Objects[i] = overwriteMarks(o, id.name, namespace)
	}
	return parsed
}

// overwriteMarks gives Helm's value to any of its marks that a chart sets
// otherwise. It adds none, since Helm before 3.2 did not.
func overwriteMarks(o *manifest.Object, name, namespace string) *manifest.Object {
	meta := o.Metadata()
	var changed unstructured.Unstructured
	for _, mark := range []struct {
		declared          map[string]string
		field, key, value string
	}{
		{meta.Labels, "labels", knowntools.ManagedBy, "Helm"},
		{meta.Annotations, "annotations", knowntools.HelmReleaseName, name},
		{meta.Annotations, "annotations", knowntools.HelmReleaseNamespace, namespace},
	} {
		if value, ok := mark.declared[mark.key]; !ok || value == mark.value {
			continue
		}
		if changed.Object == nil && changed.UnmarshalJSON(o.JSON()) != nil {
			return o
		}
		// The map was just read.
		_ = unstructured.SetNestedField(changed.Object, mark.value, "metadata", mark.field, mark.key)
	}
	if changed.Object == nil {
		return o
	}
	data, err := changed.MarshalJSON()
	if err != nil {
		return o
	}
	if marked, err := o.WithJSON(data); err == nil {
		return marked
	}
	return o
}
