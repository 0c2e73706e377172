package files

import (
	"fmt"
	"path"
	"path/filepath"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/driftd/driftd/pkg/manifest"
)

const skipExcluded = "left out by --exclude"

// exclusions are globs. One without a slash matches a name at any depth.
type exclusions []string

func parseExclusions(globs []string) (exclusions, error) {
	var parsed exclusions
	for _, glob := range globs {
		pattern := strings.TrimSuffix(filepath.ToSlash(glob), "/")
		if pattern == "" || !doublestar.ValidatePattern(pattern) {
			return nil, fmt.Errorf("exclude %q: not a valid glob", glob)
		}
		if !strings.Contains(pattern, "/") {
			pattern = "**/" + pattern
		}
		parsed = append(parsed, path.Clean(pattern))
	}
	return parsed, nil
}

// match reports whether a glob matches rel or a folder above it. Users write
// globs from the path given and, by tab completion, from where they stand.
func (e exclusions) match(given, rel string) bool {
	for _, pattern := range e {
		for name := rel; name != "." && name != "/" && path.Base(name) != ".."; name = path.Dir(name) {
			if doublestar.MatchUnvalidated(pattern, name) ||
				doublestar.MatchUnvalidated(pattern, path.Join(given, name)) {
				return true
			}
		}
	}
	return false
}

// excluded returns c with nothing left but the names that a prune must spare.
func excluded(c *manifest.Snapshot, name string) *manifest.Snapshot {
	out := new(manifest.Snapshot)
	for _, o := range c.Objects {
		out.Skipped = append(out.Skipped, o.Skip(skipExcluded))
	}
	unread := len(c.Errors) > 0
	for _, s := range c.Skipped {
		unread = unread || s.Unread
		if s.Object != nil {
			out.Skipped = append(out.Skipped, s.Object.Skip(skipExcluded))
		}
	}
	if unread || len(out.Skipped) == 0 {
		out.Skipped = append(out.Skipped, manifest.Skipped{
			Source: manifest.Source{File: name}, Reason: skipExcluded, Unread: unread,
		})
	}
	return out
}
