package manifest

import (
	"strings"
	"testing"
)

func TestEndlessErrorsAreCountedAndHideNoObject(t *testing.T) {
	s := Parse("a.yaml", []byte(strings.Repeat("text\n---\n", maxErrors+7)+header))
	if len(s.Objects) != 1 || len(s.Errors) != maxErrors+1 {
		t.Fatalf("%d objects and %d errors", len(s.Objects), len(s.Errors))
	}
	if got, want := s.Errors[maxErrors].Error(), "a.yaml:2001: 7 more errors from here on are not listed"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
