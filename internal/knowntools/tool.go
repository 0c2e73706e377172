// Package knowntools holds what driftd knows about the other programs that write to
// a cluster: one entry for each tool, and the questions that the entries answer.
package knowntools

import (
	"slices"
	"strings"
	"unicode"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/driftd/driftd/internal/wildcard"
)

// Tool is all that is known of one program. In a manager's name, a key, a kind
// or a mark's value, * matches any text.
type Tool struct {
	Name string

	// People, Deployers and Controllers are the tool's field managers, by class.
	People, Deployers, Controllers []string
	// Appliers are managers that count as deployers in a server-side apply only.
	Appliers []string
	// Operators are managers that also write back custom resources of the tool's own, and so may add or drop
	// empty values in those. For one that is among People, that holds only in the API group OwnGroup.
	Operators []string
	OwnGroup  string
	// Manual is set for a tool that people also run themselves. What its
	// deployers write to an object that another tool deploys is an edit.
	Manual bool

	// TrackingKeys are the labels and annotations that the tool puts on what it
	// deploys, even over a declared value.
	TrackingKeys []string
	// Stamps are tracking values under keys that other tools use too.
	Stamps []Mark
	// SharedKeys are set by the tool, and also by people for reasons of their own.
	// If the tool has Stamps, they count only on an object that bears one.
	SharedKeys []string
	// NoteKeys are anyone's to set, such as a request to restart or reconcile.
	// If one is declared, only its absence or a deployer's other value is drift.
	NoteKeys []string
	// OwnKeys are bookkeeping while undeclared. Declared, they are compared like any other.
	OwnKeys []string
	// StatusKeys are never compared.
	StatusKeys []string
	// StatusFields are never compared: they hold a second status, or a request such as a restart.
	StatusFields []Field

	// Hooks mark manifests that the tool does not keep in the cluster.
	Hooks []Mark
	// Documents are the kinds that configure the tool, and never reach a cluster.
	Documents []string
	// Keep marks protect a live object from deletion.
	Keep []Mark
	// CreateOnly marks a manifest that is applied only while its object is absent.
	CreateOnly []Mark
	// Patches mark a manifest that declares only part of another deployer's object.
	Patches []Mark

	// Changes are the declared fields that the tool is expected to rewrite.
	Changes []Change
}

// Field is a field of a kind. Its path has only field names, as in .spec.restartAt.
type Field struct{ Kind, Path string }

// Change is a set of fields that a tool rewrites. With When or TargetedBy it
// holds only where a manifest hands the fields over.
type Change struct {
	// Kinds are written "Deployment.apps", or "Service" in the core group. Empty means all.
	Kinds []string
	// Name, if set, is that of the only object that is meant.
	Name string
	// Paths are written as in an ignore rule. Fields are names at any depth.
	// With neither, the whole object is meant.
	Paths, Fields []string
	// AdditionsOnly is set if the tool adds there, and leaves what is declared as it is.
	AdditionsOnly bool
	// DigestOnly is set if the tool only appends a digest to a declared image.
	DigestOnly bool
	// NotedResourcesOnly is set if the tool only changes requests and limits, and
	// notes in RecordedIn from what to what.
	NotedResourcesOnly bool
	// SleepOnly is set if the tool only scales a declared count to zero.
	// It wakes the workload to the count that it found.
	SleepOnly bool
	// AnyManager is set if the writer may have any name but a person's or a
	// deployer's. Otherwise it must be one of the tool's Controllers.
	AnyManager bool
	// Manager, if set, is the writer: a program that also carries people's edits, and here writes on its own account.
	Manager string
	// ByWebhook is set if the tool's webhook makes the change, which is then recorded as the deployer's.
	ByWebhook bool
	// When lists marks, one of which must be on the manifest or on its declared Namespace.
	When []Mark
	// TargetedBy is the declared object that must name this one.
	TargetedBy Reference
	// RecordedIn is the annotation that the tool leaves on a live object that it has
	// changed. If it holds a number, that is the count which the tool replaced.
	RecordedIn string
}

// IsHandover reports whether the change needs a manifest's consent.
func (c Change) IsHandover() bool { return len(c.When) > 0 || c.TargetedBy.Kind != "" }

// Reference is the way in which objects of one kind name another in their namespace.
type Reference struct {
	Kind string
	// Names are dotted paths, such as .spec.targetRef.name. The first that is set counts.
	// A path through a list gives a name for each item.
	Names []string
	// Items, if set, is the path of the names of the list items that the tool may
	// add to the target. The change then covers those items and nothing else.
	Items string
	// Qualified is set if a name may read NAME.NAMESPACE, for a target in another namespace.
	Qualified bool
}

// Metadata is an object's labels and annotations.
type Metadata struct {
	Labels      map[string]string `json:"labels"`
	Annotations map[string]string `json:"annotations"`
}

// MetadataOf returns an object's labels and annotations.
func MetadataOf(meta metav1.ObjectMeta) Metadata { return Metadata{meta.Labels, meta.Annotations} }

// Place is where a tool looks for a mark.
type Place uint8

// The places of a mark.
const (
	Annotation Place = iota
	Label
	LabelOrAnnotation
)

// Mark is a label or an annotation that tells a tool something.
type Mark struct {
	Key string
	In  Place
	// Values are those that count. If there are none, all but those in Except do.
	Values, Except []string
	IgnoreCase     bool
	// List is set if the value is a comma-separated list, of which one item must count.
	List bool
}

// find returns the mark as "key: value", or "" if the object does not bear it.
func (m Mark) find(meta Metadata) string {
	if m.In != Label {
		if found := m.findIn(meta.Annotations); found != "" {
			return found
		}
	}
	if m.In != Annotation {
		return m.findIn(meta.Labels)
	}
	return ""
}

func (m Mark) findIn(values map[string]string) string {
	text, ok := values[m.Key]
	if !ok {
		return ""
	}
	items := []string{text}
	if m.List {
		items = strings.Split(text, ",")
	}
	for _, item := range items {
		item = strings.TrimSpace(item)
		if m.accepts(item) {
			// Any more may be the next lines of a Secret, indented too far.
			if end := strings.IndexFunc(item, unicode.IsSpace); end >= 0 {
				item = item[:end] + " ..."
			}
			return m.Key + ": " + item
		}
	}
	return ""
}

func (m Mark) accepts(value string) bool {
	matches := func(pattern string) bool {
		return wildcard.Match(pattern, value) ||
			m.IgnoreCase && wildcard.Match(strings.ToLower(pattern), strings.ToLower(value))
	}
	return (len(m.Values) == 0 || slices.ContainsFunc(m.Values, matches)) && !slices.ContainsFunc(m.Except, matches)
}

// FindMark returns the first of marks that an object bears, as "key: value", or "".
func FindMark(marks []Mark, meta Metadata) string {
	for _, mark := range marks {
		if found := mark.find(meta); found != "" {
			return found
		}
	}
	return ""
}
