// Package wildcard matches text against patterns.
package wildcard

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"
)

// Match matches text against a pattern in which * stands for any text, and nothing else is special.
func Match(pattern, text string) bool { return MatchWith("*", pattern, text) }

// MatchAny reports whether one of the patterns matches text.
func MatchAny(patterns []string, text string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool { return Match(pattern, text) })
}

// MatchWith is Match for a pattern with another wildcard than *.
func MatchWith(wildcard, pattern, text string) bool {
	prefix, pattern, found := strings.Cut(pattern, wildcard)
	text, ok := strings.CutPrefix(text, prefix)
	if !found || !ok {
		return ok && text == ""
	}
	for {
		middle, rest, found := strings.Cut(pattern, wildcard)
		if !found {
			return strings.HasSuffix(text, middle)
		}
		_, text, ok = strings.Cut(text, middle)
		if !ok {
			return false
		}
		pattern = rest
	}
}

// MatchGlob is [path.Match], for which a pattern that is not valid matches nothing.
func MatchGlob(pattern, text string) bool {
	matched, _ := path.Match(pattern, text)
	return matched
}

var escaped = regexp.MustCompile(`\\.`)

// IsGlob reports whether a pattern for MatchGlob can match more than one text.
func IsGlob(pattern string) bool {
	return strings.ContainsAny(escaped.ReplaceAllString(pattern, ""), "*?[")
}

// IsValidGlob reports whether a pattern is well formed.
func IsValidGlob(pattern string) bool {
	_, err := path.Match(pattern, "")
	return err == nil
}

// IsNamespace reports whether a pattern is the name of a namespace, or a glob of such names.
func IsNamespace(pattern string) bool {
	if IsGlob(pattern) {
		return IsValidGlob(pattern) && !strings.Contains(pattern, "/")
	}
	return validation.IsDNS1123Label(pattern) == nil
}
