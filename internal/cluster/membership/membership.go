// Package membership has the labels and annotations of an ApplySet (KEP-3659):
// a parent object that records which kinds to search, and a label on each member.
package membership

import (
	"crypto/sha256"
	"encoding/base64"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/structured-merge-diff/v4/fieldpath"

	"github.com/driftd/driftd/internal/fields"
	"github.com/driftd/driftd/internal/knowntools"
	"github.com/driftd/driftd/pkg/object"
)

// The labels and annotations that the specification reserves.
const (
	// IDLabel carries the set's ID on the parent, and MemberLabel on each member.
	IDLabel     = "applyset.kubernetes.io/id"
	MemberLabel = "applyset.kubernetes.io/part-of"

	ToolingAnnotation    = "applyset.kubernetes.io/tooling"
	kindsAnnotation      = "applyset.kubernetes.io/contains-group-kinds"
	namespacesAnnotation = "applyset.kubernetes.io/additional-namespaces"
)

// Tooling is the value of ToolingAnnotation. Other tools leave such a set alone.
const Tooling = "driftd/v1"

// Set is a named group of objects that are applied and pruned together.
type Set struct {
	Namespace, Name string
}

// ParentName returns the name of the set's parent, a ConfigMap in its namespace.
func (s Set) ParentName() string { return "driftd-set-" + s.Name }

// ID returns the value of IDLabel and MemberLabel.
func (s Set) ID() string {
	sum := sha256.Sum256([]byte(s.ParentName() + "." + s.Namespace + ".ConfigMap."))
	return "applyset-" + base64.RawURLEncoding.EncodeToString(sum[:]) + "-v1"
}

// Selector returns a label selector that matches at least every member.
func (s Set) Selector() string { return MemberLabel + "=" + s.ID() }

// Contains reports whether driftd made the object a member. Carrying the label
// is not enough: controllers copy labels to their children, and people copy objects.
func (s Set) Contains(live *object.Live) bool {
	meta := live.Metadata()
	if meta.Labels[MemberLabel] != s.ID() || metav1.GetControllerOf(&meta) != nil {
		return false
	}
	managed, _ := fields.ParseManaged(live) // if that cannot be read, nobody owns the label
	owners := managed.Owners(fieldpath.MakePathOrDie("metadata", "labels", MemberLabel))
	return slices.ContainsFunc(owners, func(m object.Manager) bool {
		return m.Name == knowntools.ApplyManager || m.Name == knowntools.RepairManager
	})
}

// Record is where a parent says that its members may be.
type Record struct {
	Kinds []schema.GroupKind
	// Namespaces are those beside the parent's own.
	Namespaces []string
}

// Parse reads a parent's annotations.
func Parse(annotations map[string]string) Record {
	record := Record{Namespaces: split(annotations[namespacesAnnotation])}
	for _, kind := range split(annotations[kindsAnnotation]) {
		record.Kinds = append(record.Kinds, schema.ParseGroupKind(kind))
	}
	return record
}

// Annotations returns the parent's annotations for this record.
func (r Record) Annotations() map[string]string {
	var kinds []string
	for _, kind := range r.Kinds {
		kinds = append(kinds, kind.String())
	}
	return map[string]string{
		ToolingAnnotation:    Tooling,
		kindsAnnotation:      join(kinds),
		namespacesAnnotation: join(r.Namespaces),
	}
}

func split(list string) []string {
	return strings.FieldsFunc(list, func(r rune) bool { return r == ',' || r == ' ' })
}

func join(names []string) string {
	return strings.Join(slices.Compact(slices.Sorted(slices.Values(names))), ",")
}
