package yamledit

import (
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/rogpeppe/go-internal/txtar"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
)

// documents returns those that have a value.
func documents(t testing.TB, data []byte) (*File, []*Document) {
	t.Helper()
	f, err := Open(data)
	if err != nil {
		t.Fatal(err)
	}
	return f, slices.DeleteFunc(slices.Clone(f.Documents), func(d *Document) bool { return d.Value() == nil })
}

type editCase struct{ name, before, after string }

// editCases reads pairs of files. Given only the values of the second, Rewrite must turn the first into its very text.
func editCases(t testing.TB) []editCase {
	archive, err := txtar.ParseFile(filepath.Join("testdata", "edits.txtar"))
	if err != nil {
		t.Fatal(err)
	}
	var cases []editCase
	for pair := range slices.Chunk(archive.Files, 2) {
		cases = append(cases, editCase{pair[0].Name, string(pair[0].Data), string(pair[1].Data)})
	}
	return cases
}

func TestRewrite(t *testing.T) {
	encoded := func(e encoding.Encoding) func(string) string {
		return func(s string) string {
			s, _ = e.NewEncoder().String(strings.ReplaceAll(s, "\n", "\r\n"))
			return s
		}
	}
	forms := map[string]func(string) string{
		"as is":            func(s string) string { return s },
		"CRLF":             encoded(unicode.UTF8),
		"BOM":              encoded(unicode.UTF8BOM),
		"CR":               func(s string) string { return strings.ReplaceAll(s, "\n", "\r") },
		"no final newline": func(s string) string { return strings.TrimSuffix(s, "\n") },
		"mixed line ends":  func(s string) string { return "# one\r\n---\n" + s },
	}
	for _, c := range editCases(t) {
		for name, form := range forms {
			t.Run(c.name+"/"+name, func(t *testing.T) {
				f, before := documents(t, []byte(form(c.before)))
				_, after := documents(t, []byte(c.after))
				if len(before) == 0 || len(before) != len(after) {
					t.Fatalf("%d documents before and %d after", len(before), len(after))
				}
				for i, d := range before {
					if err := d.Rewrite(after[i].Value()); err != nil {
						t.Fatal(err)
					}
				}
				if d := cmp.Diff(form(c.after), string(f.Bytes())); d != "" {
					t.Errorf("text (-want +got):\n%s", d)
				}
			})
		}
	}
}

func TestAFinalBlockScalarKeepsItsNewline(t *testing.T) {
	for before, after := range map[string]string{
		"a: 1":             "a: 1\nb: |\n  x\n  z\n",
		"a: |\n  x\nb: 1":  "a: |\n  x\n",
		"a: 1\nb: |\n  x":  "a: 2\nb: |\n  x",
		"a: 1\r\nb: 1":     "a: 1\r\nb: |\r\n  x\r\n  z\r\n",
		"a: |-\n  x\nb: 1": "a: |-\n  x",
	} {
		f, _ := Open([]byte(before))
		if err := f.Documents[0].Rewrite(decode(after)); err != nil || string(f.Bytes()) != after {
			t.Errorf("%q: got %q, %v", before, f.Bytes(), err)
		}
	}
}

func TestSharedValuesAreRefused(t *testing.T) {
	const text = "a: &x {k: 1}\nb: *x\nc:\n  <<: *x\n  own: 1\nd: {e: &y 1}\nf: *y\nfree: 1\n"
	for name, change := range map[string]Op{
		"in the anchor":        {Replace, []string{"a", "k"}, int64(2)},
		"added to the anchor":  {Add, []string{"a", "new"}, int64(2)},
		"through the alias":    {Replace, []string{"b", "k"}, int64(2)},
		"added through it":     {Add, []string{"b", "new"}, int64(2)},
		"through a merge":      {Replace, []string{"c", "k"}, int64(2)},
		"removed from a merge": {Kind: Remove, Path: []string{"c", "k"}},
		"a parent of one":      {Kind: Remove, Path: []string{"d"}},
		"the alias itself":     {Replace, []string{"f"}, int64(2)},
	} {
		f, docs := documents(t, []byte(text))
		want := applied(docs[0].Value(), change, Op{Add, []string{"apiVersion"}, "v1"})
		if err := docs[0].Rewrite(want); !errors.Is(err, ErrShared) || string(f.Bytes()) != text {
			t.Errorf("%s: got %v and\n%s", name, err, f.Bytes())
		}
	}
}

