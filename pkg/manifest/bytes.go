package manifest

import (
	"bytes"
	"io/fs"
	"os"
	"slices"

	"gopkg.in/yaml.v3"
)

// Parse reads manifests that are already in memory as if they were a file of
// that name. Data that declares nothing gives an empty snapshot, not an error.
func Parse(file string, data []byte) *Snapshot {
	if len(data) > maxFileSize {
		return failure(tooLarge().in(file)).snapshot()
	}
	return new(parser).parse(file, data).snapshot()
}

func (c content) snapshot() *Snapshot {
	return &Snapshot{Objects: c.objects, Errors: c.errors, Skipped: c.skipped}
}

// ReadFile reads a regular file or a pipe, up to the size limit of a manifest. Its error is an *Error.
func ReadFile(path string) ([]byte, error) {
	if info, err := os.Stat(path); err != nil || info.Mode()&fs.ModeNamedPipe == 0 {
		return ReadRegularFile(path)
	}
	var buffer bytes.Buffer
	if failed := readPipe(path, &buffer); failed != nil {
		return nil, failed.in(path)
	}
	return buffer.Bytes(), nil
}

// ReadRegularFile is ReadFile for a caller that must not wait: it refuses a pipe.
func ReadRegularFile(path string) ([]byte, error) {
	var buffer bytes.Buffer
	if _, failed := readFile(path, &buffer); failed != nil {
		return nil, failed.in(path)
	}
	return buffer.Bytes(), nil
}

func readPipe(path string, buffer *bytes.Buffer) *Error {
	pipe, err := os.Open(path)
	if err != nil {
		return unreadable(err)
	}
	defer func() { _ = pipe.Close() }()
	return readAll(pipe, buffer)
}

// ParseYAML reads a file that is not a manifest, and returns the root of each
// document that is not blank. The nodes have passed the limits on depth and
// aliases, so it is safe to expand them. Its error is an *Error.
func ParseYAML(file string, data []byte) ([]*yaml.Node, error) {
	if len(data) > maxFileSize {
		return nil, tooLarge().in(file)
	}
	text, err := decodeText(data)
	if err != nil {
		return nil, err.in(file)
	}
	var documents []*yaml.Node
	limits := limitChecker{embedding: maxEmbedding} // strings stay strings
	for before, section := range sections(text) {
		n, err := readYAML(section)
		if n != nil {
			err = limits.node(n, place{})
		}
		if err != nil {
			err.Source.Line += before
			return nil, err.in(file)
		}
		if n != nil {
			shiftLines(n, before)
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

// WithJSON returns the object that o becomes with other content, such as after
// a substitution. Each field that o also has keeps its line. Its error is an *Error.
func (o *Object) WithJSON(json []byte) (*Object, error) {
	var p parser
	p.begin(o.Source.File)
	values, err := p.json.read(string(json))
	if err == nil && (len(values) != 1 || values[0].Kind != yaml.MappingNode) {
		err = errorAt(0, ReasonInvalid, "the document is not one object")
	}
	if err != nil {
		err.Source = o.Source
		return nil, err
	}
	copyLineNumbers(values[0], o.nodeTree(new(jsonReader)), 0)
	c := p.enter(values[0], place{})
	top := p.fields(c)
	changed := p.identify(top, o.Source.Line)
	if changed.Kind == "" || changed.APIVersion == "" {
		p.fail(errorAt(c.Line, ReasonInvalid, "the object has no apiVersion or no kind"))
	}
	if changed.Name == "" && o.Name != "" {
		p.fail(errorAt(c.Line, ReasonInvalid, "the object has no metadata.name"))
	}
	if changed.JSON, changed.lines = p.encode(c); p.err != nil {
		return nil, p.err.in(o.Source.File)
	}
	changed.unit, changed.origin, changed.Stale = o.unit, o.origin, o.Stale
	if o.JSON == nil { // a skipped object has only a name
		changed.JSON, changed.lines = nil, ""
	}
	return changed, nil
}

// After returns s as the successor of previous, which may be nil. An unchanged
// object keeps its pointer. If s has errors, previous's objects stay, marked
// Stale. If nothing has changed, it returns previous itself.
func (s *Snapshot) After(previous *Snapshot) *Snapshot {
	if previous == nil {
		return s
	}
	known := make(map[identity]*Object, len(previous.Objects))
	for _, o := range previous.Objects {
		known[o.identity()] = o
	}
	c := content{objects: slices.Clone(s.Objects)}
	c.reuse(known)
	if len(s.Errors) > 0 {
		c.keep(previous.Objects)
	}
	next := *s
	if next.Objects = c.objects; next.equal(previous) {
		return previous
	}
	return &next
}
