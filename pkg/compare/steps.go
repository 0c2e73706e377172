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

// pathTree holds paths, to ask which others lie in them or around them.
type pathTree struct {
	// ends is set if a path ends here.
	ends     bool
	children map[string]*pathTree
}

// treeOf returns nil if none of the fields is there.
func (d *declaration) treeOf(fields [][]string, live map[string]any) *pathTree {
	var root *pathTree
	for _, steps := range fields {
		path, ok := d.pathOf(steps, live)
		if !ok {
			continue
		}
		if root == nil {
			root = &pathTree{}
		}
		t := root
		for _, element := range path {
			if t.children == nil {
				t.children = map[string]*pathTree{}
			}
			name := element.String()
			if t.children[name] == nil {
				t.children[name] = &pathTree{}
			}
			t = t.children[name]
		}
		t.ends = true
	}
	return root
}

// at returns the node for path, or the one above it where a path ends, or nil.
func (t *pathTree) at(path fieldpath.Path) *pathTree {
	for _, element := range path {
		if t == nil || t.ends {
			break
		}
		t = t.children[element.String()]
	}
	return t
}

// contains reports whether path is one of the tree's, or lies inside one.
func (t *pathTree) contains(path fieldpath.Path) bool {
	t = t.at(path)
	return t != nil && t.ends
}

// overlaps reports whether path is one of the tree's, or lies inside or around one.
func (t *pathTree) overlaps(path fieldpath.Path) bool { return t.at(path) != nil }
