package baseline

import (
	"encoding/json"
	"errors"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"gopkg.in/yaml.v3"

	"github.com/driftd/driftd/internal/phrase"
	"github.com/driftd/driftd/internal/yamlread"
)

// formatVersion is that of the file. Version 1 lacks the keys digest, acceptedBy and acceptedAt, and must keep loading.
const formatVersion = 2

// The values of an entry's "change": those of a field, and those of a whole object.
var (
	fieldChanges  = []string{"modified", "added", "removed", "edited"}
	objectChanges = []string{"missing", "orphaned", "undeclared"}
)

var sha256Hex = regexp.MustCompile(`^[0-9a-f]{64}$`)

// Parse reads the text of a baseline file, which may be empty. The error has a line for each fault.
func Parse(path string, data []byte) (*Baseline, error) {
	p := &parser{Baseline: &Baseline{path: path}, Reader: yamlread.Reader{File: path}}
	p.Document(data, "a baseline", p.document)
	if len(p.Errs) > 0 {
		return nil, errors.Join(p.Errs...)
	}
	return p.Baseline, nil
}

type parser struct {
	*Baseline
	yamlread.Reader
}

// members returns a mapping's values by key, or nil if the node is no mapping. Any other key is a mistake.
func (p *parser) members(n *yaml.Node, names ...string) map[string]*yaml.Node {
	members, known := map[string]*yaml.Node{}, yamlread.Keys{}
	for _, name := range names {
		known[name] = func(value *yaml.Node) { members[name] = value }
	}
	if !p.Mapping(n, known) && n.Kind != yaml.MappingNode {
		return nil
	}
	return members
}

func (p *parser) document(root *yaml.Node) {
	members := p.members(root, "version", "accepted")
	switch version := members["version"]; {
	case members == nil:
		return
	case version == nil:
		p.Failf(root, "a baseline needs the line `version: %d`", formatVersion)
		return
	case version.Value != "1" && version.Value != strconv.Itoa(formatVersion):
		p.Errs = nil // another version may have other keys
		p.Failf(version, "this driftd reads up to version %d of the format, not %q: upgrade it",
			formatVersion, version.Value)
		return
	}
	p.notes = commentsOf(root, 1)
	p.Sequence(members["accepted"], p.entry)
}

func (p *parser) entry(n *yaml.Node) {
	members := p.members(n, "kind", "group", "namespace", "name", "path", "change", "declared", "declaredSHA256",
		"live", "liveSHA256", "digest", "liveVersion", "manager", "written",
		"acceptedBy", "acceptedAt", "reason", "until")
	if members == nil {
		return
	}
	text := func(name string) string { return p.Text(members[name]) }
	e := &entry{line: n.Line, acceptance: acceptance{
		by: text("acceptedBy"), at: p.time(members["acceptedAt"]),
		reason: text("reason"), until: p.time(members["until"]), notes: commentsOf(n, anyDepth),
	}}
	e.id.Kind, e.id.Group, e.id.Namespace, e.id.Name = text("kind"), text("group"), text("namespace"), text("name")
	e.path, e.change, e.version, e.manager = text("path"), text("change"), text("liveVersion"), text("manager")
	e.written = phrase.Time(p.time(members["written"]))
	e.declared, e.declaredJSON = p.side(members["declared"], members["declaredSHA256"])
	e.live, e.liveJSON = p.side(members["live"], members["liveSHA256"])
	if salted := members["digest"]; salted != nil {
		e.declared, e.live, e.salted = "", "", parseSaltedDigest(salted.Value)
		if e.salted == nil {
			p.Failf(salted, "a digest reads %s:SALT:SUM", scheme)
		}
	}

	changes, subject := fieldChanges, "with"
	if e.path == "" {
		changes, subject = objectChanges, "without"
	}
	switch other := p.entries[e.key]; {
	case e.id.Kind == "" || e.id.Name == "":
		p.Failf(n, "an entry needs a kind and a name")
	case !slices.Contains(changes, e.change):
		p.Failf(n, "the change of an entry %s a path is one of %s", subject, strings.Join(changes, ", "))
	case other != nil:
		p.Failf(n, "line %d has an entry for %s too: keep one", other.line, e.key)
	default:
		p.add(e)
	}
}

func (p *parser) time(n *yaml.Node) time.Time {
	text := p.Text(n)
	for _, layout := range []string{time.RFC3339, time.DateOnly} {
		if t, err := time.Parse(layout, text); err == nil && t.UTC().Year() > 1 && t.UTC().Year() <= 9999 {
			return t.Truncate(time.Second)
		}
	}
	if text != "" {
		p.Failf(n, "%q is not a time such as 2026-01-05 or 2026-01-05T09:30:00Z", text)
	}
	return time.Time{}
}

// side reads a value, or its digest.
func (p *parser) side(value, sum *yaml.Node) (string, json.RawMessage) {
	switch {
	case value != nil && sum != nil:
		p.Failf(sum, "give a value or its SHA-256, not both")
	case sum != nil:
		if !sha256Hex.MatchString(sum.Value) {
			p.Failf(sum, "a SHA-256 is 64 hexadecimal digits")
		}
		return sum.Value, nil
	case value != nil:
		data, err := toJSON(value)
		if err != nil {
			p.Failf(value, "not a value that JSON can hold")
		}
		return digest(data), data
	}
	return "", nil
}

func toJSON(n *yaml.Node) (json.RawMessage, error) {
	if n.ShortTag() == "!!timestamp" {
		return json.Marshal(n.Value)
	}
	var value any
	if err := n.Decode(&value); err != nil {
		return nil, err
	}
	return json.Marshal(value)
}
