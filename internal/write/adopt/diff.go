package adopt

import (
	"bytes"
	"fmt"
	"io"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/driftd/driftd/internal/fields"
	"github.com/driftd/driftd/internal/output/diff"
	"github.com/driftd/driftd/internal/write/yamledit"
)

const contextLines = 3

// mentionsSecret matches the text of a file that may hold a Secret's values.
var mentionsSecret = regexp.MustCompile(`kind["']?\s*:\s*["']?Secret|secretGenerator`)

// WritePatch prints the plan for `git apply`, with each file under the path that name gives it.
// It returns the files that it left out, because their changed lines hold a Secret's value.
func (p *Plan) WritePatch(w io.Writer, name func(path string) string) (withheld []string, err error) {
	for _, path := range slices.Sorted(maps.Keys(p.created)) {
		old, content := p.disk[path], p.created[path]
		if bytes.Equal(old, content) {
			continue
		}
		lines := diff.Lines(slices.Collect(strings.Lines(string(old))), slices.Collect(strings.Lines(string(content))))
		body := hunks(lines, contextLines, contextLines)
		if mentionsSecret.MatchString(narrow(string(old))) {
			body = hunks(lines, 0, 1) // the least that git takes
			if showsSecret(narrow(body), old) {
				withheld = append(withheld, path)
				continue
			}
		}
		a, b := quotePath("a/"+name(path)), quotePath("b/"+name(path))
		header := "diff --git " + a + " " + b + "\n"
		if old == nil {
			header, a = header+"new file mode 100644\n", "/dev/null"
		}
		if _, err := fmt.Fprintf(w, "%s--- %s\n+++ %s\n%s", header, a, b, body); err != nil {
			return withheld, err
		}
	}
	return withheld, nil
}

// narrow makes the ASCII in UTF-16 and UTF-32 searchable.
func narrow(text string) string { return strings.ReplaceAll(text, "\x00", "") }

// showsSecret reports whether a patch has one of the Secret values in a file.
func showsSecret(patch string, file []byte) bool {
	f, err := yamledit.Open(file)
	return err != nil || slices.ContainsFunc(f.Documents, func(d *yamledit.Document) bool { return showsSecretIn(patch, d.Value()) })
}

// showsSecretIn looks for Secrets at any depth, for a secretGenerator's literals, and for inline patches of a Secret.
func showsSecretIn(patch string, v any) bool {
	shows := func(text string) bool { return text != "" && strings.Contains(patch, strings.TrimSpace(text)) }
	showsLiteral := func(literal string) bool {
		key, value, _ := strings.Cut(literal, "=")
		return shows(key+"=") && strings.Contains(patch, plainPart(value))
	}
	content := fields.AsMap(v)
	if content["kind"] == "Secret" {
		for _, field := range []string{"data", "stringData"} {
			for key, value := range fields.AsMap(content[field]) {
				if shows(key) && strings.Contains(patch, plainPart(fmt.Sprint(value))) {
					return true
				}
			}
		}
	}
	for _, generator := range asList(content["secretGenerator"]) {
		if slices.ContainsFunc(asList(fields.AsMap(generator)["literals"]), func(literal any) bool { return showsLiteral(asText(literal)) }) {
			return true
		}
	}
	// Of an inline patch, only the last line can be beside an edit.
	if inline := strings.TrimSpace(asText(content["patch"])); fields.AsMap(content["target"])["kind"] == "Secret" || mentionsSecret.MatchString(inline) {
		return shows(inline[strings.LastIndexByte(inline, '\n')+1:])
	}
	return slices.ContainsFunc(slices.AppendSeq(slices.Clone(asList(v)), maps.Values(content)), func(child any) bool { return showsSecretIn(patch, child) })
}

var plainRun = regexp.MustCompile(`[A-Za-z0-9]+`)

// plainPart returns the longest part of a value's first line that no quoting spells differently.
func plainPart(value string) (longest string) {
	first, _, _ := strings.Cut(strings.TrimSpace(value), "\n")
	for _, run := range plainRun.FindAllString(first, -1) {
		if len(run) > len(longest) {
			longest = run
		}
	}
	return longest
}

func quotePath(path string) string {
	if !strings.ContainsFunc(path, func(r rune) bool { return r <= ' ' || r > '~' || r == '"' || r == '\\' }) {
		return path
	}
	quoted := `"`
	for _, c := range []byte(path) {
		if c < ' ' || c > '~' || c == '"' || c == '\\' {
			quoted += `\` + strconv.FormatUint(0o1000|uint64(c), 8)[1:]
		} else {
			quoted += string(rune(c))
		}
	}
	return quoted + `"`
}

// hunks spells a diff of lines that have their line ends, with so many lines of context before and after each change.
func hunks(lines []diff.Line, before, after int) string {
	shown := make([]bool, len(lines))
	for i, line := range lines {
		for j := max(i-before, 0); line.Op != diff.Same && j < min(i+after+1, len(lines)); j++ {
			shown[j] = true
		}
	}
	var out strings.Builder
	for i, oldLine, newLine := 0, 0, 0; i < len(lines); {
		if !shown[i] {
			i, oldLine, newLine = i+1, oldLine+1, newLine+1
			continue
		}
		var body strings.Builder
		oldStart, newStart := oldLine, newLine
		for ; i < len(lines) && shown[i]; i++ {
			sign := " "
			switch lines[i].Op {
			case diff.Declared:
				sign, oldLine = "-", oldLine+1
			case diff.Live:
				sign, newLine = "+", newLine+1
			default:
				oldLine, newLine = oldLine+1, newLine+1
			}
			if body.WriteString(sign + lines[i].Text); !strings.HasSuffix(lines[i].Text, "\n") {
				body.WriteString("\n\\ No newline at end of file\n")
			}
		}
		fmt.Fprintf(&out, "@@ -%s +%s @@\n%s", span(oldStart, oldLine), span(newStart, newLine), body.String())
	}
	return out.String()
}

// span spells a range of lines. An empty one is named after the line before it.
func span(start, end int) string { return fmt.Sprintf("%d,%d", min(start+1, end), end-start) }
