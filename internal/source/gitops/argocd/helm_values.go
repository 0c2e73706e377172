package argocd

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/driftd/driftd/internal/source/gitops/build"
	"github.com/driftd/driftd/internal/source/gitops/chart"
)

// escapeCommas keeps a value in one piece, unless it is written as a list: {a,b}.
func escapeCommas(value string) string {
	if strings.HasPrefix(value, "{") && strings.HasSuffix(value, "}") {
		return value
	}
	return strings.NewReplacer(`\,`, `\,`, `,`, `\,`).Replace(value)
}

// resolve finds a file that is named from the chart's folder, from the repository's root,
// or from another source as $REF/PATH.
func (b *builder) resolve(ctx context.Context, at location, written string) (*build.Folder, string, error) {
	first, rest, _ := strings.Cut(written, "/")
	for _, s := range b.spec.AllSources() {
		if s.Ref != "" && first == "$"+s.Ref {
			folder, err := b.Checkout(ctx, s.RepoURL, s.TargetRevision)
			return folder, path.Clean(b.expand(ctx, at, rest)), err
		}
	}
	switch file := b.expand(ctx, at, written); {
	case strings.Contains(file, "://"):
		return nil, "", needsServer("a remote values file: " + b.ShowURL(file))
	case path.IsAbs(file):
		return at.Folder, path.Clean(strings.TrimLeft(file, "/")), nil
	default:
		return at.Folder, path.Join(at.dir, file), nil
	}
}

// valueFiles reads each file once. One that is listed by name takes that place, and not a glob's.
func (b *builder) valueFiles(ctx context.Context, at location) (values []chart.Values, _ error) {
	type file struct {
		folder *build.Folder
		path   string
	}
	var listed, files []file
	for _, written := range at.Helm.ValueFiles {
		folder, path, err := b.resolve(ctx, at, written)
		if err != nil {
			return nil, err
		}
		listed = append(listed, file{folder, path})
	}
	for _, f := range listed {
		matches := []string{f.path}
		if strings.ContainsAny(f.path, "*?[") {
			var err error
			matches, err = build.Glob(ctx, f.folder.Inputs, f.path)
			if err != nil {
				return nil, fmt.Errorf("the values files %s: %w", f.path, err)
			} else if len(matches) == 0 && !at.Helm.IgnoreMissingValueFiles {
				return nil, fmt.Errorf("no values file matches %s", f.path)
			}
			isListed := func(match string) bool { return slices.Contains(listed, file{f.folder, match}) }
			matches = slices.DeleteFunc(matches, isListed)
		}
		for _, match := range matches {
			if next := (file{f.folder, match}); !slices.Contains(files, next) {
				files = append(files, next)
			}
		}
	}
	for _, f := range files {
		data, err := f.folder.ReadFile(f.path)
		if err == nil {
			values = append(values, chart.Values{Name: f.folder.SourceName(f.path), YAML: data})
		} else if !errors.Is(err, fs.ErrNotExist) || !at.Helm.IgnoreMissingValueFiles {
			return nil, err
		}
	}
	return values, nil
}
