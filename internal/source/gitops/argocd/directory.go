package argocd

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/driftd/driftd/internal/source/gitops/build"
	"github.com/driftd/driftd/internal/source/glob"
)

type directoryOptions struct {
	Recurse                bool   `json:"recurse"`
	Include                string `json:"include"`
	Exclude                string `json:"exclude"`
	DisableExtensionFilter bool   `json:"disableExtensionFilter"`
}

var manifestExtensions = []string{".yaml", ".yml", ".json", ".jsonnet"}

// directory reads a folder of plain manifests.
func (b *builder) directory(ctx context.Context, at location) error {
	var names []string
	err := build.Walk(at.Inputs, at.dir, func(file string, entry fs.DirEntry) error {
		switch {
		case entry.IsDir() && !at.Directory.Recurse:
			return fs.SkipDir
		case entry.IsDir():
		case at.Directory.DisableExtensionFilter || slices.Contains(manifestExtensions, path.Ext(file)):
			names = append(names, strings.TrimPrefix(file, at.dir+"/"))
		}
		return nil
	})
	if err != nil {
		return err
	}
	names, err = at.Directory.filter(ctx, names)
	for _, name := range names {
		if file := path.Join(at.dir, name); path.Ext(file) == ".jsonnet" {
			b.Fail(needsServer("Jsonnet, which driftd does not evaluate (" + at.SourceName(file) + ")"))
		} else {
			b.Fail(b.addFile(at, file))
		}
	}
	return err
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
	has := func(key string) bool { return bytes.Contains(data, []byte(key)) }
	resemblesManifest := has("apiVersion:") && has("kind:") && has("metadata:")
	if len(parsed.Objects) > 0 || resemblesManifest || path.Ext(file) == ".json" {
		b.Result.Add(parsed)
	}
	return nil
}

// filter returns the files that count, by their path from the source's folder.
func (o directoryOptions) filter(ctx context.Context, names []string) (_ []string, err error) {
	if o.Include != "" {
		names, err = glob.Filter(ctx, glob.Text, o.Include, names)
		if err != nil {
			return nil, fmt.Errorf("match the glob directory.include: %w", err)
		}
	}
	if o.Exclude == "" {
		return names, nil
	}
	excluded, err := glob.Filter(ctx, glob.Text, o.Exclude, names)
	if err != nil {
		return nil, fmt.Errorf("match the glob directory.exclude: %w", err)
	}
	return slices.DeleteFunc(names, func(name string) bool { return slices.Contains(excluded, name) }), nil
}
