package undo

import (
	"fmt"
	"io"
	"strings"

	"github.com/driftd/driftd/internal/output/text"
	"github.com/driftd/driftd/internal/report"
)

// Failed reports whether something that was done by hand is left, or a write was cut short.
func (r Result) Failed() bool { return len(r.Left) > 0 || r.Err != nil }

// Write prints what was done to each object, and what was left.
func Write(w io.Writer, results []Result, dryRun bool) error {
	var lines []string
	for _, r := range results {
		// A glob may select thousands of objects that need nothing.
		if r.Object.State != report.InSync || len(r.Undone)+len(r.Left) > 0 || len(results) <= 10 {
			lines = append(lines, r.lines(dryRun)...)
		}
	}
	if len(lines) == 0 {
		lines = []string{fmt.Sprintf("nothing to undo in %d objects", len(results))}
	}
	for _, line := range lines {
		if _, err := fmt.Fprintln(w, text.Safe(line)); err != nil {
			return err
		}
	}
	return nil
}

func (r Result) lines(dryRun bool) []string {
	would := func(done, planned string) string {
		if dryRun {
			return planned
		}
		return done
	}
	summary := "nothing to undo"
	switch {
	case r.Recreated:
		summary = would("created again", "would be created again") + " from " + r.Object.Source
	case len(r.Undone) > 0:
		summary = would("restored", "would be restored") + " from " + r.Object.Source
	case len(r.Left) > 0:
		summary = "not undone"
	}
	lines := []string{r.Object.ID().String() + ": " + summary}
	for _, f := range r.Undone {
		lines = append(lines, fmt.Sprintf("  %s: %s -> %s", f.Path, report.Brief(f.Live), report.Brief(f.Desired)))
	}
	for _, left := range r.Left {
		lines = append(lines, "  "+strings.TrimSpace("left "+left.Path)+": "+left.Reason)
	}
	for _, left := range r.NotByHand {
		lines = append(lines, "  "+strings.TrimSpace("kept "+left.Path)+": "+left.Reason)
	}
	if r.Err != nil {
		lines = append(lines, "  error: "+r.Err.Error())
	}
	return lines
}
