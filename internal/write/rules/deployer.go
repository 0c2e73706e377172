package rules

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/driftd/driftd/internal/appname"
	"github.com/driftd/driftd/internal/detect/deployer"
	"github.com/driftd/driftd/internal/fields"
	"github.com/driftd/driftd/internal/knowntools"
	"github.com/driftd/driftd/pkg/compare"
	"github.com/driftd/driftd/pkg/object"
)

// deployerAtWork leaves an object while its deployer is releasing, has failed, is held, or cannot be read.
func (s Subject) deployerAtWork() string {
	if s.Policy.Upcoming != nil {
		return cmp.Or(s.Policy.ReadOnly, "a newer revision is being deployed, or has failed")
	}
	return s.Policy.WriteRefusal(s.Input.ID)
}

func (s Subject) supersededManifest() string {
	if name := s.laterDeployer(); name != "" {
		return fmt.Sprintf("%s has deployed it since %s did", name, s.Object.Application)
	}
	return ""
}

// laterDeployer names another tool that has deployed an object since its application last did, or returns "".
// The application's manifest is then out of date, as a Helm record is after a move to Argo CD.
func (s Subject) laterDeployer() string {
	own := deployer.Of(s.Object.Application, s.Policy)
	if own.Manager == "" || s.Input.Live == nil {
		return ""
	}
	var deployedAt int64
	var others []object.Manager
	for _, entry := range s.Input.Live.Managers {
		known := s.Comparator.Tools().Manager(entry.Name, entry.IsApply())
		// What people also run, as kubectl is, makes an edit and no new deployer.
		isByHand := known.Tool != nil && known.Tool.Manual || entry.Name == knowntools.RepairManager
		if own.Wrote(entry) && !isByHand {
			deployedAt = max(deployedAt, entry.Unix)
		} else if !isByHand && deployer.DeploysWholeObjects(entry) {
			others = append(others, entry)
		}
	}
	for _, m := range others {
		if m.Unix >= deployedAt && s.Comparator.ClassesOf(s.Input).Of(m) == compare.Deployer {
			return m.Name
		}
	}
	return ""
}

// helmUpdates reports whether Helm deploys an object by updates, as Helm 3 does. A release that
// asks for the value that a person has set then leaves no trace on the object.
func helmUpdates(live *object.Live) bool {
	entries, _ := fields.ParseManaged(live) // the comparison has read them
	owners := entries.Owners(fields.Annotation(knowntools.HelmReleaseName))
	return slices.ContainsFunc(owners, deployer.IsHelm) && !slices.ContainsFunc(owners, object.Manager.IsApply)
}

// UndoRefusal is Refusal for a person, who must run undo again. It adds what to do about Helm's failed revision.
func (s Subject) UndoRefusal() string {
	isHelm := appname.ToolOf(s.Object.Application) == appname.Helm
	isUnfinished := isHelm && (s.Policy.Upcoming != nil || !s.Policy.Deployed)
	if reason := s.deployerAtWork(); reason != "" && isUnfinished {
		return reason + "; run undo again once Helm has deployed a revision. After a failure, upgrade or roll back " +
			"the release first, with Helm's --force-conflicts if this edit made it fail"
	}
	return s.Refusal()
}
