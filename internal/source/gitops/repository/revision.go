package repository

import (
	"regexp"
	"slices"
	"strings"
)

var (
	commitPrefix = regexp.MustCompile(`^[0-9a-f]{7,64}$`)
	// versionName is a release's tag, or a range of them.
	versionName = regexp.MustCompile(`^v\d|^\d+\.|[*<>=~^]`)
)

// mayBeAt reports whether the checkout may stand for a revision: it does unless git says that it is at another.
// Only its commit decides whether it is what was deployed.
func (c *checkout) mayBeAt(revision string) bool {
	name := strings.TrimPrefix(strings.TrimPrefix(revision, "refs/heads/"), "refs/tags/")
	g := c.git
	if name == "" || name == "HEAD" || name == g.Branch || g.Dir() == "" {
		return true
	}
	if c.anyBranch && !commitPrefix.MatchString(name) && !versionName.MatchString(name) {
		return true
	}
	if commits := g.Resolve(name); len(commits) > 0 {
		return slices.Contains(commits, g.Commit)
	}
	switch {
	case commitPrefix.MatchString(name):
		return strings.HasPrefix(g.Commit, name)
	case g.Branch != "" && g.Commit != "":
		return false
	case c.fetched != "":
		return c.fetched == name
	}
	// A checkout of HEAD has no name. It is at the tip of some branch, and only by chance at a release.
	return !versionName.MatchString(name)
}
