package baseline

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"gopkg.in/yaml.v3"

	"github.com/driftd/driftd/internal/phrase"
)

const header = "# Drift that driftd tolerates. `driftd accept` writes this file. " +
	"Delete an entry to see its finding again."

// longestValue is the most bytes of JSON that an entry shows. A longer value is pinned by its digest.
const longestValue = 400

// Bytes returns the file's text: sorted, and with each key on one line, so that it merges and reviews well.
func (b *Baseline) Bytes() []byte {
	notes := slices.DeleteFunc(slices.Clone(b.notes), func(line string) bool { return line == header })
	lines := append([]string{header}, notes...)
	lines = append(lines, fmt.Sprint("version: ", formatVersion), "accepted:")
	for _, e := range b.sorted() {
		lines = append(lines, "")
		lines = append(lines, e.notes...)
		indent := "- "
		add := func(name, value string) {
			if value != "" {
				lines, indent = append(lines, indent+name+": "+value), "  "
			}
		}
		side := func(name, sum string, value json.RawMessage) {
			if readsBack(value) {
				add(name, string(value))
			} else if e.salted == nil {
				add(name+"SHA256", scalar(sum))
			}
		}
		add("kind", scalar(e.id.Kind))
		add("group", scalar(e.id.Group))
		add("namespace", scalar(e.id.Namespace))
		add("name", scalar(e.id.Name))
		add("path", scalar(e.path))
		add("change", e.change)
		side("declared", e.declared, e.declaredJSON)
		side("live", e.live, e.liveJSON)
		if e.salted != nil {
			add("digest", e.salted.String())
		}
		add("liveVersion", scalar(e.version))
		add("manager", scalar(e.manager))
		add("written", e.written)
		add("acceptedBy", scalar(e.by))
		add("acceptedAt", phrase.Time(e.at))
		add("reason", scalar(e.reason))
		add("until", phrase.Time(e.until))
	}
	return []byte(strings.Join(lines, "\n") + "\n")
}

func isPrintable(text string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool { return !unicode.IsPrint(r) })
}

// readsBack reports whether a value is short, and means the same when it is read as YAML.
func readsBack(value json.RawMessage) bool {
	var document yaml.Node
	fitsOnALine := len(value) > 0 && len(value) <= longestValue && isPrintable(string(value))
	if !fitsOnALine || yaml.Unmarshal(value, &document) != nil {
		return false
	}
	read, err := toJSON(document.Content[0])
	return err == nil && digest(read) == digest(value)
}

var needsQuotes = regexp.MustCompile(
	`(?i)^[^a-z.]|^(null|true|false|y|n|yes|no|on|off|\.inf|\.nan|\.[0-9].*)$|: | #|[ :]$`)

// scalar spells text on one line, or returns "" for none.
func scalar(text string) string {
	if needsQuotes.MatchString(text) || !isPrintable(text) {
		return strconv.Quote(text) // YAML has all of Go's escapes
	}
	return text
}

// comments are the lines that people wrote in or above a part of the file. A rewrite puts them above it.
type comments []string

const anyDepth = -1

func commentsOf(n *yaml.Node, depth int) comments {
	var all comments
	for line := range strings.Lines(n.HeadComment + "\n" + n.LineComment + "\n" + n.FootComment) {
		line = strings.TrimSpace(line)
		if strings.HasPrefix(line, "#") {
			all = append(all, line)
		}
	}
	if depth != 0 {
		for _, child := range n.Content {
			all = append(all, commentsOf(child, depth-1)...)
		}
	}
	return all
}
