package flux

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"strings"

	"helm.sh/helm/v4/pkg/chart/v2/loader"
	"sigs.k8s.io/yaml"

	"github.com/driftd/driftd/internal/source/files"
	"github.com/driftd/driftd/internal/source/gitops/build"
	"github.com/driftd/driftd/internal/source/glob"
	"github.com/driftd/driftd/pkg/manifest"
)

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
