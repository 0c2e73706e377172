package manifest

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
)

func TestHoweverItWasSaved(t *testing.T) {
	clean := header + "data:\n  text: |\n    café 😀\n    two\n---\n" + `{"apiVersion": "v1", "kind": "ConfigMap",` + "\n" + `"metadata": {"name": "b"}}` + "\n"
	crlf := strings.ReplaceAll(clean, "\n", "\r\n")
	encode := func(e encoding.Encoding) string {
		text, err := e.NewEncoder().String(crlf)
		must(t, err)
		return text
	}
	want := expect(t, loadText(t, clean), "a b")
	for name, text := range map[string]string{
		"CRLF":          crlf,
		"CR":            strings.ReplaceAll(clean, "\n", "\r"),
		"marked":        byteOrderMark + crlf,
		"joined by cat": byteOrderMark + strings.Replace(clean, "---\n", byteOrderMark+"---\n"+byteOrderMark, 1),
		"UTF-16LE":      encode(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM)),
		"UTF-16BE":      encode(unicode.UTF16(unicode.BigEndian, unicode.UseBOM)),
	} {
		t.Run(name, func(t *testing.T) {
			for i, o := range expect(t, loadText(t, text), "a b").Objects {
				if !o.equal(want.Objects[i]) {
					t.Errorf("got %s at %s, want %s at %s", o.JSON(), o.Source, want.Objects[i].JSON(), want.Objects[i].Source)
				}
			}
		})
	}
}

func TestRefusals(t *testing.T) {
	laughs, merges := "a0: &a0 [x, x]\n", "a0: &a0 {x: 1}\n"
	for i := range 40 {
		laughs += fmt.Sprintf("a%d: &a%[1]d [*a%d, *a%[2]d]\n", i+1, i)
		merges += fmt.Sprintf("a%d: &a%[1]d {<<: [*a%d, *a%[2]d]}\n", i+1, i)
	}
	nested := func(depth int) string { return strings.Repeat("[", depth) + strings.Repeat("]", depth) }
	for name, c := range map[string]struct{ text, want string }{
		"Latin-1":             {header + "a: caf\xe9\n", "stdin:4: not valid UTF-8"},
		"UTF-16 with no mark": {"a\x00:\x00", "stdin:1: invalid YAML: control characters"},
		"two encodings":       {header + "a\x00:\x00", "stdin:4: invalid YAML: control characters"},
		"colour codes":        {header + "a: \x1b[1mb\nc: d\n", "stdin:4: invalid YAML: control characters"},
		"a JSON comment":      {`{"apiVersion": "v1", "kind": "A", "metadata": {"name": "a"}, "z": 1 // why` + "\n}", "stdin:1: invalid JSON: it allows no comments"},
		"a run-on name":       {"apiVersion: v1\nkind: Secret\nmetadata:\n  name: a\n    password hush", "stdin:1: the object's metadata.name has a space"},
		"a run-on kind":       {"apiVersion: v1\nkind: Secret\n  password hush\nmetadata: {name: a}", "stdin:1: the object's kind has a space"},
		"a chart's file":      {"apiVersion: v1\nkind: ConfigMap\nmetadata: {name: '{{ .Release.Name }}'}\ndata: {}", "this looks like a template"},
		"a huge number":       {`{"apiVersion": "v1", "kind": "A", "metadata": {"name": "a"}, "z": 1e999}`, "stdin:1: a value does not fit"},
		"aliases":             {header + laughs, "aliases expand to more than 32 MiB"},
		"merges":              {header + merges, "aliases expand to more than 32 MiB"},
		"a cycle":             {header + "a: &a [*a]", "stdin:4: nested more than 500"},
		"a merge cycle":       {header + "a: &a {<<: *a}", "stdin:4: nested more than 500"},
		"deep YAML":           {header + "a: " + nested(maxDepth+1), "stdin:4: nested more than 500"},
		"very deep YAML":      {header + "a: " + nested(20000), "stdin:4: nested more than 500"},
		"very deep JSON":      {`{"a": ` + nested(20000) + "}", "stdin:1: nested more than 500"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			if s := loadText(t, c.text); len(s.Objects) > 0 || len(s.Errors) != 1 || !strings.Contains(s.Errors[0].Error(), c.want) {
				t.Errorf("want %q, got:\n%s", c.want, render(s))
			}
		})
	}
}

func TestLocate(t *testing.T) {
	s := expect(t, loadText(t, `# one
kind: Pod
spec:
  containers:
  - &first
    name: a
    args: [x,
      z]
  - <<: *first
    name: b
metadata:
  name: yaml
apiVersion: v1
---
{"metadata": {"name": "json"},
 "kind": "Pod", "apiVersion": "v1", "spec": [
   1,
   {"b": 1,
    "a": 2}]}
`), "yaml json")
	for _, c := range []struct {
		object int
		path   string
		line   int
	}{
		{0, "", 2}, {0, "metadata name", 12}, {0, "spec containers", 4}, {0, "spec containers 0 args 1", 8},
		{0, "spec containers 1 name", 10}, {0, "spec containers 1 args", 7}, {0, "spec containers 2", 4}, {0, "status phase", 2},
		{1, "kind", 16}, {1, "spec 1 a", 19}, {1, "spec -1", 16},
	} {
		if got := s.Objects[c.object].Locate(strings.Fields(c.path)); got != (Source{"stdin", c.line}) {
			t.Errorf("%q is at %s, want line %d", c.path, got, c.line)
		}
	}
}

// FuzzParse holds that any input is accounted for, and that each object is sound JSON that reads back the same.
func FuzzParse(f *testing.F) {
	cases, err := filepath.Glob("../../internal/source/files/testdata/cases/*.txtar")
	must(f, err)
	for _, file := range cases {
		archive, err := txtar.ParseFile(file)
		must(f, err)
		for _, file := range archive.Files[:len(archive.Files)-1] {
			f.Add(file.Data)
		}
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		c := Parse("a.yaml", data)
		if len(c.Objects)+len(c.Errors)+len(c.Skipped) == 0 {
			t.Fatal("the file vanished without a word")
		}
		for _, o := range c.Objects {
			if !json.Valid(o.JSON()) || o.Name == "" || o.Locate([]string{"metadata", "name"}).Line < 1 {
				t.Fatalf("a bad object at %s: %s", o.Source, o.JSON())
			}
			again := Parse("a.json", o.JSON())
			if len(again.Objects) != 1 || again.Objects[0].identity() != o.identity() {
				t.Fatalf("%s does not read back: %v", o.JSON(), again.Errors)
			}
		}
	})
}

func TestAFileWithNoManifestIsMarkedEmpty(t *testing.T) {
	for text, want := range map[string]bool{
		"": true, "# nothing\n---\n": true, "404: Not Found": true,
		"{apiVersion: v1, kind: Pod, metadata: {generateName: a}}": false,
	} {
		if s := expect(t, loadText(t, text), ""); len(s.Skipped) != 1 || s.Skipped[0].Empty != want {
			t.Errorf("%q: got %+v, want Empty to be %v", text, s.Skipped, want)
		}
	}
}
