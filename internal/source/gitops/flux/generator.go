package flux

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"regexp"
	"strings"

	"helm.sh/helm/v4/pkg/chart/v2/loader"
	"sigs.k8s.io/yaml"

	"github.com/driftd/driftd/internal/source/files"
	"github.com/driftd/driftd/internal/source/gitops/build"
	"github.com/driftd/driftd/internal/source/glob"
	"github.com/driftd/driftd/pkg/manifest"
	"github.com/driftd/driftd/pkg/object"
)

const externalArtifact = "ExternalArtifact"

// generator is an ArtifactGenerator.
type generator struct {
	Spec struct {
		Sources []struct {
			reference
			Alias string `json:"alias"`
		} `json:"sources"`
		PathPattern string `json:"pathPattern"`
		Artifacts   []struct {
			Name string          `json:"name"`
			Copy []copyOperation `json:"copy"`
		} `json:"artifacts"`
	} `json:"spec"`
}

type copyOperation struct {
	From     string   `json:"from"`
	To       string   `json:"to"`
	Exclude  []string `json:"exclude"`
	Strategy string   `json:"strategy"`
}

// generate returns the files of an ExternalArtifact, as source-watcher would gather them.
func (b *builder) generate(ctx context.Context, id object.ID, depth int) (*artifact, error) {
	isBeside := func(other object.ID) bool { return other.Namespace == id.Namespace }
	for _, d := range b.Select(ctx, ArtifactGenerator, isBeside) {
		var g generator
		if err := d.Decode(&g); err != nil {
			return nil, err
		}
		open := func(alias string) (*artifact, error) {
			if source, ok := g.source(alias); ok {
				return b.open(ctx, source, id.Namespace, depth+1)
			}
			return nil, fmt.Errorf("the %s has no source with the alias %q", d.ID, alias)
		}
		operations, err := g.operations(id.Name, open)
		if err != nil {
			return nil, err
		}
		if operations == nil {
			continue
		}
		inputs := fileMap{}
		for _, op := range operations {
			alias, pattern := splitAlias(op.From)
			from, err := open(alias)
			if err == nil {
				err = inputs.copy(ctx, from, pattern, op)
			}
			if err != nil {
				return nil, fmt.Errorf("the %s cannot copy %s: %w", d.ID, op.From, err)
			}
		}
		return inputs.artifact(), nil
	}
	return nil, build.Uncoveredf("no declared ArtifactGenerator makes its source, the %s", id)
}

func (g *generator) source(alias string) (reference, bool) {
	for _, source := range g.Spec.Sources {
		if source.Alias == alias {
			return source.reference, true
		}
	}
	return reference{}, false
}

var capture = regexp.MustCompile(`\{[^{}/]+\}`)

// operations returns the copies that make the artifact of that name, or nil if g makes no such artifact.
func (g *generator) operations(name string, open func(alias string) (*artifact, error)) ([]copyOperation, error) {
	matches := [][]string{nil} // for each folder that pathPattern finds, its placeholders and their values in turn
	if g.Spec.PathPattern != "" {
		alias, pattern := splitAlias(g.Spec.PathPattern)
		inputs, err := open(alias)
		if err != nil {
			return nil, err
		}
		matches, err = findCaptures(inputs, path.Clean(pattern))
		if err != nil {
			return nil, err
		}
	}
	for _, pairs := range matches {
		fill := strings.NewReplacer(pairs...).Replace
		for _, a := range g.Spec.Artifacts {
			if strings.ToLower(fill(a.Name)) != name {
				continue
			}
			operations := append([]copyOperation{}, a.Copy...)
			for i, op := range operations {
				operations[i].From, operations[i].To = fill(op.From), fill(op.To)
			}
			return operations, nil
		}
	}
	return nil, nil
}

func findCaptures(inputs *artifact, pattern string) (matches [][]string, _ error) {
	literals := capture.Split(pattern, -1)
	for i, literal := range literals {
		literals[i] = strings.ReplaceAll(regexp.QuoteMeta(literal), `\*`, `[^/]*`)
	}
	expression, err := regexp.Compile("^" + strings.Join(literals, "([^/]+)") + "$")
	if err != nil {
		return nil, fmt.Errorf("pathPattern: %w", err)
	}
	dirs, err := fs.Glob(build.FS{Inputs: inputs.Inputs}, capture.ReplaceAllString(pattern, "*"))
	for _, dir := range dirs {
		if values := expression.FindStringSubmatch(dir); values != nil && !build.IsFile(inputs.Inputs, dir) {
			var pairs []string
			for i, placeholder := range capture.FindAllString(pattern, -1) {
				pairs = append(pairs, placeholder, values[i+1])
			}
			matches = append(matches, pairs)
		}
	}
	return matches, err
}

