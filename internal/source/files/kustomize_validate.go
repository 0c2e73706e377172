package files

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/types"

	"github.com/driftd/driftd/pkg/manifest"
)

// remote matches all that kustomize would fetch by HTTP or clone with git.
var remote = regexp.MustCompile(`(?i)^(git::|https?:|[a-z][a-z0-9+.-]*://|[a-z][a-z0-9-]*@[^/:]*[/:]|github\.com[/:])`)

func unmarshalKustomization(data []byte, spec *types.Kustomization) *manifest.Error {
	if err := spec.Unmarshal(data); err != nil {
		return manifest.Errorf(0, manifest.ReasonKustomize, "%s", explainKustomize(err))
	}
	spec.FixKustomization()
	return nil
}

// validateKustomization returns the kustomization in data as kustomize is to see it. Errors have their line in text.
//
//nolint:staticcheck // Users still write the deprecated fields.
func (k *kustomizer) validateKustomization(path, dir, text string, data []byte) ([]byte, *manifest.Error) {
	var spec types.Kustomization
	if err := unmarshalKustomization(data, &spec); err != nil {
		return nil, err
	}
	if edited := k.job.edited != nil && dir == k.dir; !edited && spec.CheckEmpty() != nil {
		return nil, manifest.Errorf(0, manifest.ReasonKustomize, "the kustomization is empty")
	}
	if dir == k.dir {
		k.top, k.component = path, spec.Kind == types.ComponentKind
		k.keepOrigin = slices.Contains(spec.BuildMetadata, types.OriginAnnotations)
		if k.unsorted = spec.SortOptions == nil; k.unsorted {
			spec.SortOptions = &types.SortOptions{Order: types.FIFOSortOrder}
		}
	}
	if len(spec.OpenAPI) > 0 || len(spec.Vars) > 0 {
		if k.needsAlone = true; !k.alone {
			return nil, manifest.Errorf(0, manifest.ReasonKustomize, "the build must run alone") // it is started again
		}
		k.warnings.install()
	}
	if err := k.validateReferences(&spec, dir, text); err != nil {
		return nil, err
	}
	if err := k.checkGrowth(&spec, dir); err != nil {
		return nil, err
	}
	spec.BuildMetadata = append(spec.BuildMetadata, types.OriginAnnotations)
	err := replaceDeprecated(&spec)
	if err == nil {
		data, err = json.Marshal(spec)
	}
	if err != nil {
		return nil, manifest.Errorf(0, manifest.ReasonKustomize, "%s", explainKustomize(err))
	}
	return data, nil
}

// validateReferences notes what a kustomization lists, and refuses what is remote, missing, outside the repository or part of a cycle.
//
//nolint:staticcheck // Users still write the deprecated fields.
func (k *kustomizer) validateReferences(spec *types.Kustomization, dir, text string) *manifest.Error {
	line := func(word string) int {
		if at := strings.Index(text, word); at >= 0 {
			return 1 + strings.Count(text[:at], "\n")
		}
		return 0
	}
	// Bases first: they must be known as bases even if this kustomization is refused.
	for _, entry := range slices.Concat(spec.Resources, spec.Components) {
		if k.leavesRepository(relativeTo(dir, entry)) {
			continue
		}
		if resolved, isDir := k.find(dir, entry); isDir {
			k.bases[resolved] = k.bases[resolved] || slices.Contains(spec.Resources, entry)
		} else if _, known := k.resources[resolved]; !known && resolved != "" {
			k.resources[resolved] = new(manifest.Snapshot)
		}
	}
	if len(spec.HelmCharts) > 0 {
		return notBuilt(line("helmChart"), "the kustomization has helmCharts, which driftd does not render: kubectl kustomize --enable-helm DIR | driftd check -")
	}
	var configs []string
	for _, entry := range slices.Concat(spec.Generators, spec.Transformers, spec.Validators) {
		if inline, err := validateConfigText(entry); err != nil {
			return err
		} else if !inline {
			configs = append(configs, entry)
		}
	}
	for _, entry := range slices.Concat(spec.Resources, spec.Components, configs, listedFiles(spec)) {
		// A URL is not quoted: it may hold a token.
		if remote.MatchString(entry) {
			return notBuilt(line(entry), errRemote)
		}
		if k.leavesRepository(relativeTo(dir, entry)) {
			return manifest.Errorf(line(entry), manifest.ReasonKustomize, "%s: %w", describeEntry(entry), manifest.ErrOutside)
		}
		resolved, isDir := k.find(dir, entry)
		if resolved == "" {
			return manifest.Errorf(line(entry), manifest.ReasonKustomize, "%s does not exist", describeEntry(entry))
		}
		if !isDir || slices.Contains(k.includes[dir], resolved) {
			continue
		}
		if folders := k.cycle(resolved, dir, map[string]bool{}); folders != nil {
			k.cyclic = true
			return manifest.Errorf(line(entry), manifest.ReasonKustomize, "a cycle of kustomizations: %s -> %s", k.relative(dir), strings.Join(folders, " -> "))
		}
		k.includes[dir] = append(k.includes[dir], resolved)
	}
	for _, entry := range spec.PatchesStrategicMerge { // each a file or a patch
		if remote.MatchString(string(entry)) {
			return notBuilt(line(string(entry)), errRemote)
		}
	}
	for _, entry := range configs {
		if err := k.validateConfigPath(k.find(dir, entry)); err != nil {
			return err
		}
	}
	return nil
}

const errRemote = "a remote base or file, which driftd does not fetch: copy it into the repository (kustomize localize), " +
	"or pipe kubectl kustomize to driftd check -"

var plainPath = regexp.MustCompile(`^[\w./-]*(\.(ya?ml|json|env)|\.\./[\w./-]*)$`)

// describeEntry quotes only what is plainly a path, and not a literal in the wrong list.
func describeEntry(entry string) string {
	if plainPath.MatchString(entry) {
		return entry
	}
	return "the file or folder listed here"
}

// cycle returns the folders that lead from one back to another through their
// kustomizations, both included, or nil. It skips the folders in seen.
func (k *kustomizer) cycle(from, to string, seen map[string]bool) []string {
	if from == to {
		return []string{k.relative(to)}
	}
	if seen[from] {
		return nil
	}
	seen[from] = true
	for _, next := range k.includes[from] {
		if rest := k.cycle(next, to, seen); rest != nil {
			return append([]string{k.relative(from)}, rest...)
		}
	}
	return nil
}

// listedFiles returns the entries of spec that can only be files.
//
//nolint:staticcheck // Users still write the deprecated fields.
func listedFiles(spec *types.Kustomization) []string {
	files := slices.Concat(spec.Crds, spec.Configurations, []string{spec.OpenAPI["path"]})
	for _, patch := range slices.Concat(spec.Patches, spec.PatchesJson6902) {
		files = append(files, patch.Path)
	}
	for _, replacement := range spec.Replacements {
		files = append(files, replacement.Path)
	}
	for _, generator := range spec.ConfigMapGenerator {
		files = append(files, sourceFiles(generator.KvPairSources)...)
	}
	for _, generator := range spec.SecretGenerator {
		files = append(files, sourceFiles(generator.KvPairSources)...)
	}
	return slices.DeleteFunc(files, func(file string) bool { return file == "" })
}

func sourceFiles(sources types.KvPairSources) []string {
	files := slices.Clone(sources.EnvSources)
	for _, source := range sources.FileSources {
		if _, file, named := strings.Cut(source, "="); named {
			source = file
		}
		files = append(files, source)
	}
	return files
}
