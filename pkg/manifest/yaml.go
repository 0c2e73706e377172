package manifest

import (
	"errors"
	"io"
	"regexp"
	"sort"
	"strconv"
	"strings"

	"gopkg.in/yaml.v3"
)

var errTrailing = errors.New("more follows the end of the document: start the next one with ---")

// readYAML returns the one document in text, or nil if there is none.
func readYAML(text string) (*yaml.Node, *Error) {
	if isBlank(text) {
		return nil, nil
	}
	// kubectl ends the last line too, which shows in a final block scalar.
	if !strings.HasSuffix(text, "\n") {
		text += "\n"
	}
	n, err := decodeYAML(text)
	if err != nil {
		return nil, explainYAML(text, err)
	}
	if n != nil && strings.Contains(text, " ! ") {
		var lines [][]rune
		for line := range strings.Lines(text) {
			if !strings.Contains(line, "! ") {
				line = ""
			}
			lines = append(lines, []rune(line))
		}
		restoreBareTags(n, lines)
	}
	return n, nil
}

// restoreBareTags makes "! 12" a string, as it is to kubectl. yaml.v3 drops that tag.
func restoreBareTags(n *yaml.Node, lines [][]rune) {
	if n.Kind == yaml.ScalarNode && n.Style == 0 && n.Tag != "!!merge" && n.Line <= len(lines) {
		if line := lines[n.Line-1]; n.Column <= len(line) && line[n.Column-1] == '!' {
			n.Style = yaml.DoubleQuotedStyle
		}
	}
	for _, c := range n.Content {
		restoreBareTags(c, lines)
	}
}

// isBlank reports whether text has only comments, directives and end markers.
func isBlank(text string) bool {
	for line := range strings.Lines(text) {
		trimmed := strings.Trim(line, " \t\n")
		if trimmed != "" && trimmed != "..." && trimmed[0] != '#' && !strings.HasPrefix(line, "%YAML ") {
			return false
		}
	}
	return true
}

func decodeYAML(text string) (*yaml.Node, error) {
	decoder := yaml.NewDecoder(strings.NewReader(text))
	var document, next yaml.Node
	if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	// kubectl would drop the rest without a word.
	if err := decoder.Decode(&next); !errors.Is(err, io.EOF) {
		return nil, errTrailing
	}
	return document.Content[0], nil
}

var yamlError = regexp.MustCompile(`(?s)^(?:yaml: )?(?:line (\d+): )?(.*)`)

// splitYAMLError takes apart an error of the parser, which has no error type.
func splitYAMLError(err error) (line int, problem string) {
	match := yamlError.FindStringSubmatch(err.Error())
	line, _ = strconv.Atoi(match[1])
	return line, match[2]
}

func explainYAML(text string, err error) *Error {
	line, problem := splitYAMLError(err)
	switch {
	case strings.HasPrefix(problem, "exceeded max depth"):
		return tooDeep(max(line, 1))
	case strings.HasPrefix(problem, "did not find expected ',' or"):
		line++ // these count from 0
	case line == 0, problem == "did not find expected key", problem == "did not find expected '-' indicator",
		strings.HasPrefix(problem, "found a tab character"):
		// The parser names no line, or that of the enclosing block.
		line = firstFailingLine(text, problem, line)
	}
	// This is the one message that quotes the input: an unquoted password may start with *.
	if strings.HasPrefix(problem, "unknown anchor") {
		problem = "an alias names no anchor in this document: quote a value that starts with *"
	}
	if hint := hintAt(text, line); hint != "" {
		problem += "; " + hint
	}
	return Errorf(line, ReasonSyntax, "invalid YAML: %s", problem)
}

// firstFailingLine bisects for the shortest head of text that has the problem.
func firstFailingLine(text, problem string, fallback int) int {
	const affordable = 1 << 20
	if len(text) > affordable {
		return max(fallback, 1)
	}
	var ends []int
	end := 0
	for line := range strings.Lines(text) {
		end += len(line)
		ends = append(ends, end)
	}
	return 1 + sort.Search(len(ends)-1, func(i int) bool {
		_, err := decodeYAML(text[:ends[i]])
		if err == nil {
			return false
		}
		_, found := splitYAMLError(err)
		return found == problem
	})
}

const (
	// invisible is what pasting from a web page or a chat leaves in place of a space.
	invisible    = "\u00a0\u2002\u2003\u2007\u2009\u200b\u202f\u2060\u3000\ufeff"
	hintSpace    = "the line has a non-breaking or zero-width space: retype it"
	hintTemplate = "this looks like a template: render it first"
)

// hintAt names the usual cause of a syntax error on or beside a line, if it sees one.
func hintAt(text string, line int) string {
	number := 0
	for near := range strings.Lines(text) {
		number++
		if number < line-1 || number > line+1 {
			continue
		}
		if strings.HasPrefix(strings.TrimLeft(near, " "), "\t") {
			return "indent with spaces, not tabs"
		}
		if strings.Contains(near, "{{") || strings.Contains(near, "{%") {
			return hintTemplate
		}
	}
	return ""
}
