package secret

import (
	"cmp"
	"slices"
	"strings"
)

// span is the part text[from:to] of some text.
type span struct{ from, to int }

// merged sorts spans, and joins those that touch.
func merged(spans []span) []span {
	slices.SortFunc(spans, func(a, b span) int { return cmp.Compare(a.from, b.from) })
	var joined []span
	for _, s := range spans {
		if last := len(joined) - 1; last >= 0 && s.from <= joined[last].to {
			joined[last].to = max(joined[last].to, s.to)
		} else {
			joined = append(joined, s)
		}
	}
	return joined
}

// replace puts a mask in place of each of the merged spans.
func replace(text string, spans []span, mask func(hidden string) string) string {
	if len(spans) == 0 {
		return text
	}
	var out strings.Builder
	end := 0
	for _, s := range spans {
		out.WriteString(text[end:s.from])
		out.WriteString(mask(text[s.from:s.to]))
		end = s.to
	}
	out.WriteString(text[end:])
	return out.String()
}

// around returns the words of text that have the clue in them. InWord says which bytes words are made of.
func around(text, clue string, inWord func(byte) bool) (words []span) {
	for end := 0; ; {
		i := strings.Index(text[end:], clue)
		if i < 0 {
			return words
		}
		word := span{end + i, end + i + len(clue)}
		for word.from > end && inWord(text[word.from-1]) {
			word.from--
		}
		for word.to < len(text) && inWord(text[word.to]) {
			word.to++
		}
		words, end = append(words, word), word.to
	}
}

func unquoted(text string, s span) span {
	if s.to-s.from >= 2 && text[s.from] == text[s.to-1] && strings.ContainsRune(`"'`, rune(text[s.from])) {
		return span{s.from + 1, s.to - 1}
	}
	return s
}
