package kustomize

import (
	"cmp"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/types"

	"github.com/driftd/driftd/pkg/manifest"
)

// remote matches all that kustomize would fetch by HTTP or clone with git.
var remote = regexp.MustCompile(`(?i)^(git::|https?:|[a-z][a-z0-9+.-]*://|[a-z][a-z0-9-]*@[^/:]*[/:]|github\.com[/:])`)

// checkReferences visits the folders that f lists. It returns an error for the first entry that is remote,
// missing, off limits or part of a cycle: kustomize's own would have no line. chain leads from the top to f.
func (k *Kustomization) checkReferences(f *folder, chain []*folder) *manifest.Error {
	var first *manifest.Error
	if len(f.spec.HelmCharts) > 0 {
		first = notBuilt(f.lineOf("helmChart"), messageHelm)
	}
	for _, entry := range references(&f.spec) {
		if err := k.checkReference(f, entry, chain); err != nil && first == nil {
			err.Source.Line = f.lineOf(entry)
			first = err
		}
	}
	return first
}

func (k *Kustomization) checkReference(f *folder, entry string, chain []*folder) *manifest.Error {
	if remote.MatchString(entry) {
		return notBuilt(0, messageRemote) // a URL is not quoted: it may hold a token
	}
	resolved, isDir, err := k.options.FS.LookUp(join(f.dir, entry))
	switch {
	case err != nil:
		return failed(0, "%s: %w", describe(entry), err)
	case resolved == "":
		return failed(0, "%s does not exist", describe(entry))
	case !isDir:
		return nil
	}
	k.Bases[resolved] = k.Bases[resolved] || slices.Contains(f.spec.Resources, entry)
	if start := slices.IndexFunc(chain, func(parent *folder) bool { return parent.dir == resolved }); start >= 0 {
		k.Cyclic = true
		var names []string
		for _, member := range slices.Concat(chain[start:], chain[start:start+1]) {
			names = append(names, k.options.Name(filepath.Dir(member.listed)))
		}
		return failed(0, "a cycle of kustomizations: %s", strings.Join(names, " -> "))
	}
	k.visit(resolved, f.listedPath(entry), chain)
	return nil
}

// listedPath returns the path of an entry as users know it.
func (f *folder) listedPath(entry string) string { return join(filepath.Dir(f.listed), entry) }

// lineOf returns the first line that has word, or 0.
func (f *folder) lineOf(word string) int {
	before, _, found := strings.Cut(f.text, word)
	if !found {
		return 0
	}
	return 1 + strings.Count(before, "\n")
}

var plainPath = regexp.MustCompile(`^[\w./-]*(\.(ya?ml|json|env)|\.\./[\w./-]*)$`)

// describe quotes only what is plainly a path, and not a literal in the wrong list.
func describe(entry string) string {
	if plainPath.MatchString(entry) {
		return entry
	}
	return "the file or folder listed here"
}

// references returns the files and folders that a kustomization lists.
//
//nolint:staticcheck // Users still write the deprecated fields.
func references(spec *types.Kustomization) []string {
	entries := slices.Concat(spec.Generators, spec.Transformers, spec.Validators)
	for _, patch := range spec.PatchesStrategicMerge {
		entries = append(entries, string(patch))
	}
	entries = slices.Concat(spec.Resources, spec.Components, pathsOf(entries), spec.Crds, spec.Configurations)
	entries = append(entries, spec.OpenAPI["path"])
	for _, patch := range slices.Concat(spec.Patches, spec.PatchesJson6902) {
		entries = append(entries, patch.Path)
	}
	for _, replacement := range spec.Replacements {
		entries = append(entries, replacement.Path)
	}
	for _, generator := range generators(spec) {
		entries = append(entries, generator.EnvSources...)
		for _, source := range generator.FileSources {
			key, file, _ := strings.Cut(source, "=")
			entries = append(entries, cmp.Or(file, key))
		}
	}
	return slices.DeleteFunc(entries, func(entry string) bool { return entry == "" })
}

// isInline reports whether an entry is an object written in place, and not a path.
func isInline(entry string) bool { return strings.ContainsAny(entry, "\n{") }

func pathsOf(entries []string) []string { return slices.DeleteFunc(slices.Clone(entries), isInline) }

type generator struct {
	kind string
	types.GeneratorArgs
}

func generators(spec *types.Kustomization) []generator {
	var all []generator
	for _, g := range spec.ConfigMapGenerator {
		all = append(all, generator{"ConfigMap", g.GeneratorArgs})
	}
	for _, g := range spec.SecretGenerator {
		all = append(all, generator{"Secret", g.GeneratorArgs})
	}
	return all
}
