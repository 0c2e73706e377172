package app

import (
	"slices"
	"strings"

	"github.com/driftd/driftd/internal/wildcard"
)

// Match reports whether a glob of Argo CD's matches. One that is not valid matches nothing.
// Argo CD's own library is not used, since a short pattern can keep it busy for hours.
func Match(pattern, text string) bool {
	const maxGroups, maxLength = 3, 256
	if !strings.ContainsAny(pattern, `?[{\`) {
		return wildcard.Match(pattern, text)
	}
	before, rest, _ := strings.Cut(pattern, "{")
	choices, after, isGroup := strings.Cut(rest, "}")
	if isGroup {
		matches := func(choice string) bool { return Match(before+choice+after, text) }
		return strings.Count(pattern, "{") <= maxGroups && len(pattern) < maxLength &&
			slices.ContainsFunc(strings.Split(choices, ","), matches)
	}
	// To Argo CD a slash is a character like any other, and a class is negated by an exclamation mark.
	forPath := strings.NewReplacer("/", "\x00", "[!", "[^")
	return wildcard.MatchGlob(forPath.Replace(pattern), forPath.Replace(text))
}

// MatchAny is Match for several globs.
func MatchAny(patterns []string, text string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool { return Match(pattern, text) })
}
