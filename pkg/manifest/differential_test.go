package manifest

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"sigs.k8s.io/yaml"
)

const header = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\n"

var scalars = strings.Fields(`y Y yes Yes YES yEs n no NO on On ON off OFF true True TRUE tRue false ~ null Null NULL nUll
	0 -0 +1 007 08 0644 0o644 0O17 0x1F -0x1f 0b101 -0b11 0b-1 1_000 _1 1__ 0x_f 1:30 190:20:30 + -- +-1
	9007199254740993 9223372036854775807 -9223372036854775808 9223372036854775808 18446744073709551615 18446744073709551616
	1.0 1. .5 -.5 +.5 1.10 1e3 1E3 1e+3 1e-7 1e21 1.5e300 1e999 12e03 1_0.5 .5_0 . .e1 -0.0 0x1p4 1.2.3 .inf -.inf .NaN inf NaN +inf
	2001-12-14 2001-12-14T21:59:43Z 2001-1-2t3:4:5.10-05:00 100m 1Gi = << a<b>&c é 日本 😀
	"yes" '0644' "a\tb" "\u00e9" "\x41" "\e" "\0" "\N" "\L" "\U0001F600" 'it''s' "" ''`)

var documents = []string{
	"a: !!str 1\nb: !!int '2'\nc: !!float 3\nd: !!bool 'yes'\ne: !!null ''\nf: !!binary aGk=\ng: !custom 4\nh: !!binary /w==",
	"a: !!timestamp 2001-12-14", "a: !!int x", "a: !!binary '*'", "a: !!set {x, z}", "a: !!map {b: c}", "a: !<tag:yaml.org,2002:int> '1'",
	"a: 1\nb: 2\na: 3", "a: {x: 1}\na: {z: 2}", "? [a]\n: b", "? a\n: b", "a:\nb:\n- \n- c",
	"a: &x {p: 1, q: 2}\nb: *x\nc: [*x, *x]", "a: &x k\n*x : v", "a: &x 1\nb: &x 2\nc: *x", "a: &x [*x]",
	"a: &x {p: 1, q: 2}\nb: {<<: *x, p: 3}", "a: &x {p: 1, q: 2}\nb: {p: 3, <<: *x}",
	"a: &x {p: 1}\nb: &z {p: 2, q: 2}\nc: {<<: [*x, *z]}", "a: &x {p: 1}\nb: &z {<<: *x, q: 2}\nc: {<<: *z, <<: {r: 3}}",
	"a: {<<: 1}", "a: {<<: [1]}", "a: {'<<': {p: 1}}", "a: &x [{p: 1}]\nb: {<<: *x}",
	"a: |\n  one\n  two", "a: |+\n  one\n\n", "a: >-\n  one\n  two\n\n  three", "a: |2\n    one", "a: |\n  123", "a: one\n  two # c",
}

func FuzzReadsAsKubectl(f *testing.F) {
	for _, s := range scalars {
		f.Add("a: " + s)
		f.Add(s + ": a")
	}
	for _, d := range documents {
		f.Add(d)
	}
	f.Fuzz(func(t *testing.T, body string) {
		if deliberate.MatchString(body) || strings.ContainsAny(body, invisible) {
			t.Skip()
		}
		agree(t, header+body+"\n")
	})
}

// deliberate matches what is read otherwise on purpose: more documents, other
// line ends, and the fields that classify an object. The last is the tag "!",
// which is recovered only where it directly precedes a value.
var deliberate = regexp.MustCompile(`(?m)^(---|\.\.\.|%)|[\r\x{85}\x{2028}\x{2029}]|apiVersion|kind|metadata|items|sops|!(<!>)?(\s|[,\]}]|$)`)

func agree(t *testing.T, text string) {
	t.Helper()
	got := Parse("a.yaml", []byte(text))
	want, err := yaml.YAMLToJSON([]byte(text))
	if err != nil {
		return // reading more than kubectl does is no harm
	}
	if len(got.Objects) != 1 {
		t.Fatalf("%q: kubectl reads %s, but: %v", text, want, got.Errors)
	}
	if d := cmp.Diff(decodeExactly(t, want), decodeExactly(t, got.Objects[0].JSON())); d != "" {
		// Of keys that differ in YAML and not in JSON, such as 1 and "1", kubectl keeps one at random.
		for range 200 {
			if again, _ := yaml.YAMLToJSON([]byte(text)); !bytes.Equal(again, want) {
				return
			}
		}
		t.Fatalf("%q (-kubectl +driftd):\n%s", text, d)
	}
}

func decodeExactly(t *testing.T, data []byte) (value any) {
	t.Helper()
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	must(t, decoder.Decode(&value))
	return value
}

func TestRandomDocumentsReadAsKubectl(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var value func(indent string, depth int) string
	value = func(indent string, depth int) string {
		shape := random.IntN(3)
		if depth == 0 || shape == 0 {
			return " " + scalars[random.IntN(len(scalars))] + "\n"
		}
		text := "\n"
		for range 1 + random.IntN(4) {
			entry := "-"
			if shape == 1 {
				entry = fmt.Sprintf("k%d:", random.IntN(6))
			}
			text += indent + entry + value(indent+"  ", depth-1)
		}
		return text
	}
	for range 1000 {
		agree(t, header+"spec:"+value("  ", 3))
	}
}

func TestRefusesWhatKubectlRefuses(t *testing.T) {
	for _, body := range []string{"a: .nan", "a: !!int x", "a: !!binary '*'", "? [a]\n: b", "~: a", "a: {<<: 1}", "a: &x [{p: 1}]\nb: {<<: *x}"} {
		if _, err := yaml.YAMLToJSON([]byte(header + body)); err == nil {
			t.Errorf("kubectl reads %q", body)
		}
		expect(t, loadText(t, header+body), "!"+ReasonSyntax)
	}
}

func TestExactJSON(t *testing.T) {
	const start = `{"kind": "ConfigMap", "apiVersion": "v1", "metadata": {"name": "a"}, "z": `
	for text, want := range map[string]string{
		start + `["a\/b", "\ud83d\ude00", "\ud83d", "yes", "<<"]}`:                  "[\"a/b\",\"😀\",\"\ufffd\",\"yes\",\"<<\"]",
		start + `[1.0, 1e3, 0.10, 9007199254740993, true, null]}`:                   `[1,1000,0.1,9007199254740993,true,null]`,
		start + `{"b": 1, "<<": {"a": 1}, "b": 2}}`:                                 `{"<<":{"a":1},"b":2}`,
		header + "z: [yes, 0644, 2001-12-14, 1.0, {1: a, on: b}]":                   `[true,420,"2001-12-14",1,{"1":"a","true":"b"}]`,
		header + "z: [! 12, é, ! yes, 13]":                                          `["12","é","yes",13]`,
		header + "z: |\n  no newline at the end":                                    `"no newline at the end\n"`,
		"apiVersion: v1\nkind: ConfigMapList\nitems: [{metadata: {name: a}, z: 1}]": `1`,
	} {
		got := string(expect(t, loadText(t, text), "a").Objects[0].JSON())
		if want = `{"apiVersion":"v1","kind":"ConfigMap","metadata":{"name":"a"},"z":` + want + "}"; got != want {
			t.Errorf("%s\n got %s\nwant %s", text, got, want)
		}
	}
}
