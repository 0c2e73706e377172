package manifest

import (
	"bytes"
	"cmp"
	"encoding/json"
	"regexp"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/driftd/driftd/internal/knowntools"
)

const (
	skipHook        = "a Helm hook: Helm creates and deletes it"
	skipTest        = "a Helm test: only helm test creates it"
	skipGenerated   = "it has generateName and no name"
	skipEncrypted   = "encrypted with SOPS"
	skipLocalConfig = "marked config.kubernetes.io/local-config"
	skipOverridden  = "the object below repeats its keys and replaces it, as in kubectl: is a --- missing?"

	sopsMarker = "ENC[AES256_GCM,"
)

// object files the mapping at c as an object, a list of them, something to
// skip or an error. If c is an item, list is the list that it is in.
func (p *Parser) object(c cursor, list *Object) {
	top := p.fields(c)
	if list == nil && !top.resemblesManifest() {
		p.err = nil // an odd key in a foreign file is not ours to judge
		p.foreign = append(p.foreign, p.before+c.Line)
		return
	}
	o := p.identify(top, c.Line)
	if list != nil && o.APIVersion == "" && o.Kind == "" {
		// The API server leaves these out of the items of a PodList.
		o.APIVersion, o.Kind = list.APIVersion, strings.TrimSuffix(list.Kind, "List")
		c.Node = withType(c.Node, o)
	}
	p.checkSecretIdentity(o, top, c.Line)
	reason := p.skipReason(o, top)
	if p.Sent && o.Name != "" {
		reason = ""
	}
	encrypted := p.fields(p.field(top, "sops")).has("mac")
	switch {
	case p.err != nil:
	case encrypted && strings.Contains(o.APIVersion+o.Kind+o.Namespace+o.Name, sopsMarker):
		p.skip(Skipped{
			Source: o.Source, Reason: skipEncrypted + ", name and all", Unread: true,
		})
	case o.Kind == "" || o.APIVersion == "":
		p.fail(Errorf(c.Line, ReasonInvalid, "%s", top.missingType(o)))
	case p.Tools.IsDocument(o.GroupVersionKind().GroupKind()):
		p.skip(Skipped{Source: o.Source, Reason: "not a manifest: it configures a tool"})
	case !validAPIVersion(o.APIVersion):
		p.fail(Errorf(c.Line, ReasonInvalid, "apiVersion is neither VERSION nor GROUP/VERSION"))
	case o.Kind == "List" || top.has("items") && (strings.HasSuffix(o.Kind, "List") || o.Name == ""):
		if encrypted { // its items would not show that they are
			reason = skipEncrypted
		}
		p.items(top, o, reason)
	case reason != "":
		p.skip(Skipped{Source: o.Source, Reason: reason, Object: o})
	default:
		p.declare(o, c, top)
	}
}

func (p *Parser) skip(s Skipped) { p.result.Skipped = append(p.result.Skipped, s) }

func (p *Parser) declare(o *Object, c cursor, top fields) {
	o.content, o.lines = p.encode(c)
	if o.Name == "" {
		p.fail(Errorf(c.Line, ReasonInvalid, "the object has no metadata.name"))
	}
	if p.err != nil {
		return
	}
	p.result.Objects = append(p.result.Objects, o)

	// Two objects with no --- between them are one mapping, and the second wins.
	for i, m := range top {
		if m.key == "metadata" && top[i+1:].has("metadata") && m.place == c.place {
			lost := p.identify(top[:i+1], c.Line)
			p.checkSecretIdentity(lost, top[:i+1], c.Line)
			if p.err == nil && lost.Kind != "" && lost.Name != "" && lost.identity() != o.identity() {
				p.skip(Skipped{Source: lost.Source, Reason: skipOverridden, Object: lost})
			}
			p.err = nil
			return
		}
	}
}

func (p *Parser) identify(top fields, line int) *Object {
	metadata := p.fields(p.field(top, "metadata"))
	return &Object{
		APIVersion: p.intern(p.text(top, "apiVersion")),
		Kind:       p.intern(p.text(top, "kind")),
		Namespace:  p.intern(p.text(metadata, "namespace")),
		Name:       strings.Clone(p.text(metadata, "name")),
		Source:     Source{File: p.file, Line: p.before + line},
		Unit:       p.file,
	}
}

// items reads the items of a list. If there is a reason to skip the list, it holds for each.
func (p *Parser) items(top fields, list *Object, reason string) {
	items := p.field(top, "items")
	if p.isNull(items) {
		return
	}
	if items.Kind != yaml.SequenceNode {
		p.fail(Errorf(items.Line, ReasonInvalid, "items is not a list"))
		return
	}
	first := len(p.result.Objects)
	for _, n := range items.Content {
		if item := p.enter(n, items.place); item.is(yaml.MappingNode) {
			p.object(item, list)
		} else {
			p.fail(Errorf(n.Line, ReasonInvalid, "the item is not an object"))
		}
		if p.err != nil && p.err.Reason == ReasonLimit {
			break
		}
		p.flush()
	}
	if reason != "" {
		for _, o := range p.result.Objects[first:] {
			p.skip(o.Skip(reason))
		}
		p.result.Objects = p.result.Objects[:first]
	}
}

