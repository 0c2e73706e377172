package phrase

import (
	"strings"
	"testing"
)

func TestPhrases(t *testing.T) {
	for want, got := range map[string]string{
		"0 objects":                Count(0, "object"),
		"1 object":                 Count(1, "object"),
		"2 more fields":            Count(2, "more field"),
		"":                         List(nil),
		"a, b, c, d, e":            List(strings.Fields("a b c d e")),
		"a, b, c, d, e and 2 more": List(strings.Fields("a b c d e f g")),
		"a; b and 1 more":          Join(strings.Fields("a b c"), "; ", 2),
		"caf...":                   Cut("café", 4),
		"café":                     Cut("café", 5),
	} {
		if got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
