package compare

import (
	"slices"

	"github.com/driftd/driftd/internal/fields"
)

// positional compares the items of an atomic list.
func (d *differ) positional(desired, live []any, f *field) {
	if f.items.computedDefault != nil {
		live = d.withoutAdmitted(desired, live, f)
	}
	switch f.override {
	case unorderedList:
		live = d.aligned(desired, live, f)
	case mergedTolerations:
		desired = d.withoutMerged(desired, live, f)
	}
	if len(desired) > 0 && len(live) > len(desired) && len(d.at) < maxAlignmentDepth {
		live = d.extrasLast(desired, live, f)
	}
	for i := range max(len(desired), len(live)) {
		d.at.push(step{list: f.node, index: i})
		switch {
		case i >= len(live):
			d.record(difference{change: Removed, desired: desired[i], field: f.items})
		case i >= len(desired):
			d.record(difference{change: Added, live: live[i], field: f.items})
		case desired[i] == nil && fields.AsMap(live[i]) != nil:
			// A null item is stored as its type's zero.
			d.both(map[string]any{}, live[i], f.items)
		case desired[i] != nil || !fields.IsZero(live[i]):
			d.both(desired[i], live[i], f.items)
		}
		d.at.pop()
	}
}

// maxAlignmentDepth bounds the cost of extrasLast, which walks each item again at each level of nesting.
const maxAlignmentDepth = 20

// extrasLast returns live with its undeclared items moved to the end, if all the
// declared ones survive in order or the undeclared ones are known by their names.
// Otherwise it returns live as it is.
func (d *differ) extrasLast(desired, live []any, f *field) []any {
	var kept, extras []any
	for _, item := range live {
		if len(kept) < len(desired) && d.survives(desired[len(kept)], item, len(kept), f) {
			kept = append(kept, item)
		} else {
			extras = append(extras, item)
		}
	}
	if len(kept) < len(desired) {
		return strangersLast(desired, live)
	}
	return append(kept, extras...)
}

// strangersLast moves the items with an undeclared name to the end, if that leaves as many as are declared.
func strangersLast(desired, live []any) []any {
	declared := map[string]bool{"": true}
	for _, item := range desired {
		declared[fields.AsString(fields.AsMap(item)["name"])] = true
	}
	var kept, strangers []any
	for _, item := range live {
		if declared[fields.AsString(fields.AsMap(item)["name"])] {
			kept = append(kept, item)
		} else {
			strangers = append(strangers, item)
		}
	}
	if len(kept) != len(desired) {
		return live
	}
	return append(kept, strangers...)
}

// survives reports whether a live item is the declared one: by its name, or else by holding all of it.
func (d *differ) survives(desired, live any, index int, f *field) bool {
	if name := fields.AsString(fields.AsMap(desired)["name"]); name != "" {
		return fields.AsMap(live)["name"] == name
	}
	d.at.push(step{list: f.node, index: index})
	defer d.at.pop()
	parts := d.within(true, func() { d.both(desired, live, f.items) })
	return allOpaque(parts) || onlyExtends(parts)
}

// onlyExtends reports whether the differences inside an atomic value leave all that is declared in place.
func onlyExtends(parts []difference) bool {
	return len(parts) > 0 && !slices.ContainsFunc(parts, func(part difference) bool {
		return part.change == Modified && !part.opaque || part.change == Removed && !fields.IsAllZero(part.desired)
	})
}

// withoutAdmitted returns live less the undeclared items that the server put in.
func (d *differ) withoutAdmitted(desired, live []any, f *field) []any {
	var kept []any
	for i, item := range live {
		d.at.push(step{list: f.node, index: i})
		declared := func(want any) bool { return d.same(want, item, f.items) }
		if d.defaulted(item, f.items) == notDefault || slices.ContainsFunc(desired, declared) {
			kept = append(kept, item)
		}
		d.at.pop()
	}
	return kept
}

// withoutMerged returns a Pod's declared tolerations less those that admission
// dropped because one of its RuntimeClass covers them.
func (d *differ) withoutMerged(desired, live []any, f *field) []any {
	podSpec := d.at[len(d.at)-1].holder
	if d.kind != "Pod" || podSpec["runtimeClassName"] == nil {
		return desired
	}
	return slices.DeleteFunc(slices.Clone(desired), func(want any) bool {
		return !slices.ContainsFunc(live, func(have any) bool { return d.same(want, have, f.items) }) &&
			slices.ContainsFunc(fields.AsList(podSpec["tolerations"]), func(have any) bool {
				return coversToleration(fields.AsMap(have), fields.AsMap(want))
			})
	})
}

func coversToleration(wide, narrow map[string]any) bool {
	agrees := func(name string) bool { return fields.IsZero(wide[name]) || identical(wide[name], narrow[name]) }
	return agrees("key") && agrees("effect") &&
		(wide["operator"] == "Exists" || fields.AsString(wide["value"]) == fields.AsString(narrow["value"]))
}

// aligned returns live with each item that is declared moved to its declared place.
func (d *differ) aligned(desired, live []any, f *field) []any {
	live = slices.Clone(live)
	for i, want := range desired[:min(len(desired), len(live))] {
		window := live[i:min(len(live), i+searchWindow)]
		if j := slices.IndexFunc(window, func(have any) bool { return d.same(want, have, f.items) }); j > 0 {
			live[i], live[i+j] = live[i+j], live[i]
		}
	}
	return live
}
