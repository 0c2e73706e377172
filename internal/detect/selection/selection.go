// Package selection narrows a command to some objects, by --only and --selector.
package selection

import (
	"fmt"
	"path"
	"slices"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/driftd/driftd/internal/report"
	"github.com/driftd/driftd/internal/wildcard"
	"github.com/driftd/driftd/pkg/informer"
	"github.com/driftd/driftd/pkg/object"
)

// Selection chooses the objects that match any of its patterns, and its label selector. It is safe for concurrent use.
type Selection struct {
	labels labels.Selector

	mu       sync.Mutex
	patterns []pattern
	kinds    Kinds // that the patterns were resolved with
	used     bool
}

// pattern is one [NAMESPACE/]KIND/NAME. Each part is a glob.
type pattern struct {
	text                  string
	namespace, kind, name string
	// resolved is the kind that the server knows by that name, which may be a plural or a short name.
	resolved schema.GroupKind
	used     bool
}

// Parse reads the flags' values. It returns nil if both are empty.
func Parse(only []string, selector string) (*Selection, error) {
	if len(only) == 0 && selector == "" {
		return nil, nil
	}
	parsed, err := labels.Parse(selector)
	if err != nil {
		return nil, fmt.Errorf("--selector %q: %w", selector, err)
	}
	s := &Selection{labels: parsed}
	for _, text := range only {
		parts := strings.Split(text, "/")
		if len(parts) == 2 {
			parts = slices.Insert(parts, 0, "*")
		}
		if len(parts) != 3 || slices.Contains(parts, "") {
			const want = "KIND/NAME or NAMESPACE/KIND/NAME, as in deploy/web or 'shop/*/*'"
			return nil, fmt.Errorf("--only %q: want %s", text, want)
		}
		for _, part := range parts {
			if _, err := path.Match(part, ""); err != nil {
				return nil, fmt.Errorf("--only %q: %w", text, err)
			}
		}
		kind := strings.ToLower(parts[1])
		s.patterns = append(s.patterns, pattern{text: text, namespace: parts[0], kind: kind, name: parts[2]})
	}
	return s, nil
}

// Clone returns a copy of a selection that has not been used, for another cluster. That of nil is nil.
func (s *Selection) Clone() *Selection {
	if s == nil {
		return nil
	}
	return &Selection{labels: s.labels, patterns: slices.Clone(s.patterns)}
}

// Kinds knows the server's names for its kinds. *informer.Discovery is one.
type Kinds interface {
	Find(name string) (informer.Resource, error)
}

// Matches reports whether an object with these labels is selected. While kinds is nil, any
// kind matches, so that an object shows as unknown instead of vanishing with its error.
func (s *Selection) Matches(kinds Kinds, id object.ID, set map[string]string) bool {
	if !s.labels.Matches(labels.Set(set)) {
		return false
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	matched := len(s.patterns) == 0
	s.resolve(kinds)
	for i := range s.patterns {
		if p := &s.patterns[i]; p.matches(id, kinds == nil) {
			matched, p.used = true, true
		}
	}
	s.used = s.used || matched
	return matched
}

// MayMatch reports whether any object of a kind could be selected.
func (s *Selection) MayMatch(kinds Kinds, kind schema.GroupKind) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.resolve(kinds)
	return len(s.patterns) == 0 || slices.ContainsFunc(s.patterns, func(p pattern) bool { return p.matchesKind(kind) })
}

// resolve looks up each pattern's kind. It is called with mu held.
func (s *Selection) resolve(kinds Kinds) {
	if kinds == nil || kinds == s.kinds {
		return
	}
	s.kinds = kinds
	for i := range s.patterns {
		resource, _ := kinds.Find(s.patterns[i].kind) // a glob, or a kind that is not served, is matched by name
		s.patterns[i].resolved = resource.GroupKind()
	}
}

func (p pattern) matches(id object.ID, anyKind bool) bool {
	return wildcard.MatchGlob(p.namespace, id.Namespace) && wildcard.MatchGlob(p.name, id.Name) &&
		(anyKind || p.matchesKind(id.GroupKind()))
}

func (p pattern) matchesKind(kind schema.GroupKind) bool {
	if p.resolved == kind {
		return true
	}
	// As in kubectl, service/web is no Knative Service. Only a built-in group has no dot.
	if !p.resolved.Empty() && !strings.Contains(p.resolved.Group, ".") && strings.Contains(kind.Group, ".") {
		return false
	}
	name := strings.ToLower(kind.Kind)
	if strings.Contains(p.kind, ".") {
		name += "." + kind.Group
	}
	return wildcard.MatchGlob(p.kind, name)
}

// Unmatched returns an error that names each part of the selection that has matched
// no object, such as a misspelled name.
func (s *Selection) Unmatched() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	var unused []string
	for _, p := range s.patterns {
		if !p.used {
			unused = append(unused, "--only "+p.text)
		}
	}
	if s.used && len(unused) == 0 {
		return nil
	}
	if !s.labels.Empty() {
		unused = append(unused, "--selector "+s.labels.String())
	}
	return fmt.Errorf("no object matches %s", strings.Join(unused, " "))
}

// NamesOnly reports whether the selection is a list of names, with no glob, and each is among these objects.
func (s *Selection) NamesOnly(objects []*report.Object) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, p := range s.patterns {
		isNamed := func(o *report.Object) bool { return p.matches(o.ID(), false) }
		if wildcard.IsGlob(p.text) || !slices.ContainsFunc(objects, isNamed) {
			return false
		}
	}
	return len(s.patterns) > 0
}

// Names returns every name that a selected object can have.
// It returns nil if that is not known, and for a nil Selection.
func (s *Selection) Names() (names []string) {
	if s == nil {
		return nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, p := range s.patterns {
		if strings.ContainsAny(p.name, `*?[\`) {
			return nil
		}
		names = append(names, p.name)
	}
	return names
}

// UnknownKind returns a pattern that has matched nothing and names no kind that is known, or "".
func (s *Selection) UnknownKind() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, p := range s.patterns {
		if !p.used && p.resolved.Empty() && !wildcard.IsGlob(p.kind) {
			return p.text
		}
	}
	return ""
}
