package manifest

import (
	"fmt"
	"path"
	"path/filepath"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/driftd/driftd/internal/globlimit"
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
		if err := globlimit.Check(pattern); err != nil {
			return nil, fmt.Errorf("exclude %q: %w", glob, err)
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
func (x exclusions) match(given, rel string) bool {
	for _, pattern := range x {
		for name := rel; name != "." && name != "/" && path.Base(name) != ".."; name = path.Dir(name) {
			if doublestar.MatchUnvalidated(pattern, name) || doublestar.MatchUnvalidated(pattern, path.Join(given, name)) {
				return true
			}
		}
	}
	return false
}

// excluded returns c with nothing left but the names that a prune must spare.
func (c content) excluded(name string) content {
	var out content
	for _, o := range c.objects {
		out.skipped = append(out.skipped, o.skipped(skipExcluded))
	}
	unread := len(c.errors) > 0
	for _, s := range c.skipped {
		unread = unread || s.Unread
		if s.Object != nil {
			out.skipped = append(out.skipped, s.Object.skipped(skipExcluded))
		}
	}
	if unread || len(out.skipped) == 0 {
		out.skipped = append(out.skipped, Skipped{Source: Source{File: name}, Reason: skipExcluded, Unread: unread})
	}
	return out
}
