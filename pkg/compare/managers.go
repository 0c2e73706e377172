package compare

import (
	"slices"

	"sigs.k8s.io/structured-merge-diff/v4/fieldpath"

	"github.com/driftd/driftd/internal/fields"
	"github.com/driftd/driftd/internal/knowntools"
	"github.com/driftd/driftd/pkg/object"
)

// Classify tells what sort of writer made an entry of managedFields, from the
// entry alone. The names in Options come before the known ones. ClassesOf also
// goes by what the writer did to one object.
func (c *Comparator) Classify(m object.Manager) Class { return c.current().classify(m).class }

func (s *settings) classify(m object.Manager) owner {
	switch {
	case m.Name == "before-first-apply", m.Name == "ancient-changes":
		return owner{}
	case m.Subresource == "status":
		return owner{Manager: m, class: Controller}
	}
	known := s.tools.Manager(m.Name, m.IsApply())
	return owner{Manager: m, class: Class(known.Class), tool: known.Tool}
}

// Classes tells what sort of writer each manager of one object is.
type Classes struct {
	settings *settings
	// byName has the object's entries.
	byName map[string]owners
}

// Of classes an entry of the object's managedFields, as Finding.Class does. An
// entry that the object does not have is classed by its name.
func (c Classes) Of(m object.Manager) Class {
	for _, o := range c.byName[m.Name] {
		if o.SameEntry(m) {
			return o.reportedClass()
		}
	}
	if c.settings == nil {
		c.settings = &settings{}
	}
	return c.settings.classify(m).class
}

// ClassesOf classes the managers of in.Live by name and by their work on it. An
// unlisted manager that owns most of the declared fields is the object's
// deployer, and `kubectl apply` over another tool's object is a person. Without
// in.Desired, every owned field counts as declared. What cannot be read is
// classed by name.
func (c *Comparator) ClassesOf(in Input) Classes {
	classes := Classes{settings: c.current(), byName: map[string]owners{}}
	if in.Live != nil {
		all, _ := c.classifiedOwners(classes.settings, in)
		for _, o := range all {
			classes.byName[o.Name] = append(classes.byName[o.Name], o)
		}
	}
	return classes
}

func (c *Comparator) classifiedOwners(s *settings, in Input) (owners, error) {
	all, err := c.ownersOf(s, in.Live)
	if err != nil || !all.needShares(in.Deployed) {
		return all, err
	}
	var compared *comparison
	if in.Desired != nil {
		declared, err := declare(in)
		if err != nil {
			return nil, err
		}
		if compared, err = diff(in, declared, s.tools); err != nil {
			return nil, err
		}
	}
	all.classifyByWork(s.tools, compared, in.Deployed)
	return all, nil
}

// share is an owner's part in the declared fields of one object.
type share struct {
	// held counts the declared fields that it owns, and changed those of them that differ.
	held, changed int
	// most is set if it holds more than half of the declared fields.
	most bool
	// created is set if it owns a declared map or list item itself, and not only what is in one.
	created bool
	// tracks is set if it owns one of its own tool's tracking keys.
	tracks bool
}

// needShares reports whether some owner's class, or the weight of its additions, depends on its work.
func (all owners) needShares(deployed bool) bool {
	return slices.ContainsFunc(all, func(o owner) bool {
		return o.Subresource == "" && (o.class == Unlisted || o.class == Controller && o.IsApply() ||
			o.isManualDeployer() && (deployed || slices.ContainsFunc(all, owner.isOtherDeployer)))
	})
}

func (o owner) isManualDeployer() bool { return o.class == Deployer && o.tool != nil && o.tool.Manual }

func (o owner) isOtherDeployer() bool {
	return o.class == Deployer && !o.isManualDeployer() && o.Name != knowntools.RepairManager
}

