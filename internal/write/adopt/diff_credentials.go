package adopt

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/driftd/driftd/internal/fields"
	"github.com/driftd/driftd/internal/secret"
	"github.com/driftd/driftd/internal/write/yamledit"
	"github.com/driftd/driftd/pkg/object"
)

// showsCredential reports whether some lines of a file's patch hold a credential. A line alone may not
// tell, so it also looks for each value that is hidden once the file is read as YAML.
func showsCredential(known *secret.Known, lines string, file []byte) bool {
	if known.Text(lines) != lines {
		return true
	}
	f, err := yamledit.Open(file)
	if err != nil {
		return true
	}
	words := sets.New(alphanumeric.FindAllString(lines, -1)...)
	for _, d := range f.Documents {
		for _, value := range hiddenValues(known, d.Value()) {
			for line := range strings.Lines(value) {
				if word := longestWord(line); words.Has(word) || len(word) > 3 && strings.Contains(lines, word) {
					return true
				}
			}
		}
	}
	return false
}

// hiddenValues returns the texts in a document that no output may show.
func hiddenValues(known *secret.Known, document map[string]any) (values []string) {
	text, _ := json.Marshal(document) // it was decoded from JSON
	if shown, masked := known.Mask(object.ID{}, nil, text); masked {
		content, _ := object.Decode(shown) // what is hidden whole differs everywhere
		values = lost(linesIn(document), linesIn(content))
	}
	// A kustomization holds Secrets in shapes of its own.
	for _, generator := range fields.AsList(document["secretGenerator"]) {
		for _, literal := range fields.AsList(fields.AsMap(generator)["literals"]) {
			_, value, _ := strings.Cut(fields.AsString(literal), "=")
			values = append(values, value)
		}
	}
	for _, entry := range fields.AsList(document["patches"]) {
		patch := fields.AsString(fields.AsMap(entry)["patch"])
		if fields.AsMap(fields.AsMap(entry)["target"])["kind"] == "Secret" || secretKind.MatchString(patch) {
			// Of an inline patch, only the last lines can be beside an edit.
			lines := slices.Collect(strings.Lines(strings.TrimSpace(patch)))
			values = append(values, lines[max(len(lines)-udiff.DefaultContextLines, 0):]...)
		}
	}
	return values
}

// linesIn returns the lines of each scalar in a document.
func linesIn(document map[string]any) (lines []string) {
	for _, leaf := range fields.Leaves(document) {
		lines = slices.AppendSeq(lines, strings.Lines(scalarText(leaf)))
	}
	return lines
}

var (
	secretKind   = regexp.MustCompile(`kind["']?\s*:\s*["']?Secret`)
	alphanumeric = regexp.MustCompile(`[A-Za-z0-9]+`)
)

// longestWord returns the longest run of letters and digits, which is the same however a value is quoted.
func longestWord(value string) string {
	words := append(alphanumeric.FindAllString(value, -1), "")
	return slices.MaxFunc(words, func(a, b string) int { return len(a) - len(b) })
}
