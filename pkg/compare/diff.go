package compare

import (
	"maps"
	"slices"

	"sigs.k8s.io/structured-merge-diff/v4/fieldpath"
	"sigs.k8s.io/structured-merge-diff/v4/schema"

	"github.com/driftd/driftd/internal/fields"
	"github.com/driftd/driftd/internal/knowntools"
)

// difference is a place where a live object departs from its manifest in more
// than spelling and defaults. Whether that is drift depends on who owns it.
type difference struct {
	path          fieldpath.Path
	change        Change
	desired, live any
	field         *field
	// parts are the differences inside an atomic value, or inside a struct that
	// only one side has.
	parts []difference
	// atomic is set if the value is owned whole, so that no part is a finding by itself.
	atomic bool
	// mentioned is set if the manifest has the field, with a value that means unset.
	mentioned bool
	// maybeDefaulted is set if the server may have filled the value in.
	maybeDefaulted bool
	// enclosed is set for part of a missing struct that the server would keep even if empty.
	enclosed bool
	// reordered is set if a keyed list differs in an order that matters.
	reordered bool
	// opaque is set if the declared value is not known, so that the live one may well equal it.
	opaque bool
	// key is set for a label or an annotation that some tool keeps.
	key knowntools.Key
}

// comparison is a manifest and its live object, side by side.
type comparison struct {
	declared *declaration
	// live is nil if the object is absent or was not read.
	live       map[string]any
	liveFinder *fields.Finder
	// differences are in no order.
	differences []difference
	// undeclaredRequired has the fields that the kind requires, and only the live object has.
	undeclaredRequired []fieldpath.Path
}

// differ walks a declared and a live value side by side. Nil is an absent value.
type differ struct {
	*comparison
	kind  string
	tools *knowntools.Table
	at    pathStack
	// atomic is set inside a value that is owned whole, and adding inside an undeclared one.
	atomic, adding bool
	found          []difference
}

// diff finds where the live object differs from a declaration. A declared field that the schema
// lacks is no longer unknown if the live object has it, as it does while a changed CRD's schema lags.
func diff(in Input, declared *declaration, table *knowntools.Table) (*comparison, error) {
	live, err := decode(in, in.Live.Body, "live object")
	if err != nil {
		return nil, err
	}
	if declared.encrypted {
		delete(live, "sops") // some operators decrypt in the cluster, and keep it
	}
	if in.NoWrite == "" { // Helm tracks neither its hooks nor the CRDs of a chart
		declared.addTracking("labels", in.Tracking.Labels, live, in.TrackingIsLost)
		declared.addTracking("annotations", in.Tracking.Annotations, live, in.TrackingIsLost)
	}
	c := &comparison{declared: declared, live: live, liveFinder: fields.NewFinder(live)}
	d := differ{comparison: c, kind: declared.root.name, tools: table, at: declared.at[:0]}
	d.children(declared.content, live, declared.root.node)
	c.differences = slices.DeleteFunc(d.found, func(found difference) bool {
		return table.IsStatusField(in.ID.GroupKind(), found.path)
	})
	return c, nil
}

func (d *differ) record(found difference) {
	if !d.isBookkeeping(&found) {
		found.path = d.at.path()
		if len(d.found) == cap(d.found) {
			d.found = slices.Grow(d.found, len(d.found)) // append grows a long slice by only a quarter
		}
		d.found = append(d.found, found)
	}
}

// within returns what walk finds, instead of recording it.
func (d *differ) within(atomic bool, walk func()) []difference {
	found, wasAtomic := d.found, d.atomic
	d.found, d.atomic = nil, wasAtomic || atomic
	walk()
	found, d.found, d.atomic = d.found, found, wasAtomic
	return found
}

func (d *differ) same(desired, live any, f *field) bool {
	if !f.isObject() && f.items == nil && !isStandIn(desired) {
		return f.semanticEqual(desired, live)
	}
	return allOpaque(d.within(true, func() { d.both(desired, live, f) }))
}

func allOpaque(parts []difference) bool {
	return !slices.ContainsFunc(parts, func(part difference) bool { return !part.opaque })
}

// whole records all that walk finds in an atomic value as one modification.
func (d *differ) whole(desired, live any, f *field, walk func()) {
	if d.atomic {
		walk()
	} else if parts := d.within(true, walk); len(parts) > 0 {
		d.record(difference{
			change: Modified, desired: desired, live: live, field: f,
			parts: parts, atomic: true, opaque: allOpaque(parts),
		})
	}
}

func (d *differ) children(desired, live map[string]any, n *node) {
	matched := 0
	for name, want := range desired {
		have, present := live[name]
		if present {
			matched++
		}
		f := n.child(name)
		if f == nil && have != nil {
			f = unschematizedField
			delete(d.declared.unknown, fieldName{n, name})
		}
		if f == nil || f.override == skipped {
			continue
		}
		d.at.push(step{name: name, holder: live})
		switch {
		case want != nil && have != nil:
			d.both(want, have, f)
		case present && fields.IsZero(want) && f.isZero(have) && n.isMap():
			// In a map, null is stored as its type's zero.
		case want != nil:
			d.removed(want, f)
		case have != nil:
			d.added(have, f, true)
		}
		d.at.pop()
	}
	if matched < len(live) {
		d.undeclared(desired, live, n)
	}
}

func (d *differ) undeclared(desired, live map[string]any, n *node) {
	for name, have := range live {
		if _, declared := desired[name]; declared || have == nil {
			continue
		}
		f := n.child(name)
		if f == nil {
			f = unschematizedField
		}
		if f.override != skipped {
			d.at.push(step{name: name, holder: live})
			d.added(have, f, false)
			d.at.pop()
		}
	}
}

