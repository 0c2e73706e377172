// Package globlimit refuses the globs that would take a library too long to compile or to match.
package globlimit

import "fmt"

const (
	maxWildcards = 256
	// maxExpansions bounds what braces stand for. Each pair can double the time of a match.
	maxExpansions = 4096
)

// Check returns an error if a glob is past a limit. It leaves its syntax to the library.
func Check(glob string) error {
	// For each open brace: the expansions of its finished alternatives, and of the current one.
	type group struct{ finished, current int }
	open, wildcards := []group{{current: 1}}, 0
	for i := 0; i < len(glob); i++ {
		last := &open[len(open)-1]
		switch c := glob[i]; {
		case c == '\\':
			i++
		case c == '*' || c == '?' || c == '[':
			wildcards++
		case c == '{':
			wildcards++
			open = append(open, group{current: 1})
		case c == ',' && len(open) > 1:
			last.finished, last.current = last.finished+last.current, 1
		case c == '}' && len(open) > 1:
			open = open[:len(open)-1]
			open[len(open)-1].current *= last.finished + last.current
		}
		if wildcards > maxWildcards || open[len(open)-1].current > maxExpansions {
			return fmt.Errorf("a glob may have %d wildcards, and braces that stand for %d names", maxWildcards, maxExpansions)
		}
	}
	return nil
}
