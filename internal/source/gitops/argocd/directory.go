package argocd

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/gobwas/glob"

	"github.com/driftd/driftd/internal/globlimit"
	"github.com/driftd/driftd/internal/source/gitops/build"
)

type directoryOptions struct {
	Recurse                bool   `json:"recurse"`
	Include                string `json:"include"`
	Exclude                string `json:"exclude"`
	DisableExtensionFilter bool   `json:"disableExtensionFilter"`
}

// directory reads a folder of plain manifests.
func (b *builder) directory(at location) error {
	selects, err := at.Directory.selector()
	if err != nil {
		return err
	}
	return build.Walk(at.Inputs, at.dir, func(file string, entry fs.DirEntry) error {
		switch {
		case entry.IsDir() && !at.Directory.Recurse:
			return fs.SkipDir
		case entry.IsDir() || !selects(strings.TrimPrefix(file, at.dir+"/")):
		case path.Ext(file) == ".jsonnet":
			b.result.Fail(b.declared, needsServer("Jsonnet, which driftd does not evaluate ("+at.SourceName(file)+")"))
		default:
			b.result.Fail(b.declared, b.addFile(at, file))
		}
		return nil
	})
}

func (b *builder) addFile(at location, file string) error {
	data, err := at.ReadFile(file)
	switch {
	case errors.Is(err, fs.ErrNotExist): // a broken link, which Argo CD passes over
		return nil
	case err != nil:
		return err
	case bytes.Contains(data, []byte("+argocd:skip-file-rendering")):
		return nil
	}
	parsed := at.Parse(file)
	// Argo CD takes a YAML file that does not load for some other tool's, unless it has all of these.
	resemblesManifest := !slices.ContainsFunc([]string{"apiVersion:", "kind:", "metadata:"}, func(key string) bool { return !bytes.Contains(data, []byte(key)) })
	if len(parsed.Objects) > 0 || resemblesManifest || path.Ext(file) == ".json" {
		b.result.Add(parsed)
	}
	return nil
}

// selector tells which files count, by their path from the source's folder. In its globs, * also matches a slash.
func (o directoryOptions) selector() (func(file string) bool, error) {
	include, err := compileGlob(o.Include)
	if err != nil {
		return nil, fmt.Errorf("directory.include is not a glob: %w", err)
	}
	exclude, err := compileGlob(o.Exclude)
	if err != nil {
		return nil, fmt.Errorf("directory.exclude is not a glob: %w", err)
	}
	return func(file string) bool {
		return (o.DisableExtensionFilter || slices.Contains([]string{".yaml", ".yml", ".json", ".jsonnet"}, path.Ext(file))) &&
			(o.Include == "" || include.Match(file)) && (o.Exclude == "" || !exclude.Match(file))
	}, nil
}

func compileGlob(pattern string) (glob.Glob, error) {
	if err := globlimit.Check(pattern); err != nil {
		return nil, err
	}
	return glob.Compile(pattern)
}
