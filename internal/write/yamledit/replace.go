package yamledit

import (
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/driftd/driftd/internal/output/diff"
)

// replace puts v in n's place, in n's style if v can be spelled in it.
func (e *editor) replace(n *node, v any) []splice {
	text, isText := v.(string)
	if isText && n.isBlockScalar() && e.fitsBlockScalar(text) && strings.TrimSpace(n.text) != "" {
		return e.replaceBlockScalar(n, text)
	}
	start := n.start
	if n.style&yaml.TaggedStyle != 0 {
		start = n.outer // the tag may not fit the new value
	}
	gap := ""
	if n.start == n.end && start == n.start {
		gap = " "
	}
	switch {
	case isText && n.style&yaml.SingleQuotedStyle != 0 && isPrintable(text, ""):
		return []splice{{start, n.end, "'" + strings.ReplaceAll(text, "'", "''") + "'"}}
	case isText && n.style&yaml.DoubleQuotedStyle != 0:
		return []splice{{start, n.end, e.quoted(text)}}
	case n.inFlow:
		return []splice{{start, n.end, gap + e.bracketed(v, true, e.indentation(n.start), e.unit)}}
	}

	spelled := e.afterIndicator(v, e.column(n.entry.start), n.entry.isItem)
	head, rest, multiline := strings.Cut(spelled, "\n")
	if !multiline && !n.isBlockCollection() && !n.isBlockScalar() {
		return []splice{{start, n.end, gap + head[1:]}}
	}
	// The comment beside the key stays there, whichever value has lines beneath it.
	end := e.lineEnd(n.end)
	comment := e.between(n.end, end)
	switch {
	case n.isBlockScalar():
		comment = e.between(e.headerEnd(n), e.lineEnd(n.start))
	case n.isBlockCollection() && e.endsLine(n.entry.indicator):
		comment = e.between(n.entry.indicator, e.lineEnd(n.entry.indicator))
	}
	if multiline {
		rest = "\n" + rest
	}
	return []splice{{n.entry.indicator, end, head + comment + rest}}
}

// headerEnd returns where a block scalar's indicators end.
func (e *editor) headerEnd(n *node) int {
	line := e.between(n.start, e.lineEnd(n.start))
	return n.start + len(line) - len(strings.TrimLeft(line, "|>+-0123456789"))
}

// replaceBlockScalar touches only the lines that differ. A folded scalar stays one if its new text is one line.
func (e *editor) replaceBlockScalar(n *node, text string) []splice {
	at := e.lineEnd(n.start)
	old, written := blockLines(n.text), strings.Split(e.between(at+1, n.end), "\n")
	leading := func(s string) int {
		s = s[:len(s)-len(strings.TrimLeft(s, " \n"))]
		return len(s) - strings.LastIndexByte(s, '\n') - 1
	}
	column := max(leading(e.between(at, n.end))-leading(n.text), 1)

	header := e.between(n.start, e.headerEnd(n))
	if len(blockLines(text)) > 1 {
		header = "|" + header[1:]
	}
	if keeps := strings.Contains(header, "+") && chomping(text) == ""; chomping(text) != chomping(n.text) && !keeps {
		header = strings.NewReplacer("+", "", "-", "").Replace(header) + chomping(text)
	}
	splices := []splice{{n.start, e.headerEnd(n), header}}
	if n.style&yaml.FoldedStyle != 0 || len(old) != len(written) {
		return append(splices, splice{at, n.end, indentLines(text, column)})
	}
	for _, line := range diff.Lines(old, blockLines(text)) {
		if line.Op == diff.Live {
			splices = append(splices, splice{at, at, indentLines(line.Text, column)})
			continue
		}
		next := e.lineEnd(at + 1)
		if line.Op == diff.Declared {
			splices = append(splices, splice{at, next, ""})
		}
		at = next
	}
	return splices
}
