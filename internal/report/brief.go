package report

import (
	"cmp"
	"encoding/json"
	"strings"
)

// Brief returns one side of a Field for a line of text: cut short if it is long, and "(absent)" if there is none.
func Brief(value json.RawMessage) string {
	const limit = 200
	if len(value) > limit {
		return strings.ToValidUTF8(string(value[:limit]), "") + "..."
	}
	return cmp.Or(string(value), "(absent)")
}
