package yamledit

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
)

// fewOps is how many operations are made one at a time, each on the text that the last one left.
const fewOps = 8

// applyAll makes many operations with one reading of the text. Where they get in each other's way, it halves them.
func (d *Document) applyAll(ops []Op) error {
	if len(ops) <= fewOps {
		for i := range ops {
			if err := d.apply(ops[i : i+1]); err != nil {
				return err
			}
		}
		return nil
	}
	if d.apply(ops) == nil {
		return nil
	}
	if err := d.applyAll(ops[:len(ops)/2]); err != nil {
		return err
	}
	return d.applyAll(ops[len(ops)/2:])
}

// edits returns the splices of some consecutive operations from Diff, in the order of the text.
// Either all of them are removals, or none is.
func (e *editor) edits(ops []Op) ([]splice, error) {
	type nested struct {
		splice
		depth int
	}
	var all []nested
	add := func(splices []splice, depth int) {
		for _, s := range splices {
			all = append(all, nested{s, depth})
		}
	}
	added, removed := addedItems{}, map[*node][]int{}
	for _, op := range ops {
		parent, last, err := e.parentOf(op.Path, added)
		if err != nil {
			return nil, err
		}
		if op.Kind == Add {
			if parent.shared || parent.kind == alias {
				return nil, ErrShared
			}
			add(e.add(parent, last, op.Value), len(op.Path))
			added.note(parent, op.Path[len(op.Path)-1])
			continue
		}
		i, err := parent.find(last)
		switch {
		case err != nil:
			return nil, err
		case parent.entries[i].value.holdsShared(), op.Kind == Replace && parent.entries[i].value.kind == alias:
			return nil, ErrShared
		case op.Kind == Replace:
			add(e.replace(parent.entries[i].value, op.Value), len(op.Path)+1)
		default:
			removed[parent] = append(removed[parent], i)
		}
	}
	for parent, positions := range removed {
		add(e.removeAll(parent, positions), 0)
	}

	// What joins an inner collection comes before what joins the outer one at the same place.
	slices.SortStableFunc(all, func(a, b nested) int {
		return cmp.Or(cmp.Compare(a.start, b.start), cmp.Compare(a.end, b.end), cmp.Compare(b.depth, a.depth))
	})
	splices := make([]splice, len(all))
	for i, s := range all {
		splices[i] = s.splice
		if i > 0 && s.start < all[i-1].end {
			return nil, errLayout
		}
	}
	return splices, nil
}

// parentOf returns the collection that a path ends in, and the path's last step as the text has it.
func (e *editor) parentOf(path []string, added addedItems) (parent *node, last string, err error) {
	parent = e.root
	for _, step := range path[:len(path)-1] {
		i, err := parent.find(added.inText(parent, step))
		if err != nil {
			return nil, "", err
		}
		parent = parent.entries[i].value
	}
	return parent, added.inText(parent, path[len(path)-1]), nil
}

// addedItems has, in order, the indexes at which each list has gained items that the text lacks.
type addedItems map[*node][]int

func (a addedItems) note(parent *node, step string) {
	if i, err := strconv.Atoi(step); err == nil && parent.kind == sequence {
		a[parent] = append(a[parent], i)
	}
}

func (a addedItems) inText(parent *node, step string) string {
	i, err := strconv.Atoi(step)
	if err != nil || parent.kind != sequence {
		return step
	}
	before, _ := slices.BinarySearch(a[parent], i)
	return strconv.Itoa(i - before)
}

// removeAll takes out neighbours as one, unless a comment or an empty line parts them.
func (e *editor) removeAll(parent *node, positions []int) (splices []splice) {
	slices.Sort(positions)
	adjoins := func(i, next int) bool {
		gap := e.between(parent.entries[i].value.end, parent.entries[next].start)
		return next == i+1 && strings.Trim(gap, blanks+",") == "" && strings.Count(gap, "\n") <= 1
	}
	for len(positions) > 0 {
		n := 1
		for n < len(positions) && adjoins(positions[n-1], positions[n]) {
			n++
		}
		splices, positions = append(splices, e.remove(parent, positions[0], positions[n-1])...), positions[n:]
	}
	return splices
}
