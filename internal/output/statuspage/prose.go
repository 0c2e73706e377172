package statuspage

import (
	"regexp"
	"strings"
	"time"
)

var (
	// longWord may not fit a narrow column. It is mostly an address, such as a URL, an image or a service account.
	longWord  = regexp.MustCompile(`\S{16,}`)
	separator = regexp.MustCompile(`[/@:._,=&]+`)
	// deadline is how pauses and the baseline say when they end.
	deadline = regexp.MustCompile(`\buntil (\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ)`)
)

// segments splits text after the punctuation in its long words. A browser would break such a word at any letter.
func segments(s string) (all []string) {
	start := 0
	for _, w := range longWord.FindAllStringIndex(s, -1) {
		for _, mark := range separator.FindAllStringIndex(s[w[0]:w[1]-1], -1) {
			end := w[0] + mark[1]
			all, start = append(all, s[start:end]), end
		}
	}
	return append(all, s[start:])
}

// segment is a stretch of a message, and the time that follows it, if any.
type segment struct {
	Text string
	Time time.Time
}

// phrases makes a message readable. It keeps the line breaks, and sets apart the deadlines, to show as other times do.
func phrases(message string) (all []segment) {
	lines := strings.Split(strings.TrimSpace(message), "\n")
	for i, line := range lines {
		lines[i] = readable(line)
	}
	message = strings.Join(lines, "\n")
	start := 0
	for _, match := range deadline.FindAllStringSubmatchIndex(message, -1) {
		if t, err := time.Parse(time.RFC3339, message[match[2]:match[3]]); err == nil {
			all, start = append(all, segment{message[start:match[2]], t}), match[3]
		}
	}
	return append(all, segment{Text: message[start:]})
}
