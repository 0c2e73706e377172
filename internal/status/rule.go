package status

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/driftd/driftd/internal/text"
	"github.com/driftd/driftd/pkg/object"
)

// ignoreRule returns a --config file that ignores one field of one object.
func ignoreRule(id object.ID, path string) string {
	var rule strings.Builder
	rule.WriteString("ignore:\n")
	indent := "  - "
	for _, pair := range [][2]string{{"group", id.Group}, {"kind", id.Kind}, {"namespace", id.Namespace}, {"name", id.Name}, {"path", path}} {
		if pair[1] != "" {
			fmt.Fprintf(&rule, "%s%s: %s\n", indent, pair[0], yamlString(pair[1]))
			indent = "    "
		}
	}
	return rule.String()
}

// yamlString prefers single quotes, in which a path looks as the report prints it.
func yamlString(s string) string {
	if text.Safe(s) != s {
		return strconv.Quote(s)
	}
	return "'" + strings.ReplaceAll(s, "'", "''") + "'"
}
