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
			return nil, fmt.Errorf("--only %q: want KIND/NAME or NAMESPACE/KIND/NAME, as in deploy/web or 'shop/*/*'", text)
		}
		for _, part := range parts {
			if _, err := path.Match(part, ""); err != nil {
				return nil, fmt.Errorf("--only %q: %w", text, err)
			}
		}
		s.patterns = append(s.patterns, pattern{text: text, namespace: parts[0], kind: strings.ToLower(parts[1]), name: parts[2]})
	}
	return s, nil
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
	for i := range s.patterns {
		p := &s.patterns[i]
		if kinds != nil && kinds != s.kinds {
			resource, _ := kinds.Find(p.kind) // a glob, or a kind that is not served, is matched by name
			p.resolved = schema.GroupKind{Group: resource.Group, Kind: resource.Kind}
		}
		if p.matches(id, kinds == nil) {
			matched, p.used = true, true
		}
	}
	s.kinds, s.used = kinds, s.used || matched
	return matched
}

func (p pattern) matches(id object.ID, anyKind bool) bool {
	glob := func(pattern, text string) bool {
		matched, _ := path.Match(pattern, text) // Parse has checked the pattern
		return matched
	}
	kind := strings.ToLower(id.Kind)
	if strings.Contains(p.kind, ".") {
		kind += "." + id.Group
	}
	return glob(p.namespace, id.Namespace) && glob(p.name, id.Name) && (anyKind || p.resolved == id.GroupKind() || glob(p.kind, kind))
}

// Unmatched returns an error that names each part of the selection that has matched no object, such as a misspelled name.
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
