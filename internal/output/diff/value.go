package diff

import (
	"bytes"
	"encoding/json"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"sigs.k8s.io/yaml"
)

// inlineWidth is the longest map or list that stays on one line.
const inlineWidth = 72

// noNewline marks the one of two texts that lacks a final newline, as diff(1) does.
const noNewline = `\ no newline at end`

// Values writes two JSON values as lines, in the same style so that they can be
// compared: a text as its own lines, a large map or list as YAML, and anything
// else as one line in which a string keeps its quotes. An absent value has no lines.
// Nothing in a text is escaped, not even control characters.
func Values(declared, live json.RawMessage) (declaredLines, liveLines []string) {
	a, aIsText := decodeString(declared)
	b, bIsText := decodeString(live)
	if !strings.Contains(a, "\n") && !strings.Contains(b, "\n") {
		expand := len(declared) > inlineWidth || len(live) > inlineWidth
		return asLines(declared, expand), asLines(live, expand)
	}
	declaredLines, liveLines = asLines(declared, true), asLines(live, true)
	if aIsText {
		declaredLines = textLines(a, strings.HasSuffix(b, "\n"))
	}
	if bIsText {
		liveLines = textLines(b, strings.HasSuffix(a, "\n"))
	}
	return declaredLines, liveLines
}

func textLines(text string, otherEndsLine bool) []string {
	text, endsLine := strings.CutSuffix(text, "\n")
	lines := strings.Split(text, "\n")
	if otherEndsLine && !endsLine {
		lines = append(lines, noNewline)
	}
	return lines
}

func asLines(value json.RawMessage, expand bool) []string {
	if len(value) == 0 {
		return nil
	}
	if text, ok := decodeString(value); ok {
		return []string{`"` + text + `"`}
	}
	if expand {
		// YAML refuses some control characters; such a value stays JSON.
		if block, err := yaml.JSONToYAML(value); err == nil {
			return strings.Split(string(bytes.TrimSuffix(block, []byte("\n"))), "\n")
		}
	}
	return []string{unescapeHTML.Replace(string(value))}
}

// unescapeHTML matches an escaped backslash first, so that what follows it is left alone.
var unescapeHTML = strings.NewReplacer(`\\`, `\\`, `\u003c`, "<", `\u003e`, ">", `\u0026`, "&")

func decodeString(value json.RawMessage) (text string, ok bool) {
	if len(value) == 0 || value[0] != '"' {
		return "", false
	}
	unquoted, _ := jsontext.AppendUnquote(nil, value) // only invalid UTF-8 fails, and that is replaced
	return string(unquoted), true
}
