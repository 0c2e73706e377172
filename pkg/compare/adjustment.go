package compare

import (
	"github.com/driftd/driftd/internal/fields"
	"github.com/driftd/driftd/pkg/object"
)

// notesAdjustment reports whether a webhook's note has a container's declared request or limit going in, and the live
// one coming out. The note has the containers under "input" and "output", each with its name, requests and limits.
func notesAdjustment(note string, d difference) bool {
	const depth = 5 // containers[name=web].resources.requests.cpu
	if len(d.path) < depth || fields.NameAt(d.path, 2) != "resources" {
		return false
	}
	content, _ := object.Decode([]byte(note)) // a note that cannot be read explains nothing
	container := d.path[len(d.path)-depth:][:2]
	has := func(side string, value any) bool {
		resources, found := fields.Lookup(fields.AsMap(content[side]), container)
		noted := fields.Nested(resources, fields.NameAt(d.path, 1), fields.LastName(d.path))
		return found && (noted == nil && value == nil || sameQuantity(value, noted, true))
	}
	return has("input", d.desired) && has("output", d.live)
}
