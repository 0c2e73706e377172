// Package attribution says who brought a difference about, and what that makes its cause.
// It is pure: findings, traces and the time come in as values.
package attribution

import (
	"github.com/driftd/driftd/internal/knowntools"
	"github.com/driftd/driftd/internal/report"
	"github.com/driftd/driftd/pkg/compare"
)

// Author is the sort of change in which a difference was seen to arrive.
type Author int

const (
	// Unseen was there before driftd looked, or came while it could not look.
	Unseen Author = iota
	// ByHand came in a write with no trace of a deployer or a controller.
	ByHand
	// ByDeployer came in a write with a deployer's trace, or is part of an upcoming revision.
	ByDeployer
	// ByController came in a write with a controller's trace.
	ByController
	// ByManifest came with a change to the manifest, or its declared value has changed since.
	ByManifest
	// duringRelease is a deletion while the deployer was at work, which may be replacing the object.
	duringRelease
)

// AuthorOf returns the author of a write that was seen on its own.
func AuthorOf(trace compare.Trace) Author {
	switch {
	case trace.Deployer:
		return ByDeployer
	case trace.Controller:
		return ByController
	}
	return ByHand
}

func causeOf(f compare.Finding, author Author) report.Cause {
	switch {
	case f.Class == compare.Controller && author != ByHand:
		return report.Unclear // it may only have written back what it found
	case f.Class != compare.Nobody && f.Class != compare.Deployer, author == ByHand, author == ByController:
		return report.Edit
	case f.Class == compare.Deployer, author == ByDeployer, author == ByManifest:
		return report.Release
	}
	return report.Unclear
}

// ManagerOf returns the manager to report for a finding with this cause.
// The deployer that wrote a list's items is not named once their order is known to be an edit.
func ManagerOf(f compare.Finding, cause report.Cause) string {
	if f.Class == compare.Nobody && cause == report.Edit {
		return ""
	}
	return f.Manager
}

// IsBeingRemoved reports whether a repair has taken over an added field, which it does just before it removes it.
func IsBeingRemoved(f compare.Finding) bool {
	return f.Change == compare.Added && f.Manager == knowntools.RepairManager
}
