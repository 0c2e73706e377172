package helm

import (
	"bytes"
	"regexp"
	"slices"
	"strings"

	"github.com/driftd/driftd/pkg/manifest"
)

// bearsOnOthers finds the kinds that bear on objects without naming them: a Secret's
// values are hidden wherever they turn up, and a Namespace's marks hold for all that is in it.
var bearsOnOthers = regexp.MustCompile(`kind["']?\s*:\s*["']?(Secret|Namespace)\b`)

// escapedNamespace finds a namespace whose name a search of the text would miss.
var escapedNamespace = regexp.MustCompile(`namespace["']?\s*:\s*"[^"]*\\`)

// documentFilter tells from their text which documents need parsing. The zero value keeps all.
type documentFilter struct {
	// names, if set, find the documents that may bear on some named objects.
	names []*regexp.Regexp
	// withoutCRDs is set if none of the names can be a CRD's.
	withoutCRDs bool
	// namespace, if set, is one that a release must deploy to.
	namespace string
}

func newDocumentFilter(names []string) documentFilter {
	if len(names) == 0 {
		return documentFilter{}
	}
	patterns := []*regexp.Regexp{bearsOnOthers}
	for _, name := range names { // not one expression, since only one that starts with a literal is fast
		patterns = append(patterns, regexp.MustCompile(regexp.QuoteMeta(strings.ToValidUTF8(name, ""))+`($|[^\w-])`))
	}
	hasGroup := func(name string) bool { return strings.Contains(name, ".") }
	return documentFilter{names: patterns, withoutCRDs: !slices.ContainsFunc(names, hasGroup)}
}

// forRecord adds the namespace that is asked for, if only the record's own text could put its release in scope.
func (f documentFilter) forRecord(r record, o *Options) documentFilter {
	if r.status == deployed && !o.includesByName(r.release) {
		f.namespace = o.Scope.Namespace
	}
	return f
}

// rulesOut reports whether a release cannot have an object in the filter's namespace.
func (f documentFilter) rulesOut(p payload) bool {
	return f.namespace != "" && p.Namespace != f.namespace &&
		!bytes.Contains(p.Manifest, []byte(f.namespace)) && !escapedNamespace.Match(p.Manifest)
}

func (f documentFilter) keeps(text string) bool {
	return slices.ContainsFunc(f.names, func(r *regexp.Regexp) bool { return r.MatchString(text) })
}

// allOrNone returns the files of crds/ if it keeps any, since whether one CRD is judged depends on the others.
func (f documentFilter) allOrNone(files map[string][]byte) map[string][]byte {
	for _, file := range files {
		if f.names == nil || f.keeps(string(file)) {
			return files
		}
	}
	return nil
}

// narrow returns a manifest with blank lines in place of the documents that are not kept. The shortest
// stays in any case, because a release's objects tell whether Flux installs it, and so which of its values to hide.
func (f documentFilter) narrow(text []byte) []byte {
	if f.names == nil {
		return text
	}
	var documents []manifest.Section
	for section := range manifest.Sections(string(text)) {
		if strings.Contains(section.Text, "kind") {
			documents = append(documents, section)
		}
	}
	if len(documents) == 0 {
		return text
	}
	shortest := slices.MinFunc(documents, func(a, b manifest.Section) int { return len(a.Text) - len(b.Text) })
	var kept []byte
	lines := 0
	for _, d := range documents {
		if d.Offset != shortest.Offset && !f.keeps(d.Text) {
			continue
		}
		if d.Before > lines {
			kept = append(append(kept, bytes.Repeat([]byte("\n"), d.Before-lines-1)...), "---\n"...)
		}
		kept, lines = append(kept, d.Text...), d.Before+strings.Count(d.Text, "\n")
	}
	return kept
}
