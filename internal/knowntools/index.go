package knowntools

import (
	"strings"

	"github.com/driftd/driftd/internal/wildcard"
)

// index finds the value for a name. An exact name comes before a pattern, and
// otherwise the first that was added wins.
type index[V any] struct {
	exact    map[string]V
	patterns []string
	values   []V
}

func (ix *index[V]) add(names []string, v V) {
	if ix.exact == nil {
		ix.exact = map[string]V{}
	}
	for _, name := range names {
		if strings.Contains(name, "*") {
			ix.patterns, ix.values = append(ix.patterns, name), append(ix.values, v)
		} else if _, taken := ix.exact[name]; !taken {
			ix.exact[name] = v
		}
	}
}

func (ix *index[V]) find(name string) (V, bool) {
	v, ok := ix.exact[name]
	if ok {
		return v, true
	}
	for i, pattern := range ix.patterns {
		if wildcard.Match(pattern, name) {
			return ix.values[i], true
		}
	}
	return v, false
}
