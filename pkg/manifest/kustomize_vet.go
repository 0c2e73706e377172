package manifest

import (
	"bytes"
	"cmp"
	"encoding/json"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/filesys"
)

// remote matches all that kustomize would fetch by HTTP or clone with git.
var remote = regexp.MustCompile(`(?i)^(git::|https?:|[a-z][a-z0-9+.-]*://|[a-z][a-z0-9-]*@[^/:]*[/:]|github\.com[/:])`)

// CleanedAbs is kustomize's first step towards any file or folder. Its own
// version ends the process if a folder goes while it looks.
func (k *kustomizer) CleanedAbs(path string) (filesys.ConfirmedDir, string, error) {
	k.asked = path
	switch resolved, isDir := k.find(k.dir, path); {
	case resolved == "":
		return "", "", fs.ErrNotExist
	case isDir:
		return filesys.ConfirmedDir(resolved), "", nil
	default:
		return filesys.ConfirmedDir(filepath.Dir(resolved)), filepath.Base(resolved), nil
	}
}

// ReadFile hands kustomize an input, unless it is refused. After one refusal it hands over nothing.
func (k *kustomizer) ReadFile(path string) ([]byte, error) {
	k.muffler.muteStderr(false)
	if k.refusal == nil {
		data, err := k.vet(path)
		if err == nil {
			return data, nil
		}
		if k.refusal == nil {
			k.refusal = err.in(k.name(path))
		}
	}
	return nil, k.refusal
}

func (k *kustomizer) vet(path string) ([]byte, *Error) {
	var buffer bytes.Buffer
	v, err := readFile(path, &buffer)
	k.files[path] = v
	if err != nil {
		return nil, err
	}
	data := buffer.Bytes()
	_, resource := k.resources[path]
	dir, isKustomization := k.kustomizationDir(path)
	if !resource && !isKustomization && !k.configs[path] {
		// A patch, or a generator's input, which must stay as it is, byte for byte.
		if !isManifestName(path) {
			return data, nil
		}
		return data, k.parser.parse("", data).firstError(ReasonLimit)
	}

	text, err := decodeText(data)
	if err != nil {
		return nil, err
	}
	c := k.parser.parse(k.name(path), data)
	if err := cmp.Or(c.firstError(ReasonLimit), c.firstError(ReasonSyntax)); err != nil {
		return nil, err
	}
	switch {
	case isKustomization:
		return k.vetKustomization(path, dir, text)
	case k.configs[path]:
		if _, err := vetConfigText(text); err != nil {
			return nil, err
		}
	}
	if resource {
		k.resources[path] = c
	}
	return []byte(text), nil
}

func (c content) firstError(reason string) *Error {
	if i := slices.IndexFunc(c.errors, func(e *Error) bool { return e.Reason == reason }); i >= 0 {
		return c.errors[i]
	}
	return nil
}

// kustomizationDir returns the folder that the file at resolved is the kustomization of, if any.
// Links hide both its name and its folder.
func (k *kustomizer) kustomizationDir(resolved string) (string, bool) {
	if k.lookups[k.asked] == resolved && isKustomizationName(filepath.Base(k.asked)) {
		dir := filepath.Dir(k.asked)
		_, isBase := k.bases[dir]
		return dir, isBase || dir == k.dir
	}
	return "", false
}

// vetKustomization returns the kustomization as kustomize is to see it.
//
//nolint:staticcheck // Users still write the deprecated fields.
func (k *kustomizer) vetKustomization(path, dir, text string) ([]byte, *Error) {
	var spec types.Kustomization
	if err := spec.Unmarshal([]byte(text)); err != nil {
		return nil, errorAt(0, ReasonKustomize, "%s", explainKustomize(err))
	}
	spec.FixKustomization()
	if spec.CheckEmpty() != nil {
		return nil, errorAt(0, ReasonKustomize, "the kustomization is empty")
	}
	if err := k.vetReferences(&spec, dir, text); err != nil {
		return nil, err
	}
	if dir == k.dir {
		k.top, k.component = path, spec.Kind == types.ComponentKind
		k.keepOrigin = slices.Contains(spec.BuildMetadata, types.OriginAnnotations)
	}
	spec.BuildMetadata = append(spec.BuildMetadata, types.OriginAnnotations)

	// This means the same, and draws no warning.
	if len(spec.CommonLabels) > 0 {
		spec.Labels = append(spec.Labels, types.Label{Pairs: spec.CommonLabels, IncludeSelectors: true})
	}
	spec.CommonLabels = nil
	k.muffler.muteStderr(len(*spec.CheckDeprecatedFields()) > 0)
	if len(spec.Vars) > 0 {
		k.muffler.filterLog()
	}
	data, err := json.Marshal(spec)
	if err != nil {
		return nil, errorAt(0, ReasonKustomize, "%s", explainKustomize(err))
	}
	return data, nil
}

// vetReferences notes what a kustomization lists, and refuses what is remote or missing.
//
//nolint:staticcheck // Users still write the deprecated fields.
func (k *kustomizer) vetReferences(spec *types.Kustomization, dir, text string) *Error {
	line := func(word string) int {
		if at := strings.Index(text, word); at >= 0 {
			return lineOf(text, at)
		}
		return 0
	}
	// Bases first: they must be known as bases even if this kustomization is refused.
	for _, entry := range slices.Concat(spec.Resources, spec.Components) {
		if resolved, isDir := k.find(dir, entry); isDir {
			k.bases[resolved] = k.bases[resolved] || slices.Contains(spec.Resources, entry)
		} else if _, known := k.resources[resolved]; !known && resolved != "" {
			k.resources[resolved] = content{}
		}
	}
	if len(spec.HelmCharts) > 0 {
		return errorAt(line("helmChart"), ReasonKustomize, "driftd does not run Helm: kubectl kustomize --enable-helm DIR | driftd check -")
	}
	var configs []string
	for _, entry := range slices.Concat(spec.Generators, spec.Transformers, spec.Validators) {
		if inline, err := vetConfigText(entry); err != nil {
			return err
		} else if !inline {
			configs = append(configs, entry)
		}
	}
	for _, entry := range slices.Concat(spec.Resources, spec.Components, configs, listedFiles(spec)) {
		// A URL is not quoted: it may hold a token.
		if remote.MatchString(entry) {
			return errorAt(line(entry), ReasonKustomize, "%s", errRemote)
		}
		if resolved, _ := k.find(dir, entry); resolved == "" {
			return errorAt(line(entry), ReasonKustomize, "%s does not exist", describeEntry(entry))
		}
	}
	for _, entry := range spec.PatchesStrategicMerge { // each a file or a patch
		if remote.MatchString(string(entry)) {
			return errorAt(line(string(entry)), ReasonKustomize, "%s", errRemote)
		}
	}
	for _, entry := range configs {
		if err := k.vetConfigPath(k.find(dir, entry)); err != nil {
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

func (k *kustomizer) find(dir, entry string) (resolved string, isDir bool) {
	resolved = k.lookUp(relativeTo(dir, entry))
	info, err := os.Stat(resolved)
	return resolved, err == nil && info.IsDir()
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
