package manifest

import (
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
)

func tooLarge() *Error {
	return Errorf(0, ReasonLimit, "larger than %d MiB: split it into several files", maxFileSize>>20)
}

func tooDeep(line int) *Error {
	return Errorf(line, ReasonLimit, "nested more than %d levels deep, or an anchor contains itself", maxDepth)
}

// checkDensity refuses, without parsing it, text that has too many nodes.
func checkDensity(text string) *Error {
	if len(text) < freeNodes/2 {
		return nil
	}
	total := 0
	for section := range Sections(text) {
		nodes := estimateNodes(section.Text)
		total += documentCost + nodes
		if total > maxNodes || nodes > freeNodes+len(section.Text)/bytesPerNode {
			return Errorf(section.Before+1, ReasonLimit,
				"too many keys, values or documents: split it into several files")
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

// CheckLimits returns an *Error if data is too large or dense, or if its first document is nested
// too deep or has aliases that expand too far. Call it before data goes to another
// YAML parser in this process. It leaves syntax errors to that parser.
func CheckLimits(file string, data []byte) error {
	if _, err := decodeText(data); err != nil && err.Reason == ReasonLimit {
		return err.In(file)
	}
	var document yaml.Node
	if yaml.Unmarshal(data, &document) != nil {
		return nil
	}
	e := encoder{maxExpanded: maxTreeExpansion}
	e.expand(&document, place{})
	if e.err != nil {
		return e.err.In(file)
	}
	return nil
}

// expand visits all that n stands for, which leaves in e.err any limit that this passes.
func (e *encoder) expand(n *yaml.Node, from place) {
	if c := e.enter(n, from); c.Node != nil {
		for _, child := range c.Content {
			e.expand(child, c.place)
		}
	}
}
