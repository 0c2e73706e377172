package undo

import (
	"fmt"
	"slices"
	"strings"

	"github.com/driftd/driftd/internal/phrase"
	"github.com/driftd/driftd/internal/report"
)

// CheckFields returns an error for a value of --field that names no difference in these objects.
func CheckFields(fields []string, objects []*report.Object) error {
	var paths []string
	for _, o := range objects {
		for _, f := range o.Fields {
			paths = append(paths, f.Path)
		}
	}
	for _, field := range fields {
		if slices.ContainsFunc(paths, func(path string) bool { return names(field, path) }) {
			continue
		}
		if len(paths) == 0 {
			return fmt.Errorf("--field %s: no field differs", field)
		}
		return fmt.Errorf("--field %s names no field that differs; these do: %s", field, phrase.Join(paths, ", ", 10))
	}
	return nil
}

// names reports whether a value of --field is a path of the report, or one above it.
// It may lack the first dot and the quotes.
func names(field, path string) bool {
	unquoted := func(text string) string { return strings.ReplaceAll(strings.TrimPrefix(text, "."), `"`, "") }
	rest, ok := strings.CutPrefix(unquoted(path), unquoted(field))
	return ok && (rest == "" || rest[0] == '.' || rest[0] == '[')
}
