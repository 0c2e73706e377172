package adopt

import "github.com/driftd/driftd/pkg/compare"

// resultIndex tells what a later comparison has that an earlier one had not.
type resultIndex struct {
	findings  map[declaredValue]bool
	tolerated map[string]bool
}

type declaredValue struct {
	path string
	sum  uint64
}

func indexResult(result compare.Result) resultIndex {
	r := resultIndex{map[declaredValue]bool{}, map[string]bool{}}
	for _, f := range result.Findings {
		r.findings[declaredValue{f.Path.String(), f.DesiredSum}] = true
	}
	for _, t := range result.Tolerated {
		r.tolerated[t.Path.String()] = true
	}
	return r
}

func (r resultIndex) lacks(f compare.Finding) bool {
	return !r.findings[declaredValue{f.Path.String(), f.DesiredSum}]
}

func (r resultIndex) tolerates(t compare.Tolerated) bool { return r.tolerated[t.Path.String()] }
