package compare

import (
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/structured-merge-diff/v4/fieldpath"

	"github.com/driftd/driftd/internal/fields"
	"github.com/driftd/driftd/internal/knowntools"
	"github.com/driftd/driftd/pkg/object"
)

// Claim says that one manifest hands fields of another object to a tool, as a
// Canary hands its Deployment's replicas to Flagger.
type Claim struct {
	// Target has only a Namespace if every object in that namespace is meant.
	Target object.ID
	By     object.ID
	Tool   string
	// Item, if set, narrows the claim to an undeclared list item of that name.
	Item string
}

// Claims returns what a manifest hands over of other objects. Each belongs in
// its target's Input. It does not read the manifest of a kind that can claim nothing.
func (c *Comparator) Claims(id object.ID, desired []byte) []Claim {
	var claims []Claim
	var content map[string]any
	read := func() map[string]any {
		if content == nil {
			content, _ = object.Decode(desired) // Compare reports a manifest that cannot be read
		}
		return content
	}
	add := func(target object.ID, tool *knowntools.Tool, item string) {
		if claim := (Claim{Target: target, By: id, Tool: tool.Name, Item: item}); !slices.Contains(claims, claim) {
			claims = append(claims, claim)
		}
	}
	kind := id.GroupKind().String()
	for tool := range c.Tools().All() {
		for _, change := range tool.Changes {
			if kind == "Namespace" && len(change.When) > 0 && knowntools.FindMark(change.When, metadataOf(read())) != "" {
				add(object.ID{Namespace: id.Name}, tool, "")
			}
			if change.TargetedBy.Kind != kind {
				continue
			}
			items := []string{""}
			if change.TargetedBy.Items != "" {
				items = namesAt(read(), change.TargetedBy.Items)
			}
			for _, target := range targetsOf(change, id.Namespace, read()) {
				for _, item := range items {
					add(target, tool, item)
				}
			}
		}
	}
	return claims
}

// targetsOf returns the objects that a manifest names for a change.
func targetsOf(change knowntools.Change, namespace string, content map[string]any) []object.ID {
	var names []string
	for _, path := range change.TargetedBy.Names {
		if names = namesAt(content, path); len(names) > 0 {
			break
		}
	}
	var targets []object.ID
	for _, text := range change.Kinds {
		kind := schema.ParseGroupKind(text)
		for _, name := range names {
			targets = append(targets, object.ID{Group: kind.Group, Kind: kind.Kind, Namespace: namespace, Name: name})
		}
	}
	return targets
}

// namesAt returns the strings at a dotted path, which goes through every item of a list.
func namesAt(v any, path string) []string {
	var names []string
	field, rest, _ := strings.Cut(strings.TrimPrefix(path, "."), ".")
	switch {
	case fields.AsList(v) != nil:
		for _, item := range fields.AsList(v) {
			names = append(names, namesAt(item, path)...)
		}
	case field != "":
		names = namesAt(fields.AsMap(v)[field], rest)
	case asString(v) != "":
		names = []string{asString(v)}
	}
	return names
}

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
			if len(change.Kinds) > 0 && !knowntools.MatchAny(change.Kinds, kind) {
				continue
			}
			if e, ok := cl.expect(tool, change); ok {
				all = append(all, e)
			}
		}
	}
	return all
}

// expect reports false if the manifests or the live object lack what the change depends on.
func (cl *classifier) expect(tool *knowntools.Tool, change knowntools.Change) (expectation, bool) {
	e := expectation{Change: change, tool: tool, reason: tool.Name + " manages this field"}
	if key := change.RecordedIn; key != "" {
		e.record = asString(dig(cl.live, "metadata", "annotations", key))
		if e.record == "" || cl.owners.of(fieldpath.MakePathOrDie("metadata", "annotations", key)).include(Person) {
			return e, false
		}
		e.reason = "changed by " + tool.Name + ", as " + key + " shows"
	}
	if !change.IsHandover() {
		return e, true
	}
	for _, claim := range cl.Claims {
		if claim.Tool == tool.Name && claim.Item != "" {
			e.items = append(e.items, claim.Item)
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
	for _, claim := range cl.Claims {
		byNamespace := claim.Target.Kind == "" && len(change.When) > 0
		if claim.Tool == tool.Name && (byNamespace || claim.By.GroupKind().String() == change.TargetedBy.Kind) {
			return claim.By.Kind + " " + claim.By.Name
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
		if writer, ok := cl.writer(e, owners); ok && e.covers(r.difference) {
			r.owner, r.reason, r.handedOver = writer, e.reason, true
			return true
		}
	}
	return false
}

// writer returns the owner that may make the change. A removal or a scaling to
// zero has no owner, and is put down to the tool only where a manifest handed the field over
// or the tool left its record.
func (cl *classifier) writer(e expectation, owners owners) (owner, bool) {
	may := func(o owner) bool {
		if e.ByWebhook {
			return o.class != Person
		}
		if e.AnyManager {
			return o.class == Controller || o.class == Unlisted
		}
		return o.class == Controller && knowntools.MatchAny(e.tool.Controllers, o.Name)
	}
	if i := slices.IndexFunc(owners, may); i >= 0 {
		return owners[i], true
	}
	hasWritten := func(o owner) bool { return o.Subresource != "status" && may(o) }
	return owner{}, len(owners) == 0 && (e.IsHandover() || e.record != "") && slices.ContainsFunc(cl.owners, hasWritten)
}

// covers also takes an added or removed value that holds nothing but expected fields.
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
	return d.change != Modified && len(d.parts) > 0 && !slices.ContainsFunc(d.parts, func(part difference) bool { return !e.covers(part) })
}

// allowsValue reports whether the tool turns the declared value into the live one, wherever they stand.
func (e expectation) allowsValue(d difference) bool {
	replaced, err := strconv.ParseInt(e.record, 10, 64)
	if declared, isCount := d.desired.(int64); isCount && err == nil && declared != replaced {
		return false // the tool will restore a count that is not the declared one
	}
	if e.DigestOnly && (d.change != Modified || !strings.HasPrefix(asString(d.live), asString(d.desired)+"@sha256:")) {
		return false
	}
	if e.TargetedBy.Items != "" {
		isItem := len(d.path) > 0 && d.path[len(d.path)-1].FieldName == nil
		return d.change == Added && isItem && slices.Contains(e.items, asString(fields.AsMap(d.live)["name"]))
	}
	return !e.AdditionsOnly || d.change == Added
}
