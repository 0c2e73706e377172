package phrase

import (
	"regexp"
	"slices"
	"strings"
)

var shellWord = regexp.MustCompile(`^[\w@%+:,./-][\w@%+=:,./-]*$`)

// Command returns a line that a shell splits into these words.
func Command(words []string) string {
	quoted := slices.Clone(words)
	for i, word := range words {
		if !shellWord.MatchString(word) {
			quoted[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		}
	}
	return strings.Join(quoted, " ")
}
