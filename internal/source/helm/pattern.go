package helm

import (
	"fmt"
	"slices"
	"strings"

	"github.com/driftd/driftd/internal/appname"
	"github.com/driftd/driftd/internal/source"
	"github.com/driftd/driftd/internal/wildcard"
)

// releaseID names a release by the namespace that holds its records.
type releaseID struct{ namespace, name string }

func (id releaseID) String() string { return id.namespace + "/" + id.name }

// application is the release's name in the report, and the file name in its objects' sources.
func (id releaseID) application() string { return appname.Helm.Name(id.namespace, id.name) }

// Pattern selects releases by globs of their namespace and their name.
type Pattern struct {
	namespace, name string
	// unwritten is set for Any.
	unwritten bool
}

// Any stands for --helm-releases with no value. It selects every release in the source's Scope.
func Any() Pattern { return Pattern{namespace: "*", name: "*", unwritten: true} }

// Names reports whether a pattern other than Any selects the application with this name.
func Names(patterns []Pattern, application string) bool {
	tool, release := appname.Split(application)
	return tool == appname.Helm && slices.ContainsFunc(patterns, func(p Pattern) bool {
		return !p.unwritten && p.matches(releaseID{release.Namespace, release.Name})
	})
}

// ParsePatterns reads values of --helm-releases.
func ParsePatterns(texts []string) ([]Pattern, error) {
	var patterns []Pattern
	for _, text := range texts {
		if text == "*" {
			text = "*/*"
		}
		namespace, name, _ := strings.Cut(text, "/")
		if namespace == "" || name == "" || strings.Contains(name, "/") {
			return nil, fmt.Errorf(
				"--helm-releases=%s: write NAMESPACE/NAME, such as shop/web, 'shop/*' or '*/web'", text)
		}
		if !wildcard.IsValidGlob(namespace) || !wildcard.IsValidGlob(name) {
			return nil, fmt.Errorf("--helm-releases=%s: not a valid glob", text)
		}
		if !wildcard.IsNamespace(namespace) {
			return nil, fmt.Errorf("--helm-releases=%s: %s cannot be the name of a namespace", text, namespace)
		}
		patterns = append(patterns, Pattern{namespace: namespace, name: name})
	}
	return patterns, nil
}

func (p Pattern) String() string { return p.namespace + "/" + p.name }

// Namespace returns the one namespace that the pattern selects, or "" if it may select many.
func (p Pattern) Namespace() string {
	if wildcard.IsGlob(p.namespace) {
		return ""
	}
	return p.namespace
}

// NamespaceWithin is Namespace, for a source with this scope.
func (p Pattern) NamespaceWithin(scope source.Scope) string {
	if p.unwritten {
		return scope.Namespace
	}
	return p.Namespace()
}

// Unmatched returns the patterns, other than Any, that select none of the applications with these names.
func Unmatched(patterns []Pattern, applications []string) []Pattern {
	return slices.DeleteFunc(slices.Clone(patterns), func(p Pattern) bool {
		selects := func(name string) bool { return Names([]Pattern{p}, name) }
		return p.unwritten || slices.ContainsFunc(applications, selects)
	})
}

func (p Pattern) matches(id releaseID) bool {
	return wildcard.MatchGlob(p.namespace, id.namespace) && wildcard.MatchGlob(p.name, id.name)
}

func anyMatches(patterns []Pattern, id releaseID) bool {
	return slices.ContainsFunc(patterns, func(p Pattern) bool { return p.matches(id) })
}
