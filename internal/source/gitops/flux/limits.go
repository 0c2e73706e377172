package flux

import (
	"fmt"
	"strings"

	"github.com/fluxcd/pkg/envsubst/parse"
)

const (
	// maxSubstituted bounds the text that variables may add to one object. The API server takes far less.
	maxSubstituted = 16 << 20
	// maxExpressions bounds the parser, which recurses once for each, nested or not.
	maxExpressions = 50_000
)

// checkLimits refuses text that substitution would make too large. It leaves syntax errors to envsubst.
func (v *variables) checkLimits(text string) error {
	if strings.Count(text, "${") > maxExpressions {
		return fmt.Errorf("it has more than %d ${...} expressions", maxExpressions)
	}
	if tree, err := parse.Parse(text); err == nil && v.maxSize(tree.Root) > float64(len(text)+maxSubstituted) {
		return fmt.Errorf("its variables add more than %d MiB", maxSubstituted>>20)
	}
	return nil
}

// maxSize returns the most bytes that a node can become. An integer would overflow.
func (v *variables) maxSize(node parse.Node) (size float64) {
	switch node := node.(type) {
	case *parse.TextNode:
		size = float64(len(node.Value))
	case *parse.ListNode:
		for _, part := range node.Nodes {
			size += v.maxSize(part)
		}
	case *parse.FuncNode:
		value, repeats := v.values[node.Param].value, 1
		if node.Name == "//" && len(node.Args) > 0 { // it replaces every match
			repeats = len(value) + 1
			if match, ok := node.Args[0].(*parse.TextNode); ok {
				repeats = strings.Count(value, match.Value) + 1
			}
		}
		size = float64(len(value))
		for _, argument := range node.Args {
			size += float64(repeats) * v.maxSize(argument)
		}
	}
	return size
}
