package compare

import (
	"slices"
	"strconv"
	"strings"

	"sigs.k8s.io/structured-merge-diff/v4/fieldpath"

	"github.com/driftd/driftd/internal/fields"
	"github.com/driftd/driftd/internal/knowntools"
	"github.com/driftd/driftd/internal/wildcard"
	"github.com/driftd/driftd/pkg/object"
)

// expectation is a change that a tool may make to the current object.
type expectation struct {
	knowntools.Change
	tool   *knowntools.Tool
	reason string
	// record is the live value of the annotation that RecordedIn names.
	record string
	// items are the names of the list items that the tool may add.
	items []string
}

// expectations returns the changes that hold for the object's kind and manifest.
func (cl *classifier) expectations() []expectation {
	var all []expectation
	kind := cl.ID.GroupKind().String()
	for tool := range cl.tools.All() {
		for _, change := range tool.Changes {
			otherKind := len(change.Kinds) > 0 && !wildcard.MatchAny(change.Kinds, kind)
			if otherKind || change.Name != "" && change.Name != cl.ID.Name {
				continue
			}
			if e, ok := cl.expect(tool, change); ok {
				all = append(all, e)
			}
		}
	}
	return all
}

// IsOwnWrite reports whether a manager that carries people's edits writes a field on its own account.
func (c *Comparator) IsOwnWrite(id object.ID, path fieldpath.Path, manager string) bool {
	byPath := func(text string) bool { return Pattern{text}.Match(path) }
	for tool := range c.Tools().All() {
		for _, change := range tool.Changes {
			if change.Manager == manager && change.Name == id.Name && manager != "" &&
				wildcard.MatchAny(change.Kinds, id.GroupKind().String()) &&
				slices.ContainsFunc(change.Paths, byPath) {
				return true
			}
		}
	}
	return false
}

// expect binds a tool's change to the current object. It reports false if the manifests or the live
// object lack what the change depends on.
func (cl *classifier) expect(tool *knowntools.Tool, change knowntools.Change) (expectation, bool) {
	e := expectation{Change: change, tool: tool, reason: tool.Name + " manages this field"}
	if key := change.RecordedIn; key != "" {
		e.record = fields.AsString(fields.Nested(cl.live, "metadata", "annotations", key))
		if e.record == "" || cl.owners.of(fieldpath.MakePathOrDie("metadata", "annotations", key)).include(Person) {
			return e, false
		}
		e.reason = "changed by " + tool.Name + ", as " + key + " shows"
	}
	if !change.IsHandover() {
		return e, true
	}
	for _, handover := range cl.Handovers {
		if handover.Tool == tool.Name && handover.Item != "" {
			e.items = append(e.items, handover.Item)
		}
	}
	by := cl.handedOverBy(tool, change)
	e.reason = "handed to " + tool.Name + " by " + by
	return e, by != ""
}

// handedOverBy names the mark or the object that hands a change's fields over, or returns "".
func (cl *classifier) handedOverBy(tool *knowntools.Tool, change knowntools.Change) string {
	if mark := knowntools.FindMark(change.When, cl.metadata); mark != "" {
		key, _, _ := strings.Cut(mark, ":")
		return key
	}
	for _, handover := range cl.Handovers {
		byNamespace := handover.Target.Kind == "" && len(change.When) > 0
		if handover.Tool == tool.Name && (byNamespace || handover.By.GroupKind().String() == change.TargetedBy.Kind) {
			return handover.By.Kind + " " + handover.By.Name
		}
	}
	return ""
}

// tolerateExpected lets a difference pass if one of its owners is known to make it.
func (cl *classifier) tolerateExpected(r *decision, owners owners) bool {
	if r.reordered {
		return false
	}
	for _, o := range owners {
		if o.Subresource == "status" {
			r.owner, r.reason, r.handedOver = o, byController, true
			return true
		}
	}
	for _, e := range cl.expected() {
		if o, ok := cl.expectedOwner(e, owners); ok && e.covers(r.difference) {
			r.owner, r.reason, r.handedOver = o, e.reason, true
			return true
		}
	}
	return false
}

// expectedOwner returns the owner that may make the change. A removal or a scaling to
// zero has no owner, and is put down to the tool only where a manifest handed the field over
// or the tool left its record.
func (cl *classifier) expectedOwner(e expectation, owners owners) (owner, bool) {
	may := func(o owner) bool {
		if e.Manager != "" {
			return o.Name == e.Manager
		}
		if e.ByWebhook {
			return o.class != Person
		}
		if e.AnyManager {
			return o.class == Controller || o.class == Unlisted
		}
		return o.class == Controller && wildcard.MatchAny(e.tool.Controllers, o.Name)
	}
	if i := slices.IndexFunc(owners, may); i >= 0 {
		return owners[i], true
	}
	hasWritten := func(o owner) bool { return o.Subresource != "status" && may(o) }
	return owner{}, len(owners) == 0 && (e.IsHandover() || e.record != "") && slices.ContainsFunc(cl.owners, hasWritten)
}

// covers reports whether the tool is expected to make a difference: at one of its
// paths, or by adding or removing a value that holds nothing but its fields.
func (e expectation) covers(d difference) bool {
	if !e.allowsValue(d) {
		return false
	}
	byPath := func(text string) bool { return Pattern{text}.Match(d.path) }
	byName := func(element fieldpath.PathElement) bool {
		return element.FieldName != nil && slices.Contains(e.Fields, *element.FieldName)
	}
	if len(e.Paths)+len(e.Fields) == 0 || slices.ContainsFunc(d.path, byName) || slices.ContainsFunc(e.Paths, byPath) {
		return true
	}
	return d.change != Modified && len(d.parts) > 0 &&
		!slices.ContainsFunc(d.parts, func(part difference) bool { return !e.covers(part) })
}

// allowsValue reports whether the tool turns the declared value into the live one, wherever they stand.
func (e expectation) allowsValue(d difference) bool {
	replaced, err := strconv.ParseInt(e.record, 10, 64)
	if declared, isCount := d.desired.(int64); isCount && err == nil && declared != replaced {
		return false // the tool will restore a count that is not the declared one
	}
	if count, isCount := d.live.(int64); e.SleepOnly && isCount && count != 0 && d.change == Modified {
		return false
	}
	if e.NotedResourcesOnly && !notesAdjustment(e.record, d) {
		return false
	}
	declared, live := fields.AsString(d.desired), fields.AsString(d.live)
	if e.DigestOnly && (d.change != Modified || !strings.HasPrefix(live, declared+"@sha256:")) {
		return false
	}
	if e.TargetedBy.Items != "" {
		isItem := len(d.path) > 0 && d.path[len(d.path)-1].FieldName == nil
		return d.change == Added && isItem && slices.Contains(e.items, fields.AsString(fields.AsMap(d.live)["name"]))
	}
	return !e.AdditionsOnly || d.change == Added
}
