package knowntools

import (
	"slices"
	"strings"
)

// Glob matches text against a pattern in which * stands for any text, and nothing else is special.
func Glob(pattern, text string) bool {
	prefix, pattern, starred := strings.Cut(pattern, "*")
	text, ok := strings.CutPrefix(text, prefix)
	if !starred || !ok {
		return ok && text == ""
	}
	for {
		middle, rest, starred := strings.Cut(pattern, "*")
		if !starred {
			return strings.HasSuffix(text, middle)
		}
		_, text, ok = strings.Cut(text, middle)
		if !ok {
			return false
		}
		pattern = rest
	}
}

// MatchAny reports whether one of the patterns matches text.
func MatchAny(patterns []string, text string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool { return Glob(pattern, text) })
}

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
		if Glob(pattern, name) {
			return ix.values[i], true
		}
	}
	return v, false
}
