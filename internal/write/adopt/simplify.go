package adopt

import (
	"encoding/json"
	"slices"

	"github.com/driftd/driftd/internal/fields"
	"github.com/driftd/driftd/internal/write/yamledit"
	"github.com/driftd/driftd/pkg/compare"
	"github.com/driftd/driftd/pkg/object"
)

// These bound the comparisons that are spent on one object. Past them, defaults stay in.
const (
	maxTrials = 3000
	// A large object gets as many as read maxCompared bytes in all, but at least minTrials.
	maxCompared = 16 << 20
	minTrials   = 30
)

// statedKeys are kept even where the server would assume them, because a reader would not.
var statedKeys = []string{"emptyDir", "podSelector", "apiGroup", "policyTypes"}

// simplest undoes each part of the step from declared to wanted that makes no difference to the
// comparison. So no default is written, and a value that the server respells keeps its spelling.
func simplest(in compare.Input, declared, wanted map[string]any) map[string]any {
	// A value that an ignore rule or an unlisted manager excuses is still part of what was added.
	comparator := compare.New(compare.Options{Strict: true})
	in.Rules, in.Sensitive = nil, nil
	judge := func(content any) (result compare.Result, err error) {
		in.Desired, err = json.Marshal(content)
		if err == nil {
			result, err = comparator.Compare(in)
		}
		return result, err
	}
	best, err := judge(wanted)
	if err != nil {
		return wanted
	}
	known := indexResult(best)
	// What a controller or an autoscaler sets is best left to it.
	isNewExcuse := func(t compare.Tolerated) bool {
		byController := comparator.Classify(object.Manager{Name: t.Manager}) == compare.Controller ||
			t.Path.String() == ".spec.replicas"
		return (t.Rule != "" || !byController) && !known.tolerates(t)
	}
	size := len(in.Desired) + len(in.Live.Body)
	for _, m := range in.Live.Managers {
		size += len(m.Fields.Value())
	}
	s := &simplifier{trials: min(max(maxCompared/size, minTrials), maxTrials)}
	return fields.AsMap(s.simplify(declared, wanted, func(content any) bool {
		s.trials--
		result, err := judge(content)
		return err == nil && !result.Undecided && len(result.Problems) <= len(best.Problems) &&
			!slices.ContainsFunc(result.Findings, known.lacks) && !slices.ContainsFunc(result.Tolerated, isNewExcuse)
	}))
}

type simplifier struct {
	// trials is how many more comparisons may be made.
	trials int
}

// simplify returns wanted with each part changed back to old for which holds accepts the result.
func (s *simplifier) simplify(old, wanted any, holds func(any) bool) any {
	if content, ok := wanted.(map[string]any); ok {
		for _, key := range keysOf(content, fields.AsMap(old)) {
			before, wasThere := fields.AsMap(old)[key]
			now, isThere := content[key]
			if s.trials <= 0 || wasThere == isThere && yamledit.Equal(before, now) ||
				!wasThere && slices.Contains(statedKeys, key) {
				continue
			}
			reverted := with(content, key, before)
			if wasThere {
				reverted[key] = before // it may be null
			}
			if holds(reverted) {
				content = reverted
			} else if now != nil {
				holdsAtKey := func(v any) bool { return holds(with(content, key, v)) }
				content = with(content, key, s.simplify(before, now, holdsAtKey))
			}
		}
		return content
	}
	list, ok := wanted.([]any)
	if !ok {
		return wanted
	}
	oldList := fields.AsList(old)
	for _, pair := range slices.Backward(yamledit.Align(oldList, list)) {
		if s.trials <= 0 || pair.To < 0 || pair.From >= 0 && yamledit.Equal(oldList[pair.From], list[pair.To]) {
			continue
		}
		var before any
		reverted := slices.Concat(list[:pair.To], list[pair.To+1:])
		if pair.From >= 0 {
			before = oldList[pair.From]
			reverted = withItem(list, pair.To, before)
		}
		if len(reverted) > 0 && holds(reverted) {
			list = reverted
		} else {
			list = withItem(list, pair.To,
				s.simplify(before, list[pair.To], func(v any) bool { return holds(withItem(list, pair.To, v)) }))
		}
	}
	return list
}
