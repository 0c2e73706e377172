package report

import (
	"errors"
	"log/slog"
	"strings"
	"testing"
)

func TestAFailureIsLoggedWhenItBeginsChangesAndEnds(t *testing.T) {
	var logged strings.Builder
	log := slog.New(slog.NewTextHandler(&logged, nil))
	var f Failure
	for _, step := range []struct {
		err         error
		open, lines int
	}{{nil, 0, 0}, {errors.New("a"), 1, 1}, {errors.New("a"), 1, 1}, {errors.New("b"), 1, 2}, {nil, 0, 3}, {nil, 0, 3}} {
		f.Set(log, "Broken", step.err)
		if len(f.Errors()) != step.open || strings.Count(logged.String(), "\n") != step.lines {
			t.Fatalf("after %v the errors are %v, and the log is\n%s", step.err, f.Errors(), &logged)
		}
	}
}
