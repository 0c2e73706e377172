package yamledit

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// fewOps is how many operations are made one at a time, each on the text that the last one left.
const fewOps = 8

// applyAll makes many operations with one reading of the text. Where they get in each other's way, it halves them.
func (d *Document) applyAll(ops []Op) error {
	if len(ops) == 1 {
		return d.apply(ops)
	}
	if len(ops) == 0 || len(ops) > fewOps && d.apply(ops) == nil {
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
	byDepth := map[int][]splice{}
	added, removed := addedItems{}, map[*node][]int{}
	for _, op := range ops {
		parent, last, err := e.parentOf(op.Path, added)
		if err != nil {
			return nil, err
		}
		depth := len(op.Path)
		if op.Kind == Add {
			if parent.shared || parent.kind == alias {
				return nil, ErrShared
			}
			byDepth[depth] = append(byDepth[depth], e.add(parent, last, op.Value)...)
			added.note(parent, op.Path[depth-1])
			continue
		}
		i, err := parent.find(last)
		switch {
		case err != nil:
			return nil, err
		case parent.entries[i].value.holdsShared(), op.Kind == Replace && parent.entries[i].value.kind == alias:
			return nil, ErrShared
		case op.Kind == Replace:
			byDepth[depth+1] = append(byDepth[depth+1], e.replace(parent.entries[i].value, op.Value)...)
		default:
			removed[parent] = append(removed[parent], i)
		}
	}
	var splices []splice
	// What joins an inner collection comes before what joins the outer one at the same place.
	for _, depth := range slices.Backward(slices.Sorted(maps.Keys(byDepth))) {
		splices = append(splices, byDepth[depth]...)
	}
	for parent, positions := range removed {
		splices = append(splices, e.removeAll(parent, positions)...)
	}
	slices.SortStableFunc(splices, func(a, b splice) int { return cmp.Or(a.start-b.start, a.end-b.end) })
	for i := 1; i < len(splices); i++ {
		if splices[i].start < splices[i-1].end {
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
