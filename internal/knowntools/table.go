package knowntools

import (
	"fmt"
	"iter"
	"slices"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/driftd/driftd/internal/wildcard"
)

// Class is the sort of writer behind a field manager's name.
type Class string

// The classes of manager.
const (
	Person     Class = "person"
	Deployer   Class = "deployer"
	Controller Class = "controller"
	Unlisted   Class = "unlisted"
)

// Role is the way in which a label or an annotation is bookkeeping. The zero value is none.
type Role uint8

// The roles, each named after the field of Tool that lists its keys.
const (
	StatusKey Role = iota + 1
	NoteKey
	TrackingKey
	SharedKey
	OwnKey
)

// Manager is what a table knows of a field manager. Tool is nil if it is Unlisted.
type Manager struct {
	Class Class
	Tool  *Tool
}

// Key is what a table knows of a label or an annotation. Tool is nil if it has no Role.
type Key struct {
	Role Role
	Tool *Tool
}

// Table answers questions about a set of tools. It is never modified.
// A nil *Table holds the built-in tools.
type Table struct {
	tools []*Tool
	// layers has the user's tools, if any, and then the built-in ones.
	layers []*layer
}

type layer struct {
	managers, appliers index[Manager]
	keys               index[Key]
}

var builtin = sync.OnceValue(func() *Table { return new(Table).with(known) })

// New returns the built-in tools and more, which come first where two name one manager or key.
func New(more []Tool) *Table {
	if len(more) == 0 {
		return builtin()
	}
	return builtin().with(more)
}

func (t *Table) with(more []Tool) *Table {
	l := &layer{}
	var added []*Tool
	for _, tool := range more {
		tool := &tool
		added = append(added, tool)
		l.appliers.add(tool.Appliers, Manager{Deployer, tool})
		l.managers.add(tool.People, Manager{Person, tool})
		l.managers.add(tool.Deployers, Manager{Deployer, tool})
		l.managers.add(tool.Controllers, Manager{Controller, tool})
		l.keys.add(tool.StatusKeys, Key{StatusKey, tool})
		l.keys.add(tool.NoteKeys, Key{NoteKey, tool})
		l.keys.add(tool.TrackingKeys, Key{TrackingKey, tool})
		l.keys.add(tool.SharedKeys, Key{SharedKey, tool})
		l.keys.add(tool.OwnKeys, Key{OwnKey, tool})
	}
	return &Table{tools: append(added, t.tools...), layers: append([]*layer{l}, t.layers...)}
}

func (t *Table) orBuiltin() *Table {
	if t == nil {
		return builtin()
	}
	return t
}

// All yields each tool, the user's first. None may be modified.
func (t *Table) All() iter.Seq[*Tool] { return slices.Values(t.orBuiltin().tools) }

// Manager classes a field manager by its name, and by whether it made a server-side apply.
func (t *Table) Manager(name string, apply bool) Manager {
	for _, l := range t.orBuiltin().layers {
		// A client that names no manager gets its program's file name.
		for _, name := range []string{strings.TrimSuffix(name, ".exe"), name} {
			if m, ok := l.appliers.find(name); ok && apply {
				return m
			}
			if m, ok := l.managers.find(name); ok {
				return m
			}
		}
	}
	return Manager{Class: Unlisted}
}

// Key tells whose bookkeeping a label or an annotation is.
func (t *Table) Key(key string) Key {
	for _, l := range t.orBuiltin().layers {
		if k, ok := l.keys.find(key); ok {
			return k
		}
	}
	return Key{}
}

// IsStamp reports whether a label or an annotation has the value by which some tool tracks its objects.
func (t *Table) IsStamp(key, value string) bool {
	return t.anyTool(func(tool *Tool) bool {
		return slices.ContainsFunc(tool.Stamps, func(m Mark) bool { return m.Key == key && m.accepts(value) })
	})
}

// IsStatusField reports whether a path, as the report prints it, is in one of a kind's StatusFields.
func (t *Table) IsStatusField(kind schema.GroupKind, path fmt.Stringer) bool {
	for _, tool := range t.orBuiltin().tools {
		for _, f := range tool.StatusFields {
			if !wildcard.Match(f.Kind, kind.String()) {
				continue
			}
			rest, ok := strings.CutPrefix(path.String(), f.Path)
			if ok && (rest == "" || rest[0] == '.' || rest[0] == '[') {
				return true
			}
		}
	}
	return false
}

func (t *Table) anyTool(is func(*Tool) bool) bool {
	return slices.ContainsFunc(t.orBuiltin().tools, is)
}

// DeployedBy names the tool whose tracking key or stamp an object bears, or returns "".
func (t *Table) DeployedBy(meta Metadata) string {
	var marked []*Tool
	for _, values := range []map[string]string{meta.Labels, meta.Annotations} {
		for key := range values {
			if k := t.Key(key); k.Role == TrackingKey {
				marked = append(marked, k.Tool)
			}
		}
	}
	for tool := range t.All() {
		if slices.Contains(marked, tool) || FindMark(tool.Stamps, meta) != "" {
			return tool.Name
		}
	}
	return ""
}

// KeepMark returns the mark that protects an object from deletion, as "key: value", or "".
func (t *Table) KeepMark(meta Metadata) string {
	_, mark := t.find(meta, func(tool *Tool) []Mark { return tool.Keep })
	return mark
}

// CreateOnlyMark returns the mark by which a manifest asks to be applied only once, or "".
func (t *Table) CreateOnlyMark(meta Metadata) string {
	_, mark := t.find(meta, func(tool *Tool) []Mark { return tool.CreateOnly })
	return mark
}

// PatchTool returns the tool whose mark says that a manifest is only part of its object, or "".
func (t *Table) PatchTool(meta Metadata) string {
	tool, _ := t.find(meta, func(tool *Tool) []Mark { return tool.Patches })
	return tool
}

// Hook returns the tool that does not keep a manifest in the cluster, and its mark. Both are "" if there is none.
func (t *Table) Hook(meta Metadata) (tool, mark string) {
	return t.find(meta, func(tool *Tool) []Mark { return tool.Hooks })
}

// IsDocument reports whether a kind configures a tool, and never reaches a cluster.
func (t *Table) IsDocument(kind schema.GroupKind) bool {
	name := kind.String()
	return t.anyTool(func(tool *Tool) bool { return wildcard.MatchAny(tool.Documents, name) })
}

func (t *Table) find(meta Metadata, marks func(*Tool) []Mark) (tool, mark string) {
	if len(meta.Labels)+len(meta.Annotations) == 0 {
		return "", ""
	}
	for _, tool := range t.orBuiltin().tools {
		if mark := FindMark(marks(tool), meta); mark != "" {
			return tool.Name, mark
		}
	}
	return "", ""
}
