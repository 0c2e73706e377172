package scan

import (
	"cmp"
	"slices"
	"time"

	"sigs.k8s.io/structured-merge-diff/v4/fieldpath"

	"github.com/driftd/driftd/internal/fields"
	"github.com/driftd/driftd/pkg/compare"
	"github.com/driftd/driftd/pkg/object"
)

// edit is a field that a person owns, on an object that something else made.
type edit struct {
	path fieldpath.Path
	// text is the path as the report spells it.
	text    string
	manager string
	// time is zero for a scaling, which the server gives none. seen is then when the scan saw it arrive, if it did.
	time, seen time.Time
	// latest is set if no manager has written since, status aside.
	latest bool
	// change is set if the scan saw the edit arrive, and so has its values.
	change *change
}

func (c classifier) editsOf(id object.ID, entries []*entry, maker *entry) (edits []edit) {
	var newest int64
	deployers, all := &fieldpath.Set{}, &fieldpath.Set{}
	for _, e := range entries {
		all = all.Union(e.fields)
		if e.class == compare.Deployer {
			deployers = deployers.Union(e.fields)
		}
		if e.Subresource != "status" {
			newest = max(newest, e.Unix)
		}
	}
	for _, e := range entries {
		if e.class != compare.Person || e == maker || abilities[e.Name] == createsOnly {
			continue
		}
		walk(nil, owners{e.fields, deployers, all}, func(path fieldpath.Path) {
			if !c.comparator.IsBookkeeping(id, path) && !c.comparator.IsOwnWrite(id, path, e.Name) {
				latest := e.Unix == newest || e.Unix == 0
				edits = append(edits, edit{
					path: path, text: path.String(), manager: e.Name, time: e.Time(), latest: latest,
				})
			}
		})
	}
	// Of two people who own one field, the later counts.
	slices.SortFunc(edits, func(a, b edit) int { return cmp.Or(cmp.Compare(a.text, b.text), b.time.Compare(a.time)) })
	return slices.CompactFunc(edits, func(a, b edit) bool { return a.text == b.text })
}

// owners holds what is owned beneath one path: by the person, by deployers, and by anyone.
type owners struct{ person, deployers, all *fieldpath.Set }

func (o owners) beneath(step fieldpath.PathElement) owners {
	return owners{o.person.WithPrefix(step), o.deployers.WithPrefix(step), o.all.WithPrefix(step)}
}

// walk visits the values that only the person wrote. An item that they added to a
// keyed list is one value. A map that they began is not: its entries are.
func walk(parent fieldpath.Path, o owners, visit func(fieldpath.Path)) {
	wholeItems := fieldpath.MakePathElementSet(0)
	o.person.Members.Iterate(func(step fieldpath.PathElement) {
		inside := o.beneath(step)
		switch {
		case o.deployers.Members.Has(step), fields.IsKeyOf(parent, step):
		case step.Key != nil && inside.deployers.Empty():
			wholeItems.Insert(step)
			visit(append(parent.Copy(), step))
		case inside.all.Empty():
			visit(append(parent.Copy(), step))
		}
	})
	o.person.Children.Iterate(func(step fieldpath.PathElement) {
		if !wholeItems.Has(step) {
			walk(append(parent.Copy(), step), o.beneath(step), visit)
		}
	})
}
