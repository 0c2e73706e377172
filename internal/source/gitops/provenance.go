package gitops

import (
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/driftd/driftd/internal/source/gitops/build"
)

// provenance says which revision an application's objects are from, and whether that was deployed.
type provenance struct {
	// revision is what the objects were built from.
	revision string
	// deployed is set if they are known to be what was deployed. Difference says why they are known not to be.
	deployed   bool
	difference string
	// undeployed is set if the latest build was of something that is not deployed, so that its faults are no errors.
	undeployed bool
}

func (u *updater) provenanceOf(n *node, env *build.Environment) provenance {
	a := u.applications[n.ID]
	status := a.observed.status
	revision, same, other := a.builtFrom(env)
	p := provenance{revision: revision, undeployed: true}
	switch {
	case other:
		p.difference = fmt.Sprintf("the checkout is at %.7s, but %.7s was deployed", revision, status.Commits[0])
	case status.Unapplied:
		p.difference = "its latest settings have not been deployed"
	case !status.Time.IsZero() && a.result.VariablesChanged.After(status.Time):
		p.difference = "its variables have changed since it was deployed"
	case a.observed.live == nil && n.parent != nil && u.provenanceOf(n.parent, env).undeployed:
		p.difference = "it is not in the revision that was deployed"
	case env.Artifacts == nil && status.Revision == "" && status.Behind != "":
		p.difference, p.undeployed = "its first revision has not been deployed", false
	case same && a.isModified(env, revision):
		p.difference, p.undeployed = "the checkout has changes that are not committed", false
	default:
		p.undeployed = false
	}

	if !a.pending && len(a.result.Manifests.Errors) == 0 {
		p.deployed = same && p.difference == ""
	} else if a.published.policy != nil { // the objects in force are those of the last good build
		p.revision = a.published.revision
		if p.difference == "" && same && p.revision != revision {
			p.difference = fmt.Sprintf("%s was deployed, and has not been built", revision)
		}
	}
	return p
}

// modification is whether the files of one build differ from one commit.
type modification struct {
	build    *build.Context
	commit   string
	modified bool
}

// isModified reports whether the latest build read a file that is not as it was committed.
func (a *application) isModified(env *build.Environment, commit string) bool {
	if a.checked.build != a.record || a.checked.commit != commit {
		modified := slices.ContainsFunc(a.folders(), func(f *build.Folder) bool {
			return env.Repositories.Git(f.Dir).Modified(f.Files())
		})
		a.checked = modification{a.record, commit, modified}
	}
	return a.checked.modified
}

// builtFrom returns the revision that the latest build read, and whether that is known to be the one that was
// deployed, or another. Neither is known for an included repository, whose commit Flux does not record.
func (a *application) builtFrom(env *build.Environment) (revision string, same, other bool) {
	status := a.observed.status
	if env.Artifacts != nil {
		switch {
		case len(a.result.Uncovered) > 0 && len(a.objects) == 0:
			return "", false, false
		case len(status.Commits) > 0:
			return status.Commits[0], true, false
		}
		return status.Revision, true, false
	}
	var commits []string
	for _, folder := range a.folders() {
		commits = append(commits, env.Repositories.Git(folder.Dir).Commit)
	}
	if len(commits) == 0 {
		return "", false, false
	}
	checkedOut, deployed := sets.New(commits...), sets.New(status.Commits...)
	same = deployed.IsSuperset(checkedOut)
	return commits[0], same, !same && !checkedOut.Has("") && !checkedOut.IsSuperset(deployed)
}
