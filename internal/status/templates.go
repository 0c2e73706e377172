package status

import (
	"html/template"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/driftd/driftd/internal/report"
	"github.com/driftd/driftd/internal/text"
)

func parseTemplates() *template.Template {
	return template.Must(template.New("").Funcs(template.FuncMap{
		// HTML escaping leaves invisible and right-to-left controls as they are.
		"text":       text.Safe,
		"stateName":  func(s report.State) string { return strings.ReplaceAll(string(s), "_", " ") },
		"iso":        func(t time.Time) string { return t.UTC().Format(time.RFC3339) },
		"number":     number,
		"managers":   managers,
		"ref":        ref,
		"sides":      sidesOf,
		"ignoreRule": ignoreRule,
		"remarks":    list[string],
		"left":       list[report.Left],
	}).ParseFS(files, "templates/*.html"))
}

// number reads "12,345".
func number(n int) string {
	digits := strconv.Itoa(n)
	for i := len(digits) - 3; i > 0; i -= 3 {
		digits = digits[:i] + "," + digits[i:]
	}
	return digits
}

// managers names the first few authors of these fields.
func managers(fields []report.Field) string {
	var names []string
	for _, f := range fields {
		if f.Manager != "" && !slices.Contains(names, f.Manager) {
			if len(names) == 3 {
				names = append(names, "…")
				break
			}
			names = append(names, f.Manager)
		}
	}
	return strings.Join(names, ", ")
}