// Skip returns the record that o is left out, which keeps only its name.
func (o *Object) Skip(reason string) Skipped {
	name := *o
	name.content, name.lines = content{}, ""
	return Skipped{Source: o.Source, Reason: reason, Object: &name}
}

func (p *Parser) skipReason(o *Object, top fields) string {
	metadata := p.fields(p.field(top, "metadata"))
	annotations := p.fields(p.field(metadata, "annotations"))
	labels := p.fields(p.field(metadata, "labels"))
	marks := knowntools.Metadata{Labels: memberTexts(labels), Annotations: memberTexts(annotations)}
	switch tool, mark := p.Tools.Hook(marks); {
	case strings.HasPrefix(mark, "helm.sh/hook: test"):
		return skipTest
	case strings.HasPrefix(mark, "helm.sh/hook:"):
		return skipHook
	case mark != "":
		return "left to " + tool + " by " + mark
	}
	if local := p.field(annotations, "config.kubernetes.io/local-config"); local.Node != nil && local.Value != "false" {
		return skipLocalConfig
	}
	if o.Name == "" && p.text(metadata, "generateName") != "" {
		return skipGenerated
	}
	return ""
}

// memberTexts returns the text of each member. One that is not a scalar has none.
func memberTexts(f fields) map[string]string {
	if len(f) == 0 {
		return nil
	}
	values := make(map[string]string, len(f))
	for _, m := range f {
		values[m.key] = cmp.Or(m.value.Alias, m.value).Value
	}
	return values
}

// IsLocalConfig reports whether s is an object that only configures kustomize.
func (s Skipped) IsLocalConfig() bool { return s.Reason == skipLocalConfig }

// SkipEncrypted returns the record for o if it is a Secret that kustomize has generated from an encrypted file.
func (o *Object) SkipEncrypted() (Skipped, bool) {
	var secret struct{ Data map[string][]byte }
	if o.Kind != "Secret" || !HasNameHash(o.Name) || json.Unmarshal(o.JSON(), &secret) != nil {
		return Skipped{}, false
	}
	for _, value := range secret.Data {
		if bytes.Contains(value, []byte(sopsMarker)) {
			return o.Skip(skipEncrypted), true
		}
	}
	return Skipped{}, false
}

var nameHash = regexp.MustCompile(`-[2456789bcdfghkmt]{10}$`)

// HasNameHash reports whether a name ends in the hash that kustomize gives a generated object.
func HasNameHash(name string) bool { return nameHash.MatchString(name) }

// IsEncryptedSecret reports whether s is a Secret that kustomize generates from an
// encrypted file. The hash in its name is wrong, as is that in each reference to it.
func (s Skipped) IsEncryptedSecret() bool {
	return s.Reason == skipEncrypted && s.Object != nil && s.Object.Kind == "Secret" && HasNameHash(s.Object.Name)
}

// resemblesManifest is generous, so that a mistyped manifest is an error and not a foreign file.
func (f fields) resemblesManifest() bool {
	return slices.ContainsFunc(f, func(m member) bool {
		key := strings.Trim(m.key, invisible+"“”")
		return strings.EqualFold(key, "apiVersion") || strings.EqualFold(key, "kind")
	}) || f.has("metadata") && f.has("spec")
}

func (f fields) missingType(o *Object) string {
	missing := "kind"
	if o.APIVersion == "" {
		missing = "apiVersion"
	}
	if !f.has(missing) && slices.ContainsFunc(f, func(m member) bool { return strings.EqualFold(m.key, missing) }) {
		return "the object has no " + missing + ": letter case matters in a key"
	}
	return "the object has no " + missing + "; if the file is not a manifest, leave it out with --exclude"
}

func validAPIVersion(apiVersion string) bool {
	return strings.Count(apiVersion, "/") <= 1 && !strings.HasSuffix(apiVersion, "/")
}

// withType returns a copy of a mapping that has o's apiVersion and kind.
func withType(mapping *yaml.Node, o *Object) *yaml.Node {
	typed := *mapping
	typed.Content = slices.Clone(typed.Content)
	for _, text := range []string{"apiVersion", o.APIVersion, "kind", o.Kind} {
		typed.Content = append(typed.Content, &yaml.Node{
			Kind: yaml.ScalarNode, Style: yaml.DoubleQuotedStyle, Value: text, Line: typed.Line,
		})
	}
	return &typed
}
