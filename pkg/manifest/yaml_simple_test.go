package manifest

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"gopkg.in/yaml.v3"
)

// usualYAML is what must not fall back to yaml.v3.
var usualYAML = []string{
	"a: b", "# c\n\na: b # c\n# d\nc:   d e  \n", "  a:\n    b: 1\n  c:\n", "a:\n- b\n-\n- c: 1\n  d: 2\n- - e\n  - f\ng: h\n",
	"a:\n  -   b: 1\n      c:\n      - 2\n  - # c\n    d\n", "a: http://x:80/#y\nb: -1\nc: --d=[e]\né: 日本\nf : g\n",
	"a: one\n  two - 'x'\n\n\n  three\nb:\n  four\n  five # c\n",
	`"a": 'b'` + "\n" + `c: "d\n\"e\"\\"` + "\nf: 'it''s'\ng: \"h\n  i\\\n  j\"\nk: ''\n",
	"a: []\nb: {}\nc: [d, 'e', {f: g, \"h\": [1, 2,]}]\ni: {\n  j: k, # c\n  l: m\n}\n", "{a: b}",
	"a: |\n  one\n   \ttwo\n\n  # three\n   \n\nb: |-\n  x\n # c\nc: |+\n  x\n\n \nd:\n- |\n y\n- >-\n  one\n  two\n\n  three\n",
}

var unusualYAML = []string{
	"", "# c\n", "a", "- a", "a: &x 1\nb: *x", "a: !!str 1", "<<: {a: b}", "? a\n: b", "a:\tb", "a:\n\tb: c", "a: b\n...\n", "--- {a: b}",
	"a: b: c", "a: b\n  c: d", "a: - b", "a:\n  b: 1\n c: 2", "a: b # c\n  d", "a: 'b' c", "a: 'b", "a: [b", "a: [b: c]", "a: {b}", "a: [b,,]",
	"a: |2\n   b", "a: |\n\n  b", "a: |\nb: c", "a: \"\\q\"", "a: \x01", "a: b\u2028c", "[a]: b", "'a\n b': c", strings.Repeat("k", 1025) + ": a",
	"a: [" + strings.Repeat(`"\n", `, 100) + "]",
	"a: " + strings.Repeat("[", maxDepth) + strings.Repeat("]", maxDepth), "a:\n" + strings.Repeat("- ", maxDepth) + "b",
}

func TestSimpleYAMLReadsOnlyTheUsual(t *testing.T) {
	for _, text := range usualYAML {
		if !readsAsYAMLv3(t, text) {
			t.Errorf("%q is left to yaml.v3", text)
		}
	}
	for _, text := range unusualYAML {
		if readsAsYAMLv3(t, text) {
			t.Errorf("%q is not left to yaml.v3", text)
		}
	}
}

func FuzzSimpleYAML(f *testing.F) {
	for _, texts := range [][]string{usualYAML, unusualYAML, documents} {
		for _, text := range texts {
			f.Add(text)
		}
	}
	f.Fuzz(func(t *testing.T, text string) { readsAsYAMLv3(t, text) })
}

// Random bytes are seldom YAML, so this inserts YAML's own tokens into documents, and cuts parts out.
func TestSimpleYAMLAgreesOnEditedDocuments(t *testing.T) {
	tokens := []string{
		"\n", "\n ", "\n  ", "\n    ", " ", "  ", "\t", "- ", "-", ": ", ":", "k: ", "k:\n", "v", " #", "#", "'", `"`, `\`,
		"[", "]", "{", "}", ",", "|\n", "|+\n", ">\n", "? ", "?", "---", "...", "%", "&", "*", "!", "<<", "é",
	}
	random := rand.New(rand.NewPCG(1, 2))
	const tries = 50_000
	read := 0
	for range tries {
		text := usualYAML[random.IntN(len(usualYAML))]
		for range 1 + random.IntN(4) {
			at := random.IntN(len(text) + 1)
			text = text[:at] + tokens[random.IntN(len(tokens))] + text[min(at+random.IntN(3), len(text)):]
		}
		if readsAsYAMLv3(t, text) {
			read++
		}
	}
	if read < tries/10 {
		t.Errorf("only %d of %d documents were compared", read, tries)
	}
}

// readsAsYAMLv3 reports whether simpleReader reads text, and fails if yaml.v3 then reads anything else.
func readsAsYAMLv3(t *testing.T, text string) bool {
	t.Helper()
	got := new(simpleReader).read(text)
	if got == nil {
		return false
	}
	want, err := readYAML(text)
	if err != nil || want == nil {
		t.Fatalf("%q is read, but yaml.v3 says: %v", text, err)
	}
	if got, want := describeNode(got), describeNode(want); got != want {
		t.Fatalf("%q\n got %s\nwant %s", text, got, want)
	}
	return true
}

func describeNode(n *yaml.Node) string {
	var children []string
	for _, c := range n.Content {
		children = append(children, describeNode(c))
	}
	return fmt.Sprintf("(line %d kind %d style %d merge %t %q %s)", n.Line, n.Kind, n.Style&^yaml.FlowStyle, n.Tag == "!!merge", n.Value, children)
}

func BenchmarkSimpleYAML(b *testing.B) {
	text := strings.Repeat("metadata:\n  name: web\n  labels:\n    app: web\nitems:\n- name: a\n  value: \"1\"\n  args: [b, c]\n", 10)
	b.Run("simple", func(b *testing.B) {
		var r simpleReader
		for b.Loop() {
			r.read(text)
		}
	})
	b.Run("yaml.v3", func(b *testing.B) {
		for b.Loop() {
			_, _ = readYAML(text)
		}
	})
}
