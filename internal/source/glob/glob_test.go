package glob

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/driftd/driftd/internal/source/worker"
)

func TestFilter(t *testing.T) {
	names := []string{"a/deep.yaml", "b.yaml", "c.json"}
	for _, c := range []struct {
		syntax  Syntax
		pattern string
		want    []string
	}{
		{Text, "*.yaml", []string{"a/deep.yaml", "b.yaml"}},
		{Path, "*.{yaml,json}", []string{"b.yaml", "c.json"}},
		{Path, "[", nil},
		{Files, "**/*.yaml", []string{"b.yaml", "a/deep.yaml"}},
	} {
		if got, err := Filter(t.Context(), c.syntax, c.pattern, names); err != nil || !slices.Equal(got, c.want) {
			t.Errorf("%s: got %q and %v, want %q", c.pattern, got, err, c.want)
		}
	}
}

func TestAnEndlessMatchIsAnError(t *testing.T) {
	pattern := "*" + strings.Repeat("{,}", 40) + "b"
	if _, err := Filter(t.Context(), Path, pattern, []string{"a"}); !errors.Is(err, worker.ErrLimit) {
		t.Errorf("got %v", err)
	}
}
