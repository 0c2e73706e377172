package undo

import (
	"fmt"
	"slices"
	"strings"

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
		const listed = 10
		return fmt.Errorf("--field %s names no field that differs, such as: %s", field, strings.Join(paths[:min(len(paths), listed)], ", "))
	}
	return nil
}

// CheckNames returns an error if a KIND/NAME with no namespace and no glob matches objects in several namespaces.
func CheckNames(patterns []string, objects []*report.Object) error {
	first := map[[2]string]*report.Object{}
	for _, o := range objects {
		isBare := func(pattern string) bool {
			_, name, _ := strings.Cut(pattern, "/")
			return name == o.Name
		}
		key := [2]string{o.Kind, o.Name}
		if other := first[key]; other != nil && other.Namespace != o.Namespace && slices.ContainsFunc(patterns, isBare) {
			return fmt.Errorf("there is a %s %s in the namespaces %s and %s: name one, as in %[3]s/%[1]s/%[2]s",
				o.Kind, o.Name, other.Namespace, o.Namespace)
		}
		first[key] = o
	}
	return nil
}

// names reports whether a value of --field is a path of the report, or one above it. It may lack the first dot and the quotes.
func names(field, path string) bool {
	unquoted := func(text string) string { return strings.ReplaceAll(strings.TrimPrefix(text, "."), `"`, "") }
	rest, ok := strings.CutPrefix(unquoted(path), unquoted(field))
	return ok && (rest == "" || rest[0] == '.' || rest[0] == '[')
}
