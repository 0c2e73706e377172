package build

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"sigs.k8s.io/kustomize/api/konfig"

	"github.com/driftd/driftd/internal/source/files"
	"github.com/driftd/driftd/internal/source/glob"
	"github.com/driftd/driftd/pkg/manifest"
)

// FindKustomization returns the path of a folder's kustomization file, or "".
func FindKustomization(in *files.Inputs, dir string) string {
	for _, name := range konfig.RecognizedKustomizationFileNames() {
		if file := path.Join(dir, name); IsFile(in, file) {
			return file
		}
	}
	return ""
}

// IsFile reports whether something other than a folder is at a path. A path
// that cannot be looked at counts as a file, so that reading it reports why.
func IsFile(in *files.Inputs, file string) bool {
	info, err := in.Stat(file)
	return err == nil && !info.IsDir() || err != nil && !errors.Is(err, fs.ErrNotExist)
}

// FindDir returns an application's path as a clean path from the repository's root, if that is a folder.
func FindDir(in *files.Inputs, written string) (string, error) {
	dir := path.Clean(strings.TrimLeft(written, "/"))
	switch info, err := in.Stat(dir); {
	case errors.Is(err, manifest.ErrOutside):
		return "", fmt.Errorf("the path %s leads out of the repository", written)
	case errors.Is(err, fs.ErrNotExist):
		return "", fmt.Errorf("the path %s does not exist in the repository", written)
	case err != nil:
		return "", err
	case !info.IsDir():
		return "", fmt.Errorf("the path %s is not a folder", written)
	}
	return dir, nil
}

// Walk calls visit for each entry beneath dir, in order of name. It enters no
// link and no .git. For a folder, visit may return fs.SkipDir.
func Walk(in *files.Inputs, dir string, visit func(file string, entry fs.DirEntry) error) error {
	entries, err := in.ReadDir(dir)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		if entry.Name() == ".git" {
			continue
		}
		file := path.Join(dir, entry.Name())
		err := visit(file, entry)
		if err == nil && entry.IsDir() {
			err = Walk(in, file, visit)
		}
		if err != nil && !errors.Is(err, fs.SkipDir) {
			return err
		}
	}
	return nil
}

// Glob returns the files that match a glob, in which ** stands for any depth.
func Glob(ctx context.Context, in *files.Inputs, pattern string) ([]string, error) {
	dir, _ := doublestar.SplitPattern(pattern)
	var names []string
	err := Walk(in, dir, func(file string, entry fs.DirEntry) error {
		switch {
		case !entry.IsDir():
			names = append(names, file)
		case !strings.Contains(pattern, "**") && strings.Count(file, "/") >= strings.Count(pattern, "/"):
			return fs.SkipDir
		}
		return nil
	})
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	return glob.Filter(ctx, glob.Files, pattern, names)
}

// FS lets the libraries that match globs list a repository. It opens no file.
type FS struct{ *files.Inputs }

// Open implements fs.FS.
func (FS) Open(name string) (fs.File, error) {
	return nil, &fs.PathError{Op: "open", Path: name, Err: errors.ErrUnsupported}
}
