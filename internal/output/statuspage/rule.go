package statuspage

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"github.com/driftd/driftd/internal/output/text"
	"github.com/driftd/driftd/pkg/object"
)

// ignoreRule returns an entry for the ignore list of a --config file, which ignores one field of
// one object. It lacks the list's key, so that several can be pasted into one file.
func ignoreRule(id object.ID, path string) string {
	var rule strings.Builder
	fmt.Fprintf(&rule, "  - group: %s\n    kind: %s\n", yamlString(cmp.Or(id.Group, "core")), yamlString(id.Kind))
	if id.Namespace != "" {
		fmt.Fprintf(&rule, "    namespace: %s\n", yamlString(id.Namespace))
	}
	fmt.Fprintf(&rule, "    name: %s\n    paths:\n      - %s\n", yamlString(id.Name), yamlString(path))
	return rule.String()
}

// yamlString prefers single quotes, in which a path looks as the report prints it.
func yamlString(s string) string {
	if text.Safe(s) != s {
		return strconv.Quote(s)
	}
	return "'" + strings.ReplaceAll(s, "'", "''") + "'"
}
