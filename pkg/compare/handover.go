package compare

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/driftd/driftd/internal/fields"
	"github.com/driftd/driftd/internal/knowntools"
	"github.com/driftd/driftd/pkg/object"
)

// Handover says that one manifest hands fields of another object to a tool, as a
// Canary hands its Deployment's replicas to Flagger.
type Handover struct {
	// Target has only a Namespace if every object in that namespace is meant.
	Target object.ID
	By     object.ID
	Tool   string
	// Item, if set, narrows it to an undeclared list item of that name.
	Item string
}

// Handovers returns what a manifest hands over of other objects. Each belongs in
// its target's Input. It does not read the manifest of a kind that hands nothing over.
func (c *Comparator) Handovers(id object.ID, desired func() []byte) []Handover {
	var handovers []Handover
	var content map[string]any
	read := func() map[string]any {
		if content == nil {
			content, _ = object.Decode(desired()) // Compare reports a manifest that cannot be read
		}
		return content
	}
	add := func(target object.ID, tool *knowntools.Tool, item string) {
		handover := Handover{Target: target, By: id, Tool: tool.Name, Item: item}
		if !slices.Contains(handovers, handover) {
			handovers = append(handovers, handover)
		}
	}
	kind := id.GroupKind().String()
	for tool := range c.Tools().All() {
		for _, change := range tool.Changes {
			if kind == "Namespace" && len(change.When) > 0 &&
				knowntools.FindMark(change.When, metadataOf(read())) != "" {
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
	return handovers
}

// targetsOf returns the objects that a manifest names for a change.
func targetsOf(change knowntools.Change, namespace string, content map[string]any) []object.ID {
	var names []string
	for _, path := range change.TargetedBy.Names {
		names = namesAt(content, path)
		if len(names) > 0 {
			break
		}
	}
	var targets []object.ID
	for _, text := range change.Kinds {
		kind := schema.ParseGroupKind(text)
		for _, name := range names {
			target := object.ID{Group: kind.Group, Kind: kind.Kind, Namespace: namespace, Name: name}
			if parts := strings.Split(name, "."); change.TargetedBy.Qualified && len(parts) > 1 {
				target.Name, target.Namespace = parts[0], parts[1]
			}
			targets = append(targets, target)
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
	case fields.AsString(v) != "":
		names = []string{fields.AsString(v)}
	}
	return names
}
