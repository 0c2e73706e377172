package globlimit

import (
	"strings"
	"testing"
)

func TestCheck(t *testing.T) {
	for glob, allowed := range map[string]bool{
		"":     true,
		"}{a,": true,
		"{" + strings.Repeat("dir/*.{yaml,yml},", 100) + "}": true,
		strings.Repeat(`\{a,b}`, 40):                         true,
		strings.Repeat("{a,b}", 40):                          false,
		"{" + strings.Repeat("{,}", 40) + "}":                false,
		strings.Repeat("?a", 1000):                           false,
	} {
		if err := Check(glob); (err == nil) != allowed {
			t.Errorf("%.40q: %v", glob, err)
		}
	}
}