// splitAlias splits "@alias/path".
func splitAlias(text string) (alias, path string) {
	alias, path, _ = strings.Cut(strings.TrimPrefix(text, "@"), "/")
	return alias, path
}

const globCharacters = "*?[]{"

// literalPrefix returns the folders of a pattern that come before its first wildcard.
func literalPrefix(pattern string) string {
	if i := strings.IndexAny(pattern, globCharacters); i >= 0 {
		pattern, _ = path.Split(pattern[:i])
	}
	return path.Clean(pattern)
}

// fileMap has the real file behind each path of an artifact that is gathered from others.
type fileMap map[string]files.File

func (m fileMap) artifact() *artifact { return &artifact{Inputs: files.NewView(m)} }

// copy does one operation, as cp would: "dir" arrives as a folder of that name,
// "dir/**" as its contents, and any other glob with its whole path.
func (m fileMap) copy(ctx context.Context, from *artifact, pattern string, op copyOperation) error {
	to, ok := strings.CutPrefix(op.To, "@artifact/")
	switch {
	case !ok:
		return errors.New("the destination must start with @artifact/")
	case op.Strategy == "Extract":
		return build.Uncoveredf("its ArtifactGenerator extracts an archive")
	}
	base := literalPrefix(pattern)
	if _, err := from.Stat(base); err != nil {
		return err
	}
	if !strings.ContainsAny(pattern, globCharacters) {
		if strings.HasSuffix(op.To, "/") || !build.IsFile(from.Inputs, base) || m.hasDir(to) {
			to = path.Join(to, path.Base(base))
		}
		return m.copyPath(ctx, from, base, to, base, op)
	}
	matches, err := fs.Glob(build.FS{Inputs: from.Inputs}, pattern)
	if err == nil && len(matches) == 0 {
		err = errors.New("no file matches")
	}
	for _, match := range matches {
		name := match
		if dir, contents := strings.CutSuffix(pattern, "/**"); contents {
			name = strings.TrimPrefix(match, dir+"/")
		}
		if err == nil && path.Base(match) != ".git" {
			err = m.copyPath(ctx, from, match, path.Join(to, name), base, op)
		}
	}
	return err
}

func (m fileMap) hasDir(dir string) bool {
	for file := range m {
		if strings.HasPrefix(file, path.Clean(dir)+"/") {
			return true
		}
	}
	return false
}

// copyPath copies a file or a folder. The patterns of op.Exclude may be relative to base.
func (m fileMap) copyPath(ctx context.Context, from *artifact, file, to, base string, op copyOperation) error {
	isExcluded := func(file string) (bool, error) {
		for _, pattern := range op.Exclude {
			matches, err := glob.Filter(ctx, glob.Path, pattern, []string{
				file, strings.TrimPrefix(file, base+"/"), path.Base(file),
			})
			if len(matches) > 0 || err != nil {
				return true, err
			}
		}
		return false, nil
	}
	if excluded, err := isExcluded(file); excluded {
		return err
	}
	if !build.IsFile(from.Inputs, file) {
		return m.copyDir(from, file, to, isExcluded)
	}
	omitted, err := from.omits(file)
	if omitted || err != nil {
		return err
	}
	next := files.File{In: from.Inputs, Path: file}
	if old, exists := m[path.Clean(to)]; exists && op.Strategy == "Merge" {
		next.Data, err = mergeValues(old, next)
	}
	m[path.Clean(to)] = next
	return err
}

func (m fileMap) copyDir(from *artifact, dir, to string, isExcluded func(string) (bool, error)) error {
	return build.Walk(from.Inputs, dir, func(file string, entry fs.DirEntry) error {
		if isExcluded != nil {
			if excluded, err := isExcluded(file); excluded {
				return cmp.Or(err, fs.SkipDir)
			}
		}
		if entry.IsDir() {
			return nil
		}
		has, err := from.has(file, entry)
		if has {
			m[path.Join(to, strings.TrimPrefix(file, dir+"/"))] = files.File{In: from.Inputs, Path: file}
		}
		return err
	})
}

// mergeValues merges YAML files as Helm merges values files.
func mergeValues(inputs ...files.File) ([]byte, error) {
	merged := map[string]any{}
	for _, f := range inputs {
		data, err := f.Data, error(nil)
		if data == nil {
			data, err = f.In.ReadFile(f.Path)
		}
		if err == nil {
			err = manifest.CheckLimits(f.Path, data)
		}
		if err != nil {
			return nil, err
		}
		var values map[string]any
		if yaml.Unmarshal(data, &values) != nil {
			return nil, fmt.Errorf("%s cannot be merged: it is not a YAML map", f.Path)
		}
		merged = loader.MergeMaps(merged, values)
	}
	return yaml.Marshal(merged)
}
