package compare

import (
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/structured-merge-diff/v4/fieldpath"

	"github.com/driftd/driftd/internal/fields"
	"github.com/driftd/driftd/internal/knowntools"
	"github.com/driftd/driftd/pkg/object"
)

// IsBookkeeping reports whether a field of an object that has no manifest is one
// that no person's edit should be read into: status, metadata other than labels
// and annotations, a tool's own key, or a bare map that holds labels or annotations.
func (c *Comparator) IsBookkeeping(id object.ID, path fieldpath.Path) bool {
	table := c.Tools()
	if key, ok := metadataKey(path); ok {
		return table.Key(key).Role != 0
	}
	last, parent := fields.LastName(path), fields.NameAt(path, 1)
	return len(path) == 0 || under(path, "status") || under(path, "metadata") ||
		last == "metadata" && parent != "data" ||
		parent == "metadata" && (last == "labels" || last == "annotations" || last == "creationTimestamp") ||
		table.IsStatusField(id.GroupKind(), path)
}

// metadataKey returns the label or annotation that path names, in an object or in a template.
func metadataKey(path fieldpath.Path) (string, bool) {
	parent := fields.NameAt(path, 1)
	inMetadata := fields.NameAt(path, 2) == "metadata"
	return fields.LastName(path), inMetadata && (parent == "labels" || parent == "annotations")
}

// metadataOf reads an object's own labels and annotations.
func metadataOf(content map[string]any) knowntools.Metadata {
	return knowntools.Metadata{
		Labels:      stringsOf(fields.Nested(content, "metadata", "labels")),
		Annotations: stringsOf(fields.Nested(content, "metadata", "annotations")),
	}
}

// addTracking declares those of a deployer's labels or annotations that the manifest lacks, and that have
// another live value. With isLost, it also declares those that have none.
func (d *declaration) addTracking(section string, tracking map[string]string, live map[string]any, isLost bool) {
	for key, value := range tracking {
		entries := fields.AsMap(fields.Nested(d.content, "metadata", section))
		actual := fields.Nested(live, "metadata", section, key)
		if entries[key] != nil || actual == value || actual == nil && !isLost {
			continue
		}
		if entries == nil {
			unstructured.RemoveNestedField(d.content, "metadata", section) // it may be null
		}
		_ = unstructured.SetNestedField(d.content, value, "metadata", section, key) // only maps are on the way
		d.tracking = append(d.tracking, fieldpath.MakePathOrDie("metadata", section, key))
	}
}

func (d *declaration) isTracking(path fieldpath.Path) bool {
	return slices.ContainsFunc(d.tracking, path.Equals)
}

func stringsOf(v any) map[string]string {
	if len(fields.AsMap(v)) == 0 {
		return nil
	}
	values := make(map[string]string, len(fields.AsMap(v)))
	for key, value := range fields.AsMap(v) {
		if text, ok := value.(string); ok {
			values[key] = text
		}
	}
	return values
}

// isBookkeeping reports whether the current difference is bookkeeping, whoever
// made it. It notes the key's role in found, for the cases that its owner decides.
func (d *differ) isBookkeeping(found *difference) bool {
	name, parent := d.at.name(0), d.at.name(1)
	if parent == "selector" || parent == "matchLabels" {
		// kapp puts its labels into selectors as well.
		return found.change == Added && d.tools.Key(name).Role == knowntools.TrackingKey
	}
	if !d.at.inMetadata(1) {
		return false
	}
	if slices.Contains(ruleAnnotations, name) {
		return found.change != Added // a manifest's rules apply before they are deployed
	}
	found.key = d.tools.Key(name)
	switch found.key.Role {
	case knowntools.StatusKey:
		return true
	case knowntools.NoteKey, knowntools.TrackingKey:
		return found.change == Added
	}
	// People add a stamp by hand too, so that Helm will adopt an object.
	return found.change == Added && d.tools.IsStamp(name, fields.AsString(found.live))
}

// isOwnersBookkeeping recognises the bookkeeping that only its owner gives away.
func (cl *classifier) isOwnersBookkeeping(dec decision) bool {
	if dec.change == Added && isLifecycleItem(dec.path) {
		return !dec.owner.addedByHand()
	}
	if dec.change == Modified && cl.declared.isTracking(dec.path) {
		return dec.owner.class != Person // an operator may claim an object, and so may another release
	}
	switch dec.key.Role {
	case knowntools.OwnKey:
		// A console adds such keys to whatever a person saves in it, and a command line does not.
		return dec.change == Added && (!dec.owner.addedByHand() || dec.owner.tool == nil || !dec.owner.tool.Manual)
	case knowntools.NoteKey:
		return dec.change == Modified && dec.owner.class != Deployer
	case knowntools.SharedKey:
		stamps := dec.key.Tool.Stamps
		return dec.change == Added && dec.owner.class != Person &&
			(len(stamps) == 0 || knowntools.FindMark(stamps, metadataOf(cl.live)) != "")
	}
	return false
}

// isLifecycleItem reports whether a path names one of an object's finalizers or owner references.
func isLifecycleItem(path fieldpath.Path) bool {
	return under(path, "metadata", "finalizers") || under(path, "metadata", "ownerReferences")
}

// addedByHand reports whether a person chose the bookkeeping that an owner added. A tool that keeps
// books of its own does so under its people's name too, and `kubectl create` copies those of an export.
func (o owner) addedByHand() bool {
	keepsBooks := o.tool != nil && len(o.tool.OwnKeys)+len(o.tool.Operators) > 0
	return o.class == Person && !keepsBooks && o.Name != "kubectl-create"
}

// isStamp reports whether a deployer wrote its own tracking value over a declared one.
func (cl *classifier) isStamp(dec decision) bool {
	key, ok := metadataKey(dec.path)
	return ok && (dec.key.Role == knowntools.TrackingKey || cl.tools.IsStamp(key, fields.AsString(dec.live)) ||
		dec.key.Role == knowntools.SharedKey && dec.key.Tool == dec.owner.tool)
}
