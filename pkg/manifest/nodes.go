package manifest

import "gopkg.in/yaml.v3"

const slabSize = 512

// nodeSlabs allocates nodes many at a time, and reuses them from one document to the next.
type nodeSlabs struct {
	nodes    []yaml.Node
	children []*yaml.Node
	// pending has the children read so far of each collection that is open.
	pending []*yaml.Node
}

// reset takes back every node.
func (s *nodeSlabs) reset() {
	s.nodes, s.children, s.pending = s.nodes[:0], s.children[:0], s.pending[:0]
}

func (s *nodeSlabs) newNode(kind yaml.Kind, line int) *yaml.Node {
	if len(s.nodes) == cap(s.nodes) {
		s.nodes = make([]yaml.Node, 0, min(2*cap(s.nodes)+32, slabSize))
	}
	s.nodes = append(s.nodes, yaml.Node{Kind: kind, Line: line})
	return &s.nodes[len(s.nodes)-1]
}

// close gives a collection the children that are pending from first on.
func (s *nodeSlabs) close(collection *yaml.Node, first int) *yaml.Node {
	start := len(s.children)
	s.children, s.pending = append(s.children, s.pending[first:]...), s.pending[:first]
	collection.Content = s.children[start:len(s.children):len(s.children)]
	return collection
}
