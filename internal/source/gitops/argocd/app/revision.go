package app

import (
	"cmp"
	"slices"
	"strings"
	"time"
)

// synced is how the status writes a Revision: in the singular for one source, and in the plural for several.
type synced struct {
	Revision  string   `json:"revision"`
	Revisions []string `json:"revisions"`
	Source    Source   `json:"source"`
	Sources   []Source `json:"sources"`
}

func (s synced) sources() []Source {
	if len(s.Sources) == 0 && s.Source != (Source{}) {
		return []Source{s.Source}
	}
	return s.Sources
}

// Revision is what one sync deploys. The zero value is none.
type Revision struct {
	Sources []Source
	// Versions has a commit or a chart's version for each source.
	Versions []string
}

// revision returns none if the record does not give a version for each source.
func (a *Application) revision(s synced) Revision {
	r := Revision{Sources: s.sources(), Versions: s.Revisions}
	if len(r.Sources) == 0 {
		r.Sources = a.Spec.AllSources()
	}
	if len(r.Versions) == 0 && s.Revision != "" {
		r.Versions = []string{s.Revision}
	}
	if len(r.Versions) != len(r.Sources) {
		return Revision{}
	}
	return r
}

// IsZero reports whether r is none.
func (r Revision) IsZero() bool { return len(r.Versions) == 0 }

// Equal reports whether two revisions have the same versions of the same sources.
func (r Revision) Equal(other Revision) bool {
	return slices.Equal(r.Versions, other.Versions) && r.HasSources(other.Sources)
}

// HasSources reports whether the revision's sources are these, whichever branch or tag they follow.
func (r Revision) HasSources(sources []Source) bool {
	return slices.EqualFunc(r.Sources, sources, func(a, b Source) bool { return a.digest == b.digest })
}

// String lists the versions.
func (r Revision) String() string { return strings.Join(slices.Compact(slices.Clone(r.Versions)), ",") }

type historyEntry struct {
	synced
	ID          int64     `json:"id"`
	InitiatedBy initiator `json:"initiatedBy"`
}

type initiator struct {
	Automated bool `json:"automated"`
}

type operation struct {
	Sync struct {
		synced
		DryRun bool `json:"dryRun"`
		// Resources are set for a selective sync, and Manifests for one of local files. Only their number matters.
		Resources []struct{} `json:"resources"`
		Manifests []string   `json:"manifests"`
	} `json:"sync"`
	InitiatedBy initiator `json:"initiatedBy"`
}

// isSelfHeal is true for the only selective sync that Argo CD starts by itself.
func (o operation) isSelfHeal() bool { return o.InitiatedBy.Automated && len(o.Sync.Resources) > 0 }

type operationState struct {
	Operation  operation `json:"operation"`
	Phase      string    `json:"phase"`
	Message    string    `json:"message"`
	FinishedAt time.Time `json:"finishedAt"`
	SyncResult *struct {
		synced
		Resources                []resource         `json:"resources"`
		ManagedNamespaceMetadata *namespaceMetadata `json:"managedNamespaceMetadata"`
	} `json:"syncResult"`
}

func (s *operationState) running() bool { return s.Phase == "Running" || s.Phase == "Terminating" }
func (s *operationState) failed() bool  { return s.Phase == "Failed" || s.Phase == "Error" }

// succeededWhole is false for a selective sync.
func (s *operationState) succeededWhole() bool {
	return s.Phase == "Succeeded" && len(s.Operation.Sync.Resources) == 0
}

// lastSync returns the latest sync that may have written anything, or nil.
func (a *Application) lastSync() *operationState {
	s := a.Status.OperationState
	if s == nil || s.Operation.Sync.DryRun {
		return nil
	}
	return s
}

func (a *Application) revisionOf(s *operationState) Revision {
	if s.SyncResult != nil {
		if resolved := a.revision(s.SyncResult.synced); !resolved.IsZero() {
			return resolved
		}
	}
	return a.revision(s.Operation.Sync.synced)
}

// Compared returns the revision that Argo CD last compared with the cluster.
func (a *Application) Compared() Revision {
	s := a.Status.Sync.synced
	s.Source, s.Sources = a.Status.Sync.ComparedTo.Source, a.Status.Sync.ComparedTo.Sources
	return a.revision(s)
}

// Deployed returns the revision that the cluster last had whole, or none.
func (a *Application) Deployed() Revision {
	if !a.match.revision.IsZero() {
		return a.match.revision
	}
	return a.LastSynced()
}

// LastSynced returns the revision that a sync last deployed whole, or none.
func (a *Application) LastSynced() Revision {
	last, history := a.lastSync(), a.Status.History
	switch {
	case last != nil && last.Operation.isSelfHeal():
		// Self-heal leaves no history, and syncs all that differs from its revision.
		return a.revisionOf(last)
	case len(history) > 0:
		return a.revision(history[len(history)-1].synced)
	case last != nil && last.succeededWhole(): // revisionHistoryLimit is 0
		return a.revisionOf(last)
	case a.Status.Sync.Status == "Synced": // restored from a backup, it found its objects as it wants them
		return a.Compared()
	}
	return Revision{}
}

// Syncs counts the whole syncs that have succeeded.
func (a *Application) Syncs() int64 {
	if n := len(a.Status.History); n > 0 {
		return a.Status.History[n-1].ID + 1
	}
	return 0
}

// Upcoming returns the other revision of which a running, failed or selective sync may have deployed a part, or none.
func (a *Application) Upcoming() Revision {
	last := a.effectiveSync()
	if last == nil || last.succeededWhole() {
		return Revision{}
	}
	if r := a.revisionOf(last); !r.Equal(a.Deployed()) {
		return r
	}
	return Revision{}
}

// SyncedFromLocalFiles reports whether the last sync was of files that are in no source.
func (a *Application) SyncedFromLocalFiles() bool {
	last := a.effectiveSync()
	return last != nil && len(last.Operation.Sync.Manifests) > 0
}

// PartlyDeployed says how a sync that has ended left the cluster between two revisions, or returns "".
func (a *Application) PartlyDeployed() string {
	last := a.lastSync()
	switch upcoming := a.Upcoming(); {
	case !upcoming.IsZero() && last.failed():
		return "a failed sync may have deployed a part of " + upcoming.String()
	case !upcoming.IsZero() && !last.running():
		return "a selective sync has deployed a part of " + upcoming.String()
	}
	return ""
}

// Behind gives Argo CD's reason why a newer revision is not deployed, or returns "".
func (a *Application) Behind() string {
	last, compared := a.effectiveSync(), a.Compared()
	switch problem := a.problem(); {
	case problem != "":
		return problem
	case a.Status.Sync.Status == "Synced":
		return ""
	case last != nil && last.failed():
		return cmp.Or(Brief(last.Message), "its last sync failed")
	case compared.IsZero() || compared.Equal(a.Deployed()) || a.Status.Sync.Status != "OutOfSync":
		return ""
	case last != nil && last.running():
		return cmp.Or(Brief(last.Message), "its sync is running")
	}
	return "OutOfSync: " + compared.String() + " is waiting to be synced"
}

// problem returns the condition that keeps Argo CD from reading the sources, or "".
func (a *Application) problem() string {
	for _, c := range a.Status.Conditions {
		if c.Type == "ComparisonError" || c.Type == "InvalidSpecError" {
			return c.Type + ": " + Brief(c.Message)
		}
	}
	return ""
}
