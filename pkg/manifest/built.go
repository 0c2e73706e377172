package manifest

import "gopkg.in/yaml.v3"

// ParseBuilt reads the JSON of an object that a tool has built from declared, which may be nil.
// Each field that declared also has keeps its line.
func (p *Parser) ParseBuilt(file string, json []byte, declared *Object) *Snapshot {
	p.begin(file)
	values, err := p.json.read(string(json))
	if err != nil {
		return Failure(err.In(file))
	}
	var source *yaml.Node
	if declared != nil {
		source = declared.nodeTree(new(jsonReader))
	}
	for _, n := range values {
		copyLineNumbers(n, source, 0)
		p.document(n)
	}
	return p.result
}

// WithJSON returns the object that o becomes with other content, such as after
// a substitution. Each field that o also has keeps its line. Its error is an *Error.
func (o *Object) WithJSON(json []byte) (*Object, error) {
	var p Parser
	p.begin(o.Source.File)
	values, err := p.json.read(string(json))
	if err == nil && (len(values) != 1 || values[0].Kind != yaml.MappingNode) {
		err = Errorf(0, ReasonInvalid, "the document is not one object")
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
		p.fail(Errorf(c.Line, ReasonInvalid, "the object has no apiVersion or no kind"))
	}
	if changed.Name == "" && o.Name != "" {
		p.fail(Errorf(c.Line, ReasonInvalid, "the object has no metadata.name"))
	}
	changed.content, changed.lines = p.encode(c)
	if p.err != nil {
		return nil, p.err.In(o.Source.File)
	}
	changed.Unit, changed.origin, changed.Stale = o.Unit, o.origin, o.Stale
	if o.content.data == nil { // a skipped object has only a name
		changed.content, changed.lines = content{}, ""
	}
	return changed, nil
}

// copyLineNumbers gives each built node the line of its counterpart in source, or else that of its parent.
func copyLineNumbers(built, source *yaml.Node, line int) {
	if source != nil {
		line = source.Line
	}
	built.Line = line
	if built.Kind == yaml.SequenceNode {
		for i, element := range built.Content {
			copyLineNumbers(element, counterpart(built, source, i), line)
		}
		return
	}
	for i := 0; i < len(built.Content); i += 2 {
		key, value := built.Content[i], built.Content[i+1]
		copyLineNumbers(value, child(source, key.Value), line)
		key.Line = value.Line
	}
}

// counterpart finds an element of a built list in the source's, which a patch may have reordered.
func counterpart(built, source *yaml.Node, i int) *yaml.Node {
	if source == nil || source.Kind != yaml.SequenceNode {
		return nil
	}
	if name := child(built.Content[i], "name"); name != nil {
		for _, element := range source.Content {
			if other := child(element, "name"); other != nil && other.Value == name.Value {
				return element
			}
		}
	}
	if len(source.Content) == len(built.Content) {
		return source.Content[i]
	}
	return nil
}
