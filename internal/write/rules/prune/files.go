package prune

import "github.com/driftd/driftd/pkg/manifest"

// ReasonToStop says why a file that was skipped stops the whole prune, or returns "".
func (g *Graph) ReasonToStop(file manifest.Skipped) string {
	switch {
	case file.Unread:
		return "this may declare members of the set, and cannot be read (" + file.Reason + ")"
	case file.Empty && g.MayDelete():
		return "this file declares nothing, as after a failed render; " +
			"if that is meant, delete it or leave it out with --exclude"
	}
	return ""
}
