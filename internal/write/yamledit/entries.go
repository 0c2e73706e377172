package yamledit

import (
	"strconv"
	"strings"
)

// add gives a mapping a last key, or a list an item at an index.
func (e *editor) add(parent *node, step string, v any) []splice {
	i := len(parent.entries)
	if parent.kind == sequence {
		i, _ = strconv.Atoi(step)
	}
	if parent.flow {
		return e.addInBrackets(parent, i, step, v)
	}
	column := e.column(parent.start)
	spelled := e.block(map[string]any{step: v}, column)
	if parent.kind == sequence {
		spelled = e.block([]any{v}, column)
		// Some files put more than one space after a dash.
		if first := parent.entries[0]; hasEntries(v) && !e.endsLine(first.indicator) {
			spelled = e.between(first.start, first.value.outer) + e.block(v, e.column(first.value.outer))
		}
	}
	if i == 0 {
		return []splice{{parent.start, parent.start, spelled + newline(column)}}
	}
	end := e.lineEnd(parent.entries[i-1].value.end)
	return []splice{{end, end, newline(column) + spelled}}
}

func (e *editor) addInBrackets(parent *node, i int, name string, v any) []splice {
	separator, indentation, unit := "", "", ""
	var neighbour *entry
	if len(parent.entries) > 0 {
		neighbour = parent.entries[max(i-1, 0)]
		separator = e.spaced(",")
		if e.startsLine(neighbour.start) {
			indentation, unit = e.indentation(neighbour.start), e.unit
			separator = ",\n" + indentation
		}
	}
	spelled := e.bracketed(v, true, indentation, unit)
	if text, ok := v.(string); ok && neighbour != nil {
		// A new text is quoted as its neighbour is.
		if quote := e.at(neighbour.value.start); quote == '"' || quote == '\'' {
			spelled = e.replace(neighbour.value, text)[0].with
		}
	}
	if parent.kind == mapping {
		spelled = e.inline(name, true) + e.spaced(":") + spelled
	}
	if neighbour == nil {
		return []splice{{parent.start + 1, parent.start + 1, spelled}}
	}
	if i == 0 {
		return []splice{{neighbour.start, neighbour.start, spelled + separator}}
	}
	end := neighbour.value.end
	after, hasComma := e.afterComma(end)
	switch lineEnd := e.lineEnd(after); {
	case !e.startsLine(neighbour.start) || !e.endsLine(after):
		return []splice{{end, end, separator + spelled}}
	case hasComma:
		return []splice{{lineEnd, lineEnd, separator[1:] + spelled + ","}}
	default:
		return []splice{{end, end, ","}, {lineEnd, lineEnd, separator[1:] + spelled}}
	}
}

// afterComma returns the offset past the comma that follows end, or end if none does.
func (e *editor) afterComma(end int) (int, bool) {
	if next := e.skip(end, ""); e.at(next) == ',' {
		return next + 1, true
	}
	return end, false
}

// remove takes out the entries from i to last, with the comments inside and beside them. Those above them stay.
func (e *editor) remove(parent *node, i, last int) []splice {
	start, end := parent.entries[i].start, parent.entries[last].value.end
	hasComma := false
	if parent.flow {
		end, hasComma = e.afterComma(end)
	}
	if e.startsLine(start) && e.endsLine(end) {
		lines := splice{e.lineStart(start), e.lineEnd(end) + 1, ""}
		if lines.end > len(e.source) { // the file has no final newline, and gains none
			lines.start, lines.end = max(lines.start-1, 0), len(e.source)
		}
		if parent.flow && !hasComma && i > 0 {
			if comma, _ := e.afterComma(parent.entries[i-1].value.end); comma <= lines.start {
				return []splice{{comma - 1, comma, ""}, lines}
			}
		}
		return []splice{lines}
	}
	if !parent.flow {
		end = e.lineEnd(end) // the entry shares its first line with a dash
	}
	if last+1 < len(parent.entries) {
		if next := parent.entries[last+1].start; strings.TrimSpace(e.between(end, next)) == "" {
			return []splice{{start, next, ""}}
		}
	} else if i > 0 && parent.flow {
		if previous := parent.entries[i-1].value.end; !strings.Contains(e.between(previous, start), "#") {
			return []splice{{previous, parent.entries[last].value.end, ""}}
		}
	}
	return []splice{{len(strings.TrimRight(e.between(0, start), " ")), end, ""}}
}
