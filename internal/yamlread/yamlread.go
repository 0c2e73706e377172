// Package yamlread reads driftd's own YAML files strictly. It gathers every
// mistake, each with its file and line, instead of stopping at the first.
package yamlread

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/driftd/driftd/pkg/manifest"
)

// Reader walks the nodes of one file. A null or nil node stands for an empty one of any kind.
type Reader struct {
	File string
	Errs []error
}

// Keys holds a function to read the value of each key that a mapping may have.
type Keys map[string]func(value *yaml.Node)

// Document gives read the file's one document, if it has any. What names the file's purpose in an error.
func (r *Reader) Document(text []byte, what string, read func(root *yaml.Node)) {
	documents, err := manifest.ParseYAML(r.File, text)
	if err != nil {
		r.Errs = append(r.Errs, err)
		return
	}
	for i, root := range slices.DeleteFunc(documents, IsNull) {
		if i > 0 {
			r.Failf(root, "a second document; %s is one", what)
			break
		}
		read(root)
	}
}

// At returns a node's place as FILE:LINE.
func (r *Reader) At(n *yaml.Node) string { return fmt.Sprintf("%s:%d", r.File, n.Line) }

// Failf records a mistake.
func (r *Reader) Failf(n *yaml.Node, format string, args ...any) {
	r.Errs = append(r.Errs, fmt.Errorf("%s: %w", r.At(n), fmt.Errorf(format, args...)))
}

// Mapping reads a mapping that may have only the known keys, and reports whether it had no mistake.
func (r *Reader) Mapping(n *yaml.Node, known Keys) bool {
	before := len(r.Errs)
	r.Pairs(n, func(key, value *yaml.Node) {
		if read, ok := known[key.Value]; ok {
			read(value)
			return
		}
		names := strings.Join(slices.Sorted(maps.Keys(known)), ", ")
		r.Failf(key, "unknown key %q; the keys here are %s", key.Value, names)
	})
	return len(r.Errs) == before
}

// Pairs visits each key of a mapping, with its value.
func (r *Reader) Pairs(n *yaml.Node, visit func(key, value *yaml.Node)) {
	if !r.is(n, yaml.MappingNode, "keys and values") {
		return
	}
	seen := map[string]bool{}
	for pair := range slices.Chunk(n.Content, 2) {
		key := resolve(pair[0])
		if seen[key.Value] {
			r.Failf(key, "key %q is repeated", key.Value)
		}
		seen[key.Value] = true
		visit(key, resolve(pair[1]))
	}
}

// Sequence visits each item of a list.
func (r *Reader) Sequence(n *yaml.Node, visit func(item *yaml.Node)) {
	if r.is(n, yaml.SequenceNode, "a list") {
		for _, item := range n.Content {
			visit(resolve(item))
		}
	}
}

// Text returns a scalar as it is written.
func (r *Reader) Text(n *yaml.Node) string {
	if !r.is(n, yaml.ScalarNode, "a single value") {
		return ""
	}
	return n.Value
}

// is reports whether n has content of a kind. Null has none, and is no mistake.
func (r *Reader) is(n *yaml.Node, kind yaml.Kind, want string) bool {
	if IsNull(n) {
		return false
	}
	if n.Kind != kind {
		r.Failf(n, "expected %s", want)
	}
	return n.Kind == kind
}

// IsNull reports whether a node is absent or null.
func IsNull(n *yaml.Node) bool { return n == nil || n.Kind == yaml.ScalarNode && n.Tag == "!!null" }

func resolve(n *yaml.Node) *yaml.Node {
	if n.Kind == yaml.AliasNode {
		return n.Alias
	}
	return n
}
