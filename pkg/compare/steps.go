package compare

import (
	"strconv"

	"sigs.k8s.io/structured-merge-diff/v4/fieldpath"

	"github.com/driftd/driftd/internal/fields"
)

// has reports whether the manifest gives a value to a field that managedFields lists.
func (d *declaration) has(path fieldpath.Path) bool {
	if len(path) == 2 && under(path, "stringData") && d.stringData != nil {
		path = sameKeyIn("data", path)
	}
	v, _ := d.finder.Lookup(path)
	return v != nil && !under(path, "status")
}

// stepsTo leads to a field as the manifest writes it, or to its nearest declared parent.
func (d *declaration) stepsTo(path fieldpath.Path) []string {
	steps := d.finder.Steps(path)
	if d.stringData != nil && len(steps) > 0 && steps[0] == "data" {
		if _, inStringData := d.stringData[steps[len(steps)-1]]; inStringData || len(steps) == 1 && !d.hasData {
			steps[0] = "stringData"
		}
	}
	return steps
}

// pathOf turns a field's steps into its path. A list item that the manifest
// lacks is looked for in live. It reports false if neither has it.
func (d *declaration) pathOf(steps []string, live map[string]any) (fieldpath.Path, bool) {
	var path fieldpath.Path
	var want, have any = d.content, live
	f := d.root
	for depth, name := range steps {
		if depth == 0 && name == "stringData" && d.stringData != nil {
			name = "data"
		}
		i, err := strconv.Atoi(name)
		if fields.AsList(want) == nil && fields.AsList(have) == nil {
			path = append(path, fieldpath.PathElement{FieldName: &name})
			want, have, f = fields.AsMap(want)[name], fields.AsMap(have)[name], f.child(name)
		} else {
			list := fields.AsList(want)
			if i >= len(list) {
				list, want = fields.AsList(have), nil
			}
			if err != nil || i < 0 || i >= len(list) {
				return nil, false
			}
			element := step{list: f.node, index: i, item: list[i]}.element()
			path = append(path, element)
			if want != nil {
				want = list[i]
			}
			if at := d.finder.Index(fields.AsList(have)).Last(element); at >= 0 {
				have = fields.AsList(have)[at]
			} else {
				have = nil
			}
			f = f.items
		}
		if f == nil {
			f = unschematizedField
		}
	}
	return path, true
}

// pathSet is a fieldpath.Set that can also hold the whole object.
type pathSet struct {
	paths fieldpath.Set
	whole bool
}

// pathsOf leaves out the fields that are not there.
func (d *declaration) pathsOf(all [][]string, live map[string]any) *pathSet {
	set := &pathSet{}
	for _, steps := range all {
		if path, ok := d.pathOf(steps, live); ok {
			set.paths.Insert(path)
			set.whole = set.whole || len(path) == 0
		}
	}
	return set
}

// covers reports whether path is in the set, or lies inside a path that is. A nil set is empty.
func (s *pathSet) covers(path fieldpath.Path) bool {
	return s != nil && (s.whole || fields.Covers(&s.paths, path))
}
