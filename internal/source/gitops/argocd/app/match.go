package app

import "time"

// match is a revision that Argo CD found the cluster to have already. It starts no sync
// for one, so the history never names it. That happens when a hotfix is committed, a
// refused commit is reverted, or a source is changed to one that gives the same objects.
type match struct {
	revision Revision
	at       time.Time
}

// ResolveMatch decides whether a match counts as deployed. Before is the Application's previous version, or nil.
//
// A match counts in the first version that is seen, and where it ends a difference. Otherwise the earlier
// revision stays, so that one commit to a repository does not have each Application in it rendered again.
func (a *Application) ResolveMatch(before *Application) {
	found := a.presentMatch()
	switch {
	case !found.revision.IsZero() && (before == nil || before.differsFrom(found.revision)):
		a.match = found
	case before != nil && before.Syncs() == a.Syncs() && before.LastSynced().Equal(a.LastSynced()):
		a.match = before.match
	default:
		a.match = match{}
	}
}

// presentMatch returns none for a comparison that may be older than the last sync, or than the sources.
func (a *Application) presentMatch() match {
	found := match{revision: a.Compared(), at: a.Status.ReconciledAt}
	last := a.lastSync()
	if a.Status.Sync.Status != "Synced" || a.Syncing() || a.problem() != "" || found.at.IsZero() ||
		last != nil && !found.at.After(last.FinishedAt) || !found.revision.HasSources(a.Spec.AllSources()) {
		return match{}
	}
	return found
}

// differsFrom reports whether Deployed may have other objects than a revision that the cluster has since matched.
func (a *Application) differsFrom(matched Revision) bool {
	return a.Status.Sync.Status == "OutOfSync" || !a.Upcoming().IsZero() || a.SyncedFromLocalFiles() ||
		!a.Deployed().HasSources(matched.Sources)
}

// effectiveSync is lastSync, or nil if the cluster has since been found to match another revision.
func (a *Application) effectiveSync() *operationState {
	last := a.lastSync()
	matchedSince := last != nil && !last.running() && a.match.at.After(last.FinishedAt)
	if matchedSince && !a.revisionOf(last).Equal(a.match.revision) {
		return nil
	}
	return last
}
