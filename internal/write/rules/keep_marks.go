package rules

import (
	"fmt"
	"slices"
	"strings"

	"sigs.k8s.io/structured-merge-diff/v4/fieldpath"

	"github.com/driftd/driftd/internal/fields"
	"github.com/driftd/driftd/internal/knowntools"
	"github.com/driftd/driftd/pkg/compare"
)

var (
	labelsPath      = fieldpath.MakePathOrDie("metadata", "labels")
	annotationsPath = fieldpath.MakePathOrDie("metadata", "annotations")
)

// retainingFields are the values by which a spec keeps data, or a resource outside the cluster, from being deleted.
var retainingFields = []struct {
	path  fieldpath.Path
	value any
}{
	{fieldpath.MakePathOrDie("spec", "persistentVolumeReclaimPolicy"), "Retain"},
	{fieldpath.MakePathOrDie("spec", "persistentVolumeClaimRetentionPolicy", "whenDeleted"), "Retain"},
	{fieldpath.MakePathOrDie("spec", "persistentVolumeClaimRetentionPolicy", "whenScaled"), "Retain"},
	{fieldpath.MakePathOrDie("deletionPolicy"), "Retain"},         // a VolumeSnapshotClass
	{fieldpath.MakePathOrDie("spec", "deletionPolicy"), "Retain"}, // a VolumeSnapshotContent
	{fieldpath.MakePathOrDie("spec", "deletionPolicy"), "Orphan"}, // Crossplane and Flux
	{fieldpath.MakePathOrDie("spec", "deletionProtection"), true},
	{fieldpath.MakePathOrDie("spec", "forProvider", "deletionProtection"), true},
	{fieldpath.MakePathOrDie("spec", "prune"), false},                                    // Flux
	{fieldpath.MakePathOrDie("spec", "syncPolicy", "preserveResourcesOnDeletion"), true}, // Argo CD
}

// keepMarkLoss says which protection from deletion undoing a finding would remove, or returns "".
func (w *Write) keepMarkLoss(f compare.Finding) string {
	const format = "%s protects from deletion; remove it by hand if it is no longer wanted"
	if f.Change == compare.Removed {
		return ""
	}
	if w.repair || IsEdit(f) {
		kept := w.keepMarks(w.Declared, f.Path)
		for _, mark := range w.keepMarks(w.Live, f.Path) {
			if !slices.Contains(kept, mark) {
				return fmt.Sprintf(format, mark)
			}
		}
	}
	for _, field := range retainingFields {
		if !IsEdit(f) || !fields.Within(field.path, f.Path) {
			continue
		}
		have, _ := fields.Lookup(w.Live, field.path)
		if want, _ := fields.Lookup(w.Declared, field.path); have == field.value && want != field.value {
			return fmt.Sprintf(format, fmt.Sprint(fields.LastName(field.path), ": ", field.value))
		}
	}
	return ""
}

// keepMarks returns the marks in the label or annotation at path, which may be a list of several.
func (w *Write) keepMarks(content map[string]any, path fieldpath.Path) (marks []string) {
	isLabel := fields.Parent(path).Equals(labelsPath)
	if !isLabel && !fields.Parent(path).Equals(annotationsPath) {
		return nil
	}
	node, _ := fields.Lookup(content, path)
	value, ok := node.(string)
	if !ok {
		return nil
	}
	for item := range strings.SplitSeq(value, ",") {
		metadata := knowntools.Metadata{Annotations: map[string]string{fields.LastName(path): item}}
		if isLabel {
			metadata = knowntools.Metadata{Labels: metadata.Annotations}
		}
		if mark := w.Comparator.Tools().KeepMark(metadata); mark != "" {
			marks = append(marks, mark)
		}
	}
	return marks
}