// classifyByWork corrects the classes that names alone gave. With no comparison, every owned field counts as declared.
func (all owners) classifyByWork(table *knowntools.Table, compared *comparison, deployed bool) {
	total := all.measure(table, compared)
	knownShare := -1
	for _, o := range all {
		if o.class == Deployer && o.Name != knowntools.RepairManager {
			knownShare = max(knownShare, o.held)
		}
	}
	var deployers []string
	for _, o := range all {
		if o.class == Unlisted && o.Subresource == "" && o.worksAsDeployer(knownShare) {
			deployers = append(deployers, o.Name)
		}
	}
	for i, o := range all {
		if o.class == Unlisted && slices.Contains(deployers, o.Name) {
			all[i].class = Deployer
		}
	}
	if compared != nil && len(compared.undeclaredRequired) > 0 {
		return // kubectl may rightly deploy a patch on another tool's object
	}
	for i, o := range all {
		deploysIt := func(other owner) bool {
			// driftd re-applies what kubectl deployed, and that does not make it the deployer.
			if !other.isOtherDeployer() || other.Name == knowntools.ApplyManager && o.most && !o.IsApply() {
				return false
			}
			return other.tracks || other.held > 0 && 2*other.held >= total-o.changed
		}
		all[i].byHand = o.isManualDeployer() && (deployed || slices.ContainsFunc(all, deploysIt))
	}
}

// worksAsDeployer is given the largest share of a known deployer, or -1 if there
// is none. A script that overwrites the only field of a small object also owns
// most of it, so a share of one field needs more evidence.
func (o owner) worksAsDeployer(knownShare int) bool {
	alone := knownShare < 0
	switch {
	case o.fields.Has(fields.LastApplied) && o.held > 0:
		return true // a client-side apply under another name
	case !o.most || o.held <= knownShare:
		return false
	case o.IsApply():
		return alone || o.held > o.changed && o.held > 1
	}
	return o.created || alone && o.held > 1
}

// measure sets each owner's share, and returns the number of declared fields.
func (all owners) measure(table *knowntools.Table, compared *comparison) (total int) {
	isDeclared := func(path fieldpath.Path) bool { return !under(path, "status") }
	differing := map[string]difference{}
	if compared != nil {
		declared := compared.declared
		total, isDeclared = countFields(declared.content, declared.root), declared.has
		for _, d := range compared.differences {
			if d.change == Modified && !d.opaque {
				differing[d.path.String()] = d
			}
		}
	}
	owned := map[string]bool{}
	for i := range all {
		o := &all[i]
		o.fields.Iterate(func(path fieldpath.Path) {
			if key, ok := metadataKey(path); ok && o.tool != nil &&
				table.Key(key) == (knowntools.Key{Role: knowntools.TrackingKey, Tool: o.tool}) {
				o.tracks = true
			}
			if !isDeclared(path) {
				return
			}
			if o.ownsInside(path) {
				o.created = o.created || !under(path, "metadata")
				return
			}
			if len(path) == 2 && under(path, "stringData") {
				path = sameKeyIn("data", path)
			}
			text := path.String()
			owned[text] = true
			// Filling in a blank or appending to an atomic value gives ownership, and is no deploy.
			if d, differs := differing[text]; !differs {
				o.held++
			} else if d.desired != "" && !onlyExtends(d.parts) {
				o.held++
				o.changed++
			}
		})
	}
	total = max(total, len(owned))
	for i, o := range all {
		all[i].most = 2*o.held > total
	}
	return total
}

// countFields counts the declared values that managedFields would list one by one.
func countFields(v any, f *field) (n int) {
	switch {
	case f == nil || f.override == skipped || fields.IsZero(v):
	case fields.AsMap(v) != nil && f.isObject() && !f.isAtomicMap():
		for name, child := range fields.AsMap(v) {
			n += countFields(child, f.child(name))
		}
	case fields.AsList(v) != nil && f.isKeyedList():
		for _, item := range fields.AsList(v) {
			n += countFields(item, f.items)
		}
	default:
		n = 1
	}
	return n
}
