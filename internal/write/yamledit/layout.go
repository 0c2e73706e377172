package yamledit

import (
	"cmp"
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf16"

	"github.com/driftd/driftd/internal/fields"
)

// layout is how a document spells its values. New ones follow it.
type layout struct {
	json bool
	// step is the indentation of a nested mapping, and listStep that of a list under its key.
	step, listStep int
	// unit is the indentation of JSON. It is empty for JSON on one line.
	unit string
	// tight is set for JSON with no space after a colon.
	tight bool
	// quoteOnly forbids block scalars.
	quoteOnly bool
}

// learnLayout takes each kind of indentation from the first place where the document has it.
func (e *editor) learnLayout() {
	if e.json {
		if len(e.root.entries) > 0 {
			first := e.root.entries[0]
			e.tight = first.indicator == first.value.start
			if e.startsLine(first.start) {
				e.unit = strings.TrimPrefix(e.indentation(first.start), e.indentation(e.root.start))
			}
		}
		return
	}
	steps := map[nodeKind]int{}
	var visit func(*node)
	visit = func(n *node) {
		for _, entry := range n.entries {
			if _, seen := steps[entry.value.kind]; !seen && !entry.isItem && entry.value.isBlockCollection() {
				steps[entry.value.kind] = e.column(entry.value.start) - e.column(entry.start)
			}
			visit(entry.value)
		}
	}
	visit(e.root)
	e.step, e.listStep = max(cmp.Or(steps[mapping], 2), 1), max(steps[sequence], 0)
}

// leadingKeys come first in a new mapping, in this order. The rest are sorted.
var leadingKeys = []string{"apiVersion", "op", "path", "target", "kind", "metadata", "name", "namespace", "image"}

func orderedKeys(content map[string]any) []string {
	rank := func(key string) uint { return uint(slices.Index(leadingKeys, key)) } // -1 sorts last
	return slices.SortedFunc(maps.Keys(content),
		func(a, b string) int { return cmp.Or(cmp.Compare(rank(a), rank(b)), cmp.Compare(a, b)) })
}

func newline(column int) string { return "\n" + strings.Repeat(" ", column) }

// hasEntries reports whether v is a map or a list, and not empty.
func hasEntries(v any) bool { return len(fields.AsMap(v))+len(fields.AsList(v)) > 0 }

// block spells a map or a list that has entries. Its first line is not indented: it starts at column.
func (l layout) block(v any, column int) string {
	var entries []string
	if content, ok := v.(map[string]any); ok {
		for _, key := range orderedKeys(content) {
			entries = append(entries, l.inline(key, false)+":"+l.afterIndicator(content[key], column, false))
		}
	} else {
		for _, item := range v.([]any) {
			entries = append(entries, "-"+l.afterIndicator(item, column, true))
		}
	}
	return strings.Join(entries, newline(column))
}

// afterIndicator spells what follows the colon of a key, or the dash of an item, that starts at column.
func (l layout) afterIndicator(v any, column int, isItem bool) string {
	inner := column + l.step
	if isItem {
		inner = column + len("- ")
	} else if _, isList := v.([]any); isList {
		inner = column + l.listStep
	}
	switch text, _ := v.(string); {
	case hasEntries(v) && isItem:
		return " " + l.block(v, inner)
	case hasEntries(v):
		return newline(inner) + l.block(v, inner)
	case strings.Contains(text, "\n") && l.fitsBlockScalar(text):
		return " |" + chomping(text) + indentLines(text, inner)
	}
	return " " + l.inline(v, false)
}

// fitsBlockScalar reports whether text can be a literal block with no indentation indicator.
func (l layout) fitsBlockScalar(text string) bool {
	content := strings.TrimLeft(text, "\n")
	return !l.quoteOnly && content != "" && content[0] != ' ' && content[0] != '\t' && isPrintable(text, "\n\t")
}

func chomping(text string) string {
	switch {
	case strings.HasSuffix(text, "\n\n"):
		return "+"
	case strings.HasSuffix(text, "\n"):
		return ""
	}
	return "-"
}

