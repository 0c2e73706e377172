package manifest

import (
	"strings"
	"unicode/utf8"

	"gopkg.in/yaml.v3"
)

// isSimpleText reports whether text has only printable characters, tabs and
// newlines, and no line that could mark the start or the end of a document.
func isSimpleText(text string) bool {
	for _, c := range text {
		switch {
		case ' ' <= c && c <= '~', c == '\n', c == '\t':
		case c < '\u00a0', c == '\u2028', c == '\u2029', c == '\ufeff', utf8.RuneError <= c && c <= '\uffff':
			return false
		}
	}
	return !startsALine(text, "\n---") && !startsALine(text, "\n...")
}

func startsALine(text, newlineAndPrefix string) bool {
	return strings.HasPrefix(text, newlineAndPrefix[1:]) || strings.Contains(text, newlineAndPrefix)
}

// scalar reads a quoted scalar, or the first line of a plain one.
func (r *simpleReader) scalar(inFlow bool) *yaml.Node {
	switch r.text[r.at] {
	case '"':
		return r.quoted('"', yaml.DoubleQuotedStyle)
	case '\'':
		return r.quoted('\'', yaml.SingleQuotedStyle)
	case '?', ':', ',', '[', ']', '{', '}', '&', '*', '!', '|', '>', '%', '@', '`':
		return nil
	case '-':
		if r.atIndicator('-') {
			return nil
		}
	}
	n := r.newNode(yaml.ScalarNode, r.line)
	if n.Value = r.plainWords(inFlow); n.Value == "" || n.Value == "<<" {
		return nil
	}
	return n
}

// plainWords reads as much of the line as belongs to a plain scalar. It stops at a tab too, which no caller accepts.
func (r *simpleReader) plainWords(inFlow bool) string {
	start := r.at
	for ; ; r.at++ {
		switch r.text[r.at] {
		case '\n', '\t':
		case ':':
			if !isSpace(r.text[r.at+1]) {
				continue
			}
		case '#':
			if r.text[r.at-1] != ' ' {
				continue
			}
		case ',', '?', '[', ']', '{', '}':
			if !inFlow {
				continue
			}
		default:
			continue
		}
		return strings.TrimRight(r.text[start:r.at], " ")
	}
}

// continuePlain adds the lines that are indented more than the column parent to a plain scalar.
func (r *simpleReader) continuePlain(n *yaml.Node, parent int) {
	var folded []byte
	for r.text[r.at] == '\n' {
		end := r.position
		if r.skipWhitespace(); r.column() <= parent || r.text[r.at] == '#' {
			r.position = end
			break
		}
		if r.line == end.line+1 {
			folded = append(folded, ' ')
		}
		folded = append(folded, strings.Repeat("\n", r.line-end.line-1)...)
		folded = append(folded, r.plainWords(false)...)
	}
	n.Value += string(folded)
}

func (r *simpleReader) quoted(quote byte, style yaml.Style) *yaml.Node {
	n, start, verbatim := r.newNode(yaml.ScalarNode, r.line), r.at, true
	for r.at++; r.at < len(r.text)-1; r.at++ {
		switch c, next := r.text[r.at], r.text[r.at+1]; {
		case c == '\n':
			r.line, r.lineStart, verbatim = r.line+1, r.at+1, false
		case quote == '"' && c == '\\' && next != '\n', quote == '\'' && c == quote && next == quote:
			r.at, verbatim = r.at+1, false
		case c == quote:
			r.at++
			if n.Style = style; !verbatim {
				return r.withValueOf(n, r.text[start:r.at])
			}
			n.Value = r.text[start+1 : r.at-1]
			return n
		}
	}
	return nil
}

// withValueOf has yaml.v3 read one scalar that has escapes or folded lines.
func (r *simpleReader) withValueOf(n *yaml.Node, source string) *yaml.Node {
	// Each call starts a parser, so where they are many, one for the whole text is faster.
	const freeCalls, bytesPerCall = 32, 128
	if r.calls++; r.calls > freeCalls+r.at/bytesPerCall {
		return nil
	}
	read, err := decodeYAML(source)
	if err != nil {
		return nil
	}
	n.Value = read.Value
	return n
}

// blockScalar reads from | or > to the last line that is indented as far as the first.
func (r *simpleReader) blockScalar(parent int) *yaml.Node {
	n, start := r.newNode(yaml.ScalarNode, r.line), r.at
	header, body, _ := strings.Cut(r.text[start:], "\n")
	chomping, indent := header[1:], leadingSpaces(body)
	if chomping != "" && chomping != "-" && chomping != "+" || indent <= max(parent, 0) || body[indent] == '\n' || body[indent] == '\t' {
		return nil
	}
	r.at, r.line = start+len(header)+1, r.line+1
	value, contentEnd := r.scratch[:0], 0
	for line := range strings.Lines(body) {
		spaces := min(leadingSpaces(line), indent)
		blank := line[spaces] == '\n'
		if spaces < indent && !blank {
			break
		}
		if value = append(value, line[spaces:]...); !blank {
			contentEnd = len(value)
		}
		r.at, r.line = r.at+len(line), r.line+1
	}
	source := r.text[start:r.at]
	r.lineStart, r.scratch = r.at, value
	r.skipBlanks()

	if header[0] == '>' {
		n.Style = yaml.FoldedStyle
		return r.withValueOf(n, source)
	}
	switch chomping {
	case "":
		value = value[:contentEnd]
	case "-":
		value = value[:contentEnd-1]
	}
	n.Style, n.Value = yaml.LiteralStyle, string(value)
	return n
}

func leadingSpaces(text string) int { return len(text) - len(strings.TrimLeft(text, " ")) }