func (d *differ) both(desired, live any, f *field) {
	want, have := fields.AsMap(desired), fields.AsMap(live)
	wantList, haveList := fields.AsList(desired), fields.AsList(live)
	unknown, isUnknown := desired.(standIn)
	switch {
	case isUnknown:
		d.record(difference{change: Modified, desired: desired, live: live, field: f, opaque: unknown.admits(live)})
	case want != nil && have != nil && f.mapType == schema.Atomic:
		d.whole(desired, live, f, func() { d.children(want, have, f.node) })
	case want != nil && have != nil && f.isObject():
		d.children(want, have, f.node)
	case wantList != nil && haveList != nil && f.listType == schema.Associative:
		d.associative(wantList, haveList, f)
	case wantList != nil && haveList != nil && f.items != nil:
		d.whole(desired, live, f, func() { d.positional(wantList, haveList, f) })
	case !f.semanticEqual(desired, live) && !d.sameResource(desired, live, f):
		d.record(difference{change: Modified, desired: desired, live: live, field: f})
	}
}

// sameResource reports whether two values are one quantity, where only their place says that they are quantities.
func (d *differ) sameResource(desired, live any, f *field) bool {
	parent := d.at.name(1)
	return f.schemaSource != builtin && (parent == "requests" || parent == "limits" || d.at.name(0) == "sizeLimit") &&
		sameQuantity(desired, live, true)
}

// byEntry reports whether each entry of the current map is a finding of its own,
// even when one side lacks the whole map.
func (d *differ) byEntry(f *field) bool {
	return f.mapType != schema.Atomic && (f.isStringMap() || d.at.name(0) == "metadata" || d.at.inMetadata(0))
}

func (d *differ) removed(desired any, f *field) {
	found := difference{change: Removed, desired: desired, field: f}
	content, list := fields.AsMap(desired), fields.AsList(desired)
	unknown, _ := desired.(standIn)
	switch {
	case unknown.mayBeZero && !f.keepsZero:
		return
	case content != nil && f.isObject():
		if d.byEntry(f) {
			d.children(content, nil, f.node)
			return
		}
		found.atomic = f.mapType == schema.Atomic
		found.parts = d.within(found.atomic, func() { d.children(content, nil, f.node) })
		if len(found.parts) == 0 && (!f.keepsZero || f.isMap()) {
			return
		}
		for i := range found.parts {
			found.parts[i].enclosed = f.keepsZero && !f.isMap()
		}
	case list != nil && f.listType == schema.Associative:
		d.associative(list, nil, f)
		return
	case fields.IsZero(desired) && (!f.keepsZero || list != nil):
		return
	}
	d.record(found)
}

func (d *differ) added(live any, f *field, mentioned bool) {
	required, wasAdding, before := d.isRequired(f), d.adding, len(d.found)
	d.adding = true
	d.recordAdded(live, f, mentioned)
	d.adding = wasAdding
	if required && len(d.found) > before {
		d.undeclaredRequired = append(d.undeclaredRequired, d.at.path())
	}
}

func (d *differ) recordAdded(live any, f *field, mentioned bool) {
	found := difference{change: Added, live: live, field: f, mentioned: mentioned}
	content, list := fields.AsMap(live), fields.AsList(live)
	switch defaulted := d.defaulted(live, f); {
	case defaulted == isDefault, defaulted == maybeDefault && d.atomic:
		return
	case defaulted == maybeDefault:
		found.maybeDefaulted = true
	case content != nil && f.isObject():
		if d.byEntry(f) {
			d.undeclared(nil, content, f.node)
			return
		}
		found.atomic = f.mapType == schema.Atomic
		found.parts = d.within(found.atomic, func() { d.undeclared(d.defaultPart(content, f), content, f.node) })
		if len(found.parts) == 0 && !d.presenceCounts(f) {
			return
		}
	case list != nil && f.listType == schema.Associative:
		d.associative(nil, list, f)
		return
	case list != nil && f.items != nil:
		found.atomic = true
		found.parts = d.within(true, func() { d.positional(nil, list, f) })
		if len(found.parts) == 0 {
			return
		}
	case !f.keepsZero && f.isZero(live):
		return
	}
	d.record(found)
}

// defaulted tells whether the server put the current undeclared value where it is.
func (d *differ) defaulted(live any, f *field) certainty {
	if f.staticDefault != nil && d.same(f.staticDefault, live, f) {
		return isDefault
	}
	if f.computedDefault == nil {
		return notDefault
	}
	return f.computedDefault(fieldContext{kind: d.kind, declared: d.declared.content, at: d.at, value: live})
}

// defaultPart returns the fields of a struct's default that it still holds.
func (d *differ) defaultPart(live map[string]any, f *field) map[string]any {
	staticDefault := maps.Clone(fields.AsMap(f.staticDefault))
	maps.DeleteFunc(staticDefault, func(name string, v any) bool {
		child := f.child(name)
		return child == nil || !d.same(v, live[name], child)
	})
	return staticDefault
}

// presenceCounts reports whether an undeclared struct that holds only defaults
// means anything. An empty selector does. The `securityContext: {}` that an
// undone edit leaves behind does not.
func (d *differ) presenceCounts(f *field) bool {
	return f.keepsZero && !f.isMap() && f.staticDefault == nil &&
		(d.atomic || f.mapType == schema.Atomic || f.schemaSource == custom || f.override == presenceMatters)
}
