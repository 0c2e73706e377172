package rules

import (
	"slices"

	"github.com/driftd/driftd/internal/cluster/membership"
	"github.com/driftd/driftd/pkg/compare"
)

// DaemonRefusal says why the daemon repairs nothing of an object, or returns "". Set is the daemon's own.
// Deploys is set if the daemon makes the object match its manifest, and does not only undo people's edits.
func (s Subject) DaemonRefusal(set membership.Set, deploys bool) string {
	if err := CheckSet(s.Input.Live, set); err != nil {
		return err.Error()
	}
	switch refusal := s.Refusal(); {
	case refusal != "" || deploys:
		return refusal
	case s.Result.Missing && s.Object.Application != "":
		return "the daemon never creates an object of another deployer; `driftd undo` does"
	case s.Result.Missing:
		return "--remediate=edits never creates an object; `driftd undo` does"
	case s.Object.Application == "" && len(s.Result.Findings) > 0 && helmUpdates(s.Input.Live):
		return "Helm deploys it client-side, and may have released the edit without a trace; --helm-releases tells"
	}
	return ""
}

// Revertible selects what the mode edits undoes: people's edits of a value that is known to have been deployed.
func (e *Edits) Revertible() Selection {
	return e.newSelection(true).leave(func(i int) string {
		if reason := e.edits[i].protection.reason; reason != "" {
			return reason
		}
		return e.unseenSecretEdit(i)
	})
}

// Everything selects what the mode all undoes: every finding, but for a
// rollback and a release that is ahead of the files.
func (e *Edits) Everything() Selection {
	return e.newSelection(false).leave(func(i int) string {
		ed := e.edits[i]
		wasSeen := !ed.unseen || e.stored.Reason(e.result.Findings[i].Path) == byRelease
		if ed.protection.kind == byRelease && wasSeen {
			return "it came with a release that the manifest does not have yet"
		}
		if ed.protection.kind == byRollback {
			return ed.protection.reason
		}
		if ed.newerRelease != "" && ed.protection.kind != byManifest {
			return ed.newerRelease
		}
		return e.unseenSecretEdit(i)
	})
}

// LeaveToHealer leaves the declared values to a deployer that puts those back by itself. The additions
// stay selected, and with them what the same write removed: the deployer may fail to restore it beside them.
func (s Selection) LeaveToHealer(healer string) Selection {
	adds := map[int]bool{}
	for i, f := range s.of.result.Findings {
		if f.Change == compare.Added && s.reasons[i] == "" {
			adds[s.of.edits[i].write] = true
		}
	}
	s.reasons = slices.Clone(s.reasons)
	for i, f := range s.of.result.Findings {
		isHealed := f.Change == compare.Modified || f.Change == compare.Removed && !adds[s.of.edits[i].write]
		if isHealed && s.reasons[i] == "" {
			s.reasons[i] = healer + " puts it back"
		}
	}
	return s
}
