package manifest

import "gopkg.in/yaml.v3"

// ParseYAML reads a file that is not a manifest, and returns the root of each
// document that is not blank. The nodes have passed the limits on depth and
// aliases, so it is safe to expand them. Its error is an *Error.
func ParseYAML(file string, data []byte) ([]*yaml.Node, error) {
	text, err := decodeText(data)
	if err != nil {
		return nil, err.In(file)
	}
	var documents []*yaml.Node
	e := encoder{maxExpanded: maxTreeExpansion}
	for section := range Sections(text) {
		n, err := readYAML(section.Text)
		if n != nil {
			e.expand(n, place{})
			err = e.err
		}
		if err != nil {
			err.Source.Line += section.Before
			return nil, err.In(file)
		}
		if n != nil {
			shiftLines(n, section.Before)
			documents = append(documents, n)
		}
	}
	return documents, nil
}

func shiftLines(n *yaml.Node, by int) {
	n.Line += by
	for _, c := range n.Content {
		shiftLines(c, by)
	}
}
