package manifest

import (
	"errors"
	"path"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/driftd/driftd/internal/knowntools"
)

// Parser turns text into objects. It reuses its buffers, so each goroutine needs its own.
type Parser struct {
	// Tools says which objects are hooks, and which documents never reach a cluster. Nil is the built-in table.
	Tools *knowntools.Table
	// Sent is set for text that a deployer sent to a cluster as it is. No mark then leaves an object out.
	Sent bool

	encoder
	json  jsonReader
	words map[string]string

	// These describe the file being read.
	result  *Snapshot
	file    string
	before  int   // lines before the section being read
	foreign []int // the lines of documents that are not manifests
}

// maxErrors is how many errors of one file are listed.
const maxErrors = 1000

// Parse reads manifests that are already in memory as if they were a file of
// that name. Data that declares nothing gives an empty snapshot, not an error.
func Parse(file string, data []byte) *Snapshot { return new(Parser).Parse(file, data) }

// Parse is like the function [Parse], with the parser's tools. What it returns does not refer to data.
func (p *Parser) Parse(file string, data []byte) *Snapshot {
	text, err := decodeText(data)
	if err != nil {
		return Failure(err.In(file))
	}
	p.begin(file)
	together := stream{text: text}
	for section := range Sections(text) {
		p.before = section.Before
		documents, err := p.documents(section, &together)
		if err != nil {
			p.reject(err)
		}
		for _, n := range documents {
			p.document(n)
			if p.expanded > maxExpansion {
				return p.result
			}
		}
	}
	if len(p.result.Objects) == 0 && len(p.result.Skipped) == 0 {
		switch {
		case len(p.result.Errors) > 0:
			p.foreign = nil
		case len(p.foreign) > 0:
			return empty(file, "not a manifest: it has no apiVersion and no kind")
		default:
			return empty(file, "it declares nothing")
		}
	}
	// Among manifests, this is more likely half of one.
	for _, line := range p.foreign {
		p.result.Errors = append(p.result.Errors,
			Errorf(line, ReasonInvalid, "the document has no apiVersion and no kind").In(file))
	}
	p.result.Errors = firstErrors(p.result.Errors)
	return p.result
}

// firstErrors sorts the errors of one file, and replaces those past maxErrors by a count.
func firstErrors(all []*Error) []*Error {
	slices.SortStableFunc(all, func(a, b *Error) int { return a.Source.Line - b.Source.Line })
	if len(all) <= maxErrors {
		return all
	}
	next := all[maxErrors].Source
	rest := Errorf(next.Line, ReasonLimit, "%d more errors from here on are not listed", len(all)-maxErrors)
	return append(slices.Clone(all[:maxErrors]), rest.In(next.File))
}

func empty(file, reason string) *Snapshot {
	return &Snapshot{Skipped: []Skipped{{Source: Source{File: file}, Reason: reason, Empty: true}}}
}

func (p *Parser) begin(file string) {
	p.result, p.file, p.before, p.foreign = new(Snapshot), file, 0, nil
	p.expanded, p.maxExpanded = 0, maxExpansion
}

// documents reads a section as kubectl does: as a stream of JSON values if it can, else as YAML.
func (p *Parser) documents(s Section, together *stream) ([]*yaml.Node, *Error) {
	var jsonErr *Error
	section := s.Text
	named := strings.EqualFold(path.Ext(p.file), ".json")
	if rest, braced := strings.CutPrefix(strings.TrimLeft(section, " \t\n"), "{"); braced || named {
		values, err := p.json.read(section)
		if err == nil {
			return values, nil
		}
		if errors.Is(err, errComment) {
			return nil, err // as YAML, it would be part of a value
		}
		if named || strings.HasPrefix(strings.TrimLeft(rest, " \t\n"), `"`) {
			jsonErr = err
		}
	}
	if n := together.read(s); n != nil {
		return []*yaml.Node{n}, nil
	}
	n, err := readYAML(section)
	switch {
	case err != nil && jsonErr != nil:
		return nil, jsonErr
	case n == nil:
		return nil, err
	}
	return []*yaml.Node{n}, nil
}

func (p *Parser) document(n *yaml.Node) {
	p.err = nil
	switch c := p.enter(n, place{}); {
	case c.is(yaml.MappingNode):
		p.object(c, nil)
	case c.is(yaml.SequenceNode):
		if slices.ContainsFunc(c.Content, func(element *yaml.Node) bool {
			f := p.fields(p.enter(element, c.place))
			return f.has("apiVersion") && f.has("kind")
		}) {
			p.fail(Errorf(c.Line, ReasonInvalid,
				"a bare list of objects: separate them with ---, or make them the items of a List"))
		} else {
			p.foreign = append(p.foreign, p.before+c.Line)
		}
	case p.isNull(c):
	default:
		p.fail(Errorf(c.Line, ReasonInvalid,
			"the document is plain text, not an object: each key needs a colon and a space"))
	}
	p.flush()
}

// flush records the encoder's failure, if any, and lets it go on.
func (p *Parser) flush() {
	if p.err != nil {
		p.reject(p.err)
		p.err = nil
	}
}

func (p *Parser) reject(err *Error) {
	err.Source.Line += p.before
	p.result.Errors = append(p.result.Errors, err.In(p.file))
}

// intern returns a copy of word that is shared with its other uses.
func (p *Parser) intern(word string) string {
	shared, ok := p.words[word]
	if !ok {
		if p.words == nil {
			p.words = map[string]string{}
		}
		shared = strings.Clone(word)
		p.words[shared] = shared
	}
	return shared
}

// fields is the members of a mapping, in the order written.
type fields []member

func (p *Parser) fields(c cursor) fields {
	return p.appendMembers(nil, c)
}

func (f fields) has(key string) bool {
	return slices.ContainsFunc(f, func(m member) bool { return m.key == key })
}

func (p *Parser) field(f fields, key string) cursor {
	for _, m := range slices.Backward(f) {
		if m.key == key {
			return p.enter(m.value, m.place)
		}
	}
	return cursor{}
}

func (p *Parser) isNull(c cursor) bool {
	return c.Node == nil || c.Kind == yaml.ScalarNode && p.scalar(c).typ == nullType
}

// text returns a field that must be a string, or "" if it is absent.
func (p *Parser) text(f fields, key string) string {
	c := p.field(f, key)
	if p.isNull(c) {
		return ""
	}
	if c.Kind == yaml.ScalarNode {
		if s := p.scalar(c); s.typ == stringType {
			return s.text
		}
	}
	p.fields(c) // finds a template, which is the better message
	p.fail(Errorf(c.Line, ReasonInvalid, "%s is not a string: quote it", key))
	return ""
}
