package repository

import (
	"os"
	"path/filepath"
	"slices"

	"github.com/driftd/driftd/internal/source/git"
)

func folderOf(path string) string {
	if info, err := os.Stat(path); path == "-" || err == nil && !info.IsDir() {
		return filepath.Dir(path)
	}
	return filepath.Clean(path)
}

// locate returns a folder as an absolute path, and the root of its checkout or
// "". It keeps links where it can, so that builds notice when git-sync moves one.
func locate(given string) (folder, root string) {
	folder, _ = filepath.Abs(given)
	resolved, err := filepath.EvalSymlinks(folder)
	if err != nil {
		resolved = folder
	}
	root = git.Root(resolved)
	if root == "" {
		return folder, ""
	}
	if up, err := filepath.Rel(resolved, root); err == nil {
		if target, _ := filepath.EvalSymlinks(filepath.Join(folder, up)); target == root {
			return folder, filepath.Join(folder, up)
		}
	}
	return resolved, root
}

// onlyRoot returns the one folder, at or above this one, in which all the paths exist, or "" for none or several.
func onlyRoot(folder string, paths []string) (root string) {
	for dir := folder; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		lacks := func(path string) bool {
			_, err := os.Stat(filepath.Join(dir, path))
			return err != nil
		}
		switch {
		case slices.ContainsFunc(paths, lacks):
		case root != "":
			return ""
		default:
			root = dir
		}
	}
	return root
}
