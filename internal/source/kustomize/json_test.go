package kustomize

import (
	"math/rand/v2"
	"strings"
	"testing"

	"sigs.k8s.io/kustomize/kyaml/yaml"
)

func TestLongTextComesOutAsKustomizeGivesIt(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 0))
	parts := []string{
		"a", "1", " ", "\n", "\n", "\n ", "\t", "\r", "'", `"`, `\`, "#", ": ", "- ", "---", "<", "{", "é", "😀",
		"\x00", "\x7f", "\xff", "\u0085", "\u00a0", "\u2028", "\u2029", "\ufeff",
	}
	some := func() (text string) {
		for range random.IntN(4) {
			text += parts[random.IntN(len(parts))]
		}
		return text
	}
	styles := []yaml.Style{0, yaml.DoubleQuotedStyle, yaml.SingleQuotedStyle, yaml.LiteralStyle, yaml.FoldedStyle}
	for range 500 {
		text := &yaml.Node{
			Kind: yaml.ScalarNode, Tag: []string{"", yaml.NodeTagString}[random.IntN(2)],
			Style: styles[random.IntN(len(styles))],
			Value: some() + strings.Repeat("a"+some()+"b c", longText/4) + some(),
		}
		object := yaml.MustParse("block: x\nlist:\n- x\nflow: [x]\n")
		fields := object.YNode().Content
		fields[1], fields[3].Content[0], fields[5].Content[0] = text, text, text
		got, gotErr := toJSON(object)
		want, wantErr := object.MarshalJSON()
		if string(got) != string(want) || (gotErr == nil) != (wantErr == nil) {
			t.Fatalf("%.20q…%q in style %d: errors %v and %v\n got %.80s\nwant %.80s",
				text.Value, text.Value[len(text.Value)-10:], text.Style, gotErr, wantErr, got, want)
		}
	}
}
