package compare_test

import (
	"encoding/base64"
	"fmt"
	"strings"
	"testing"

	"github.com/driftd/driftd/pkg/compare"
)

func encoded(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) }

func TestSecretValuesAreMasked(t *testing.T) {
	value := encoded("hush")
	for _, desired := range []string{
		"data: {changed: " + value + ", gone: " + value + "}",
		"stringData: {changed: hush, gone: hush}",
		"stringData: hush",
		"data: [hush]",
		"data: {changed: {nested: hush}}",
		"stringdata: {changed: hush}",
		"metadata: {annotations: {copy: hush}}",
		"metadata: hush",
	} {
		in := pair(secret+desired, fmt.Sprintf("metadata: {annotations: {copy: hush-live}}\ndata: {changed: %s, new: %s}", encoded("hush-live"), value))
		for _, schema := range []*compare.Schema{in.Schema, nil} {
			in.Schema = schema
			result := must(compare.New(compare.Options{Strict: true}).Compare(in))
			text := fmt.Sprint(result.Problems, result.Tolerated)
			for _, f := range result.Findings {
				text += fmt.Sprintf("%s %s %s %s", f.Path, f.Desired, f.Live, f.Hint)
			}
			if len(result.Findings) == 0 || strings.Contains(text, "hush") || strings.Contains(text, value[:5]) {
				t.Errorf("%s gives %s", desired, text)
			}
		}
	}
}

func TestSumsTellMaskedValuesApart(t *testing.T) {
	finding := func(live string) compare.Finding {
		return judge(t, compare.Options{}, pair(secret+"stringData: {a: x}", "data: {a: "+encoded(live)+"}"), "modified .data.a").Findings[0]
	}
	if one, two := finding("one"), finding("two"); one.LiveSum == two.LiveSum || one.DesiredSum != two.DesiredSum {
		t.Errorf("got %+v and %+v", one, two)
	}
}

func TestRedact(t *testing.T) {
	const declared = "a \"b\" <c>\nd"
	in := pair(secret+fmt.Sprintf("stringData: {a: %q, pin: 4711}", declared), "data: {a: "+encoded("live-value")+"}")
	for text, want := range map[string]string{
		"denied: " + declared + ".":                     "denied: (hidden).",
		fmt.Sprintf("value %q", declared):               `value "(hidden)"`,
		`value "a \"b\" \u003cc\u003e\nd"`:              `value "(hidden)"`,
		fmt.Sprintf("value %v", []byte(declared)):       "value (hidden)",
		encoded(declared) + " " + encoded("live-value"): "(hidden) (hidden)",
		"live-value, 4711, other":                       "(hidden), (hidden), other",
	} {
		if got := compare.Redact(text, in); got != want {
			t.Errorf("Redact(%q) = %q, want %q", text, got, want)
		}
	}
	if got := compare.Redact("blue", pair(configMap+"data: {color: blue}", "{}")); got != "blue" {
		t.Errorf("a ConfigMap's value became %q", got)
	}
}
