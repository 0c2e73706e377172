package adopt

import (
	"sigs.k8s.io/structured-merge-diff/v4/fieldpath"

	"github.com/driftd/driftd/pkg/compare"
)

// paths is a set of paths, as they are spelled.
type paths map[string]bool

func pathsOf(findings []compare.Finding) paths {
	all := paths{}
	for _, f := range findings {
		all[f.Path.String()] = true
	}
	return all
}

// lead reports whether one of the paths is this one, or leads to it.
func (all paths) lead(path fieldpath.Path) bool {
	spelled := ""
	for _, step := range path {
		if spelled += step.String(); all[spelled] {
			return true
		}
	}
	return false
}

// resultIndex tells what a later comparison has that an earlier one had not.
type resultIndex struct {
	findings  map[declaredValue]bool
	tolerated paths
}

type declaredValue struct {
	path string
	sum  uint64
}

func indexResult(result compare.Result) resultIndex {
	x := resultIndex{map[declaredValue]bool{}, paths{}}
	for _, f := range result.Findings {
		x.findings[declaredValue{f.Path.String(), f.DesiredSum}] = true
	}
	for _, t := range result.Tolerated {
		x.tolerated[t.Path.String()] = true
	}
	return x
}

func (x resultIndex) lacks(f compare.Finding) bool {
	return !x.findings[declaredValue{f.Path.String(), f.DesiredSum}]
}

func (x resultIndex) tolerates(t compare.Tolerated) bool { return x.tolerated[t.Path.String()] }