func blockLines(text string) []string { return strings.Split(strings.TrimSuffix(text, "\n"), "\n") }

// indentLines spells the lines of a block scalar, each after a newline.
func indentLines(text string, column int) string {
	var out strings.Builder
	for _, line := range blockLines(text) {
		if line == "" {
			out.WriteString("\n")
		} else {
			out.WriteString(newline(column) + line)
		}
	}
	return out.String()
}

// inline spells any value on one line.
func (l layout) inline(v any, inFlow bool) string { return l.bracketed(v, inFlow, "", "") }

// bracketed spells a value with its collections in brackets. If unit is not empty, each entry
// has a line of its own, which is indented by unit more than the value's own indentation.
func (l layout) bracketed(v any, inFlow bool, indentation, unit string) string {
	var entries []string
	brackets := "[]"
	switch v := v.(type) {
	case string:
		if !l.json && isPlain(v, inFlow) {
			return v
		}
		return l.quoted(v)
	case map[string]any:
		brackets = "{}"
		for _, key := range orderedKeys(v) {
			value := l.bracketed(v[key], true, indentation+unit, unit)
			entries = append(entries, l.inline(key, true)+l.spaced(":")+value)
		}
	case []any:
		for _, item := range v {
			entries = append(entries, l.bracketed(item, true, indentation+unit, unit))
		}
	default:
		text, _ := json.Marshal(v) // a number, a boolean or null
		return string(text)
	}
	if unit == "" || len(entries) == 0 {
		return brackets[:1] + strings.Join(entries, l.spaced(",")) + brackets[1:]
	}
	inner := "\n" + indentation + unit
	return brackets[:1] + inner + strings.Join(entries, ","+inner) + "\n" + indentation + brackets[1:]
}

func (l layout) spaced(mark string) string {
	if l.tight {
		return mark
	}
	return mark + " "
}

// quoted escapes all that is not printable, so that no value can drive the terminal that shows the file.
func (l layout) quoted(text string) string {
	if !l.json {
		return strconv.Quote(text) // YAML has all of Go's escapes
	}
	var out strings.Builder
	for _, r := range text {
		if unicode.IsPrint(r) || strings.ContainsRune("\n\r\t", r) {
			escaped := strconv.Quote(string(r))
			out.WriteString(escaped[1 : len(escaped)-1])
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			out.WriteString(`\u` + strconv.FormatUint(1<<16|uint64(unit), 16)[1:])
		}
	}
	return `"` + out.String() + `"`
}

func isPrintable(text, also string) bool {
	isUnprintable := func(r rune) bool { return !unicode.IsPrint(r) && !strings.ContainsRune(also, r) }
	return !strings.ContainsFunc(text, isUnprintable)
}

var (
	// notPlain matches text that would be read as YAML's own syntax.
	notPlain = regexp.MustCompile("^([-?:]( |$)|[ ,\\[\\]{}#&*!|>'\"%@`]|(---|\\.\\.\\.)( |$))|: | #|[ :]$")
	// notString matches text that some version of YAML reads as another type.
	notString = regexp.MustCompile(`(?i)^(|~|=|<<|null|y|n|yes|no|on|off|true|false|[-+]?\.(inf|nan)` +
		`|[-+]?_*(0_*[box][-+]?[0-9a-f_]+|[0-9_]*\.?[0-9_]+\.?(e[-+_]*[0-9_]+)?` +
		`|[0-9][0-9_]*(:[0-5]?[0-9])+(\.[0-9_]*)?)` +
		`|[0-9]{4}-[0-9]{1,2}-[0-9]{1,2}([t ].*)?)$`)
)

// isPlain reports whether text means itself without quotes.
func isPlain(text string, inFlow bool) bool {
	return isPrintable(text, "") && !notPlain.MatchString(text) && !notString.MatchString(text) &&
		(!inFlow || !strings.ContainsAny(text, ",[]{}?") && text[0] != ':')
}
