// Package phrase words counts, lists, times and commands for messages.
package phrase

import (
	"fmt"
	"strings"
	"time"
)

// Count returns "1 object" or "2 objects".
func Count(n int, noun string) string { return fmt.Sprint(n, " ", Noun(n, noun)) }

// Noun returns a regular noun as it reads after the number n.
func Noun(n int, noun string) string {
	if n == 1 {
		return noun
	}
	return noun + "s"
}

// List names the first five and counts the others: "a, b, c, d, e and 2 more".
func List(names []string) string { return Join(names, ", ", 5) }

// Join joins up to limit items and counts the others.
func Join(items []string, separator string, limit int) string {
	if len(items) <= limit {
		return strings.Join(items, separator)
	}
	return fmt.Sprintf("%s and %d more", strings.Join(items[:limit], separator), len(items)-limit)
}

// Cut shortens a text to limit bytes, at the end of a character, and then adds "...".
func Cut(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	return strings.ToValidUTF8(text[:limit], "") + "..."
}

// Time returns a time in UTC as RFC 3339 has it, or "" for the zero time.
func Time(t time.Time) string {
	if t.IsZero() {
		return ""
	}
	return t.UTC().Format(time.RFC3339)
}
