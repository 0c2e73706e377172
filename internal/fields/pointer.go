package fields

import (
	"fmt"
	"strings"
)

var (
	escape   = strings.NewReplacer("~", "~0", "/", "~1")
	unescape = strings.NewReplacer("~1", "/", "~0", "~")
)

// Pointer returns the JSON pointer (RFC 6901) of these keys and list indexes.
func Pointer(steps ...string) string {
	var pointer strings.Builder
	for _, step := range steps {
		pointer.WriteString("/" + escape.Replace(step))
	}
	return pointer.String()
}

// ParsePointer splits a JSON pointer. The empty one, which stands for the whole object, has no steps.
func ParsePointer(pointer string) ([]string, error) {
	steps := strings.Split(pointer, "/")
	if steps[0] != "" {
		return nil, fmt.Errorf("the path %q does not start with a slash", pointer)
	}
	for i, step := range steps {
		steps[i] = unescape.Replace(step)
	}
	return steps[1:], nil
}
