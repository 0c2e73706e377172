package kustomize

import (
	"crypto/rand"
	"encoding/json"
	"strconv"
	"strings"
	"unicode/utf8"

	"sigs.k8s.io/kustomize/kyaml/yaml"
)

// longText is the least length of a string that toJSON keeps from the YAML library.
const longText = 1 << 10

// toJSON returns what MarshalJSON does. That prints YAML and parses it again, which changes some values, as
// it does for kubectl. It is also half the cost of building dashboards, so long text goes through as a placeholder.
func toJSON(object *yaml.RNode) ([]byte, error) {
	texts := map[*yaml.Node]string{}
	findLongTexts(object.YNode(), texts)
	if len(texts) == 0 {
		return object.MarshalJSON()
	}
	var pairs []string
	for n, text := range texts {
		n.Value = "x" + rand.Text()
		quoted, _ := json.Marshal(text) // any string can be encoded
		pairs = append(pairs, strconv.Quote(n.Value), string(quoted))
	}
	data, err := object.MarshalJSON()
	for n, text := range texts {
		n.Value = text // another object may share the node
	}
	return []byte(strings.NewReplacer(pairs...).Replace(string(data))), err
}

func findLongTexts(n *yaml.Node, found map[*yaml.Node]string) {
	if len(n.Value) >= longText && n.ShortTag() == yaml.NodeTagString && survivesYAML(n) {
		found[n] = n.Value
	}
	for _, child := range n.Content {
		findLongTexts(child, found)
	}
}

// survivesYAML is false for folded text, text that begins with a space, and text with Unicode's own line breaks.
func survivesYAML(n *yaml.Node) bool {
	has := func(part string) bool { return strings.Contains(n.Value, part) }
	return n.Style&yaml.FoldedStyle == 0 && n.Value[0] > ' ' && utf8.ValidString(n.Value) &&
		!has("\u0085") && !has("\u2028") && !has("\u2029")
}
