package adopt

import (
	"bytes"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"
)

// WritePatch prints the plan for `git apply`, with each file under the path that name gives it.
// It returns the files that it left out, because a credential is in or beside their changed lines.
func (p *Plan) WritePatch(w io.Writer, name func(path string) string) (withheld []string, err error) {
	for _, path := range slices.Sorted(maps.Keys(p.created)) {
		old, content := p.disk[path], p.created[path]
		if bytes.Equal(old, content) {
			continue
		}
		from, to := quotePath("a/"+name(path)), quotePath("b/"+name(path))
		header := "diff --git " + from + " " + to + "\n"
		if old == nil {
			header, from = header+"new file mode 100644\n", "/dev/null"
		}
		hunks, err := p.safeDiff(from, to, old, content)
		if err != nil {
			return withheld, err
		}
		if hunks == "" {
			withheld = append(withheld, path)
		} else if _, err := io.WriteString(w, header+hunks); err != nil {
			return withheld, err
		}
	}
	return withheld, nil
}

// safeDiff returns a unified diff with as much context as shows no credential, or "". Git needs at least one line.
func (p *Plan) safeDiff(from, to string, old, content []byte) (string, error) {
	edits := udiff.Lines(string(old), string(content))
	for context := udiff.DefaultContextLines; context > 0; context-- {
		text, err := udiff.ToUnified(from, to, string(old), edits, context)
		if err != nil {
			return "", fmt.Errorf("make the patch for %s: %w", to, err)
		}
		if _, hunks, _ := strings.Cut(text, "\n@@"); !showsCredential(p.options.Secrets, hunks, old) {
			return text, nil
		}
	}
	return "", nil
}

// quotePath quotes a path as git does, with an octal escape for each unusual byte.
func quotePath(path string) string {
	var escaped []byte
	for _, c := range []byte(path) {
		if c < ' ' || c > '~' || c == '"' || c == '\\' {
			escaped = fmt.Appendf(escaped, `\%03o`, c)
		} else {
			escaped = append(escaped, c)
		}
	}
	if bytes.ContainsAny(escaped, ` \`) {
		return `"` + string(escaped) + `"`
	}
	return path
}
