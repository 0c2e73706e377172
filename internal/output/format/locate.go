package format

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Locator finds the files that a report's sources name. With one path they are relative
// to it, or to its folder if it is a file. With several, each starts with its own.
func Locator(paths []string) func(string) string {
	found := map[string]string{}
	return func(file string) string {
		if path, ok := found[file]; ok || len(paths) == 0 {
			return path
		}
		base := paths[0]
		if info, err := os.Stat(base); err != nil || !info.IsDir() {
			base = filepath.Dir(base)
		}
		candidates := []string{filepath.Join(base, file), file}
		if len(paths) > 1 {
			slices.Reverse(candidates)
		}
		found[file] = ""
		exists := func(path string) bool { _, err := os.Stat(path); return err == nil }
		if i := slices.IndexFunc(candidates, exists); i >= 0 {
			found[file] = FromWorkingFolder(candidates[i])
		}
		return found[file]
	}
}

// FromWorkingFolder returns a relative path with forward slashes, where there is one.
func FromWorkingFolder(path string) string {
	if dir, err := os.Getwd(); err == nil && filepath.IsAbs(path) {
		isBeneath := strings.HasPrefix(path, dir+string(filepath.Separator))
		if resolved, err := filepath.EvalSymlinks(dir); err == nil && !isBeneath {
			dir = resolved
		}
		if relative, err := filepath.Rel(dir, path); err == nil {
			path = relative
		}
	}
	return filepath.ToSlash(path)
}