var awkward = []any{
	"", " ", "plain", "on", "No", "~", "null", "1e3", "0x1F", "0o7", "012", "1_000", "1:20", "1.", ".5", "2026-01-05", "<<", "=", "-", "- a", "--flag=x",
	"a: b", "a #b", "a#b", "it's", `"`, `\`, "*x", "&x", "!x", "%x", "@x", "{a}", "[a]", "a,b", "a?", ":a", "---", "...", "é☃😀", "\x1b[31m", "\u0085", "\u2028", "\ufeff",
	"a\nb", "a\nb\n", "a\n\n", "\na", " a\nb", "a\n  b \n\tc\n", "a\r\nb", "# a\n---\nb\n", "\n", "a\n ",
	nil, true, int64(0), int64(-7), int64(1) << 62, 0.5, 1e30, map[string]any{}, []any{},
}

func randomValue(r *rand.Rand, depth int) any {
	switch kind := r.IntN(5); {
	case depth > 0 && kind == 0:
		return []any{randomValue(r, depth-1), randomValue(r, depth-1)}
	case depth > 0 && kind == 1:
		return map[string]any{"name": randomValue(r, depth-1), fmt.Sprint(awkward[r.IntN(len(awkward))]): randomValue(r, depth-1)}
	}
	return awkward[r.IntN(len(awkward))]
}

// randomOp changes, adds or removes one value somewhere under v, which has entries.
func randomOp(r *rand.Rand, v any) Op {
	var step, fresh string
	var child any
	if list, ok := v.([]any); ok {
		i := r.IntN(len(list))
		step, fresh, child = fmt.Sprint(i), fmt.Sprint(r.IntN(len(list)+1)), list[i]
	} else {
		keys := orderedKeys(v.(map[string]any))
		step, fresh = keys[r.IntN(len(keys))], fmt.Sprint("new", r.Int())
		child = v.(map[string]any)[step]
	}
	if hasEntries(child) && r.IntN(4) > 0 {
		op := randomOp(r, child)
		op.Path = append([]string{step}, op.Path...)
		return op
	}
	return []Op{{Add, []string{fresh}, randomValue(r, 2)}, {Replace, []string{step}, randomValue(r, 2)}, {Kind: Remove, Path: []string{step}}}[r.IntN(3)]
}

// Rewrite checks its own result, so what is left to test is that it never gives up.
func TestAnyValueCanBeWrittenAnywhere(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for _, c := range editCases(t) {
		for range 30 {
			f, docs := documents(t, []byte(c.before))
			for d, i := docs[r.IntN(len(docs))], 0; i < 4; i++ {
				op, before := randomOp(r, d.Value()), f.Bytes()
				want := applied(d.Value(), op)
				if len(want) == 0 {
					break
				}
				if err := d.Rewrite(want); err != nil && !errors.Is(err, ErrShared) {
					t.Fatalf("%s: %#v: %v\n%s", c.name, op, err, before)
				}
			}
		}
	}
}

func TestMarshal(t *testing.T) {
	got, err := Marshal(decode(`{"spec": {"b": [{"value": "on", "name": "A"}], "a": "x\ny\n"}, "metadata": {"name": "web"}, "kind": "K", "apiVersion": "v1"}`))
	want := "apiVersion: v1\nkind: K\nmetadata:\n  name: web\nspec:\n  a: |\n    x\n    y\n  b:\n  - name: A\n    value: \"on\"\n"
	if err != nil || string(got) != want {
		t.Errorf("got %v and\n%s", err, got)
	}
	for _, v := range awkward {
		if _, err := Marshal(map[string]any{fmt.Sprint(v): v, "list": []any{v}}); err != nil {
			t.Errorf("%q: %v", v, err)
		}
	}
}

func FuzzRewrite(f *testing.F) {
	for i, c := range editCases(f) {
		f.Add([]byte(c.before), uint64(i))
	}
	f.Fuzz(func(t *testing.T, data []byte, seed uint64) {
		file, err := Open(data)
		if err != nil {
			return
		}
		for _, d := range file.Documents {
			if len(d.Value()) == 0 {
				continue
			}
			before := d.raw
			want := applied(d.Value(), randomOp(rand.New(rand.NewPCG(seed, 0)), d.Value()))
			if err := d.Rewrite(want); err != nil && d.raw != before {
				t.Errorf("a refused edit changed the text to %q", d.raw)
			} else if err == nil && !Equal((&Document{raw: d.raw}).Value(), want) {
				t.Errorf("%q does not hold %v", d.raw, want)
			}
		}
	})
}

func TestManyEditsCostNoMoreThanTheText(t *testing.T) {
	value := func(n int, version string) map[string]any {
		keys, items := map[string]any{}, []any{}
		for i := range n {
			keys[fmt.Sprint("same", i)], keys[fmt.Sprint(version, i)] = version, "x"
			items = append(items, map[string]any{"name": fmt.Sprint("same", i), "value": version, version: "x"})
		}
		return map[string]any{"keys": keys, "items": items}
	}
	for name, spell := range map[string]func(any) ([]byte, error){
		"YAML": Marshal, "JSON": json.Marshal, "indented JSON": func(v any) ([]byte, error) { return json.MarshalIndent(v, "", "  ") },
	} {
		allocations := func(n int) float64 {
			text, _ := spell(value(n, "a"))
			return testing.AllocsPerRun(1, func() {
				_, docs := documents(t, text)
				if err := docs[0].Rewrite(value(n, "b")); err != nil {
					t.Fatal(err)
				}
			})
		}
		if ratio := allocations(200) / allocations(20); ratio > 15 {
			t.Errorf("%s: ten times the edits take %.0f times the allocations", name, ratio)
		}
	}
}

func TestOnlyUTF8IsEdited(t *testing.T) {
	if _, err := Open([]byte("\xff\xfea\x00:\x00")); err == nil || !strings.Contains(err.Error(), "not in UTF-8") {
		t.Errorf("got %v for UTF-16", err)
	}
}
