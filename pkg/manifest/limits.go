package manifest

import (
	"encoding/base64"
	"errors"
	"io"
	"strings"
	"unicode/utf8"

	"gopkg.in/yaml.v3"
)

// Limits on one file, far above real use.
const (
	maxFileSize  = 64 << 20
	maxDepth     = 500
	maxExpansion = 32 << 20 // bytes that aliases may add to a manifest
	nodeCost     = 16       // what an aliased node counts for, beside its text

	// A parsed node takes hundreds of bytes, and can be written in two. A document may have
	// freeNodes, and one more for each bytesPerNode of its size, so that a long List still loads.
	maxNodes     = 5_000_000
	freeNodes    = 1_000_000
	bytesPerNode = 8
	documentCost = 20 // in nodes, as each document may become an object or an error

	// maxTreeExpansion replaces maxExpansion for other readers. They expand
	// aliases into trees, which take many times the memory of our JSON.
	maxTreeExpansion = 4 << 20
	// maxEmbedding is how deep YAML in strings is followed: a patch, in a transformer, in a kustomization.
	maxEmbedding = 3
)

func tooLarge() *Error {
	return Errorf(0, ReasonLimit, "larger than %d MiB: split it into several files", maxFileSize>>20)
}

func tooDeep(line int) *Error {
	return Errorf(line, ReasonLimit, "nested more than %d levels deep, or an anchor contains itself", maxDepth)
}

func tooManyAliases(line, limit int) *Error {
	return Errorf(line, ReasonLimit, "aliases expand to more than %d MiB", limit>>20)
}

// checkDensity refuses, without parsing it, text that has too many nodes.
func checkDensity(text string) *Error {
	if len(text) < freeNodes/2 {
		return nil
	}
	total := 0
	for before, section := range sections(text) {
		nodes := estimateNodes(section)
		if total += documentCost + nodes; total > maxNodes || nodes > freeNodes+len(section)/bytesPerNode {
			return Errorf(before+1, ReasonLimit, "too many keys, values or documents: split it into several files")
		}
	}
	return nil
}

// estimateNodes counts the punctuation that can start a node, even inside strings.
func estimateNodes(text string) int {
	var colons, commas, others int
	for i := range len(text) {
		switch text[i] {
		case ':', '?':
			colons++
		case ',':
			commas++
		case '[', '{':
			others++
		case '-':
			if i+1 < len(text) && (text[i+1] <= ' ' || text[i+1] >= utf8.RuneSelf) {
				others++
			}
		}
	}
	// A colon stands for a key and a value, and the comma after those for nothing more.
	return colons + max(colons, commas) + others
}

// CheckLimits returns an *Error if data, read as YAML, is too large or dense, is nested
// too deep or has aliases that expand too far. So it does for YAML in a string,
// such as an inline patch. Call it before data goes to another YAML parser. It
// leaves syntax errors to that parser.
func CheckLimits(file string, data []byte) error {
	if len(data) > maxFileSize {
		return tooLarge().In(file)
	}
	if err := checkLimits(string(data)); err != nil {
		return err.In(file)
	}
	return nil
}

func checkLimits(text string) *Error { return new(limitChecker).text(text) }

// limitChecker walks every node of a file as if its aliases were expanded.
type limitChecker struct {
	expanded  int
	embedding int // how many strings the text being read is inside
}

// text reads the documents as one stream. If that fails it reads them one by
// one, since some parsers go on after a broken document.
func (c *limitChecker) text(text string) *Error {
	if err := checkDensity(text); err != nil {
		return err
	}
	expanded := c.expanded
	if broken, err := c.stream(text); !broken {
		return err
	}
	c.expanded = expanded
	for before, section := range sections(text) {
		if _, err := c.stream(section); err != nil {
			err.Source.Line += before
			return err
		}
	}
	return nil
}

func (c *limitChecker) stream(text string) (broken bool, limit *Error) {
	decoder := yaml.NewDecoder(strings.NewReader(text))
	for {
		var document yaml.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			return false, nil
		} else if err != nil {
			if line, problem := splitYAMLError(err); strings.HasPrefix(problem, "exceeded max depth") {
				return false, tooDeep(max(line, 1))
			}
			return true, nil
		}
		if err := c.node(&document, place{}); err != nil {
			return false, err
		}
	}
}

func (c *limitChecker) node(n *yaml.Node, at place) *Error {
	line := n.Line
	if n.Kind == yaml.AliasNode {
		n, at.aliased = n.Alias, true
	}
	switch {
	case at.depth > maxDepth:
		return tooDeep(line)
	case at.aliased:
		if c.expanded += nodeCost + len(n.Value); c.expanded > maxTreeExpansion {
			return tooManyAliases(line, maxTreeExpansion)
		}
	case c.embedding < maxEmbedding && (mayHoldAliases(n.Value) || n.Tag == "!!binary"):
		c.embedding++
		err := c.text(stringValue(n))
		c.embedding--
		if err != nil {
			err.Source.Line = line
			return err
		}
	}
	at.depth++
	for _, child := range n.Content {
		if err := c.node(child, at); err != nil {
			return err
		}
	}
	return nil
}

// stringValue returns the text that other parsers make of a scalar.
func stringValue(n *yaml.Node) string {
	if n.Tag != "!!binary" {
		return n.Value
	}
	decoded, _ := base64.StdEncoding.DecodeString(n.Value) // the next parser reports the error
	return string(decoded)
}

// mayHoldAliases allows for escapes, which can spell & and * in a string inside this one.
func mayHoldAliases(text string) bool {
	return strings.Contains(text, "&") && strings.Contains(text, "*") || strings.Contains(text, `\`)
}
