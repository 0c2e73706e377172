package status

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"github.com/driftd/driftd/internal/text"
	"github.com/driftd/driftd/pkg/object"
)

// ignoreRule returns a --config file that ignores one field of one object.
func ignoreRule(id object.ID, path string) string {
	var rule strings.Builder
	fmt.Fprintf(&rule, "ignore:\n  - group: %s\n    kind: %s\n", yamlString(cmp.Or(id.Group, "core")), yamlString(id.Kind))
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
