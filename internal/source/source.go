// Package source defines where desired objects come from. A source supplies
// applications, and Merge joins several sources into one. The folder of
// manifests is in this package; every other source has a package beneath it.
package source

import (
	"context"
	"time"

	"github.com/driftd/driftd/pkg/manifest"
	"github.com/driftd/driftd/pkg/object"
)

// Source supplies desired objects.
type Source interface {
	// Run publishes all that the source supplies, and again after each change,
	// until ctx ends. It never calls publish twice at once. A source that fails
	// publishes its error with its last good objects, and keeps trying.
	Run(ctx context.Context, publish func(*Snapshot))
}

// Follower is a source whose input is what other sources declare.
type Follower interface {
	Source
	// Follow receives the merged snapshot of the sources before this one, once
	// that is complete and after each change. It must not block. Until its first
	// call, whatever the Follower publishes is Pending.
	Follow(*Snapshot)
}

// Snapshot is what a source supplies at one moment. Nothing in it is ever
// modified, so a part that has not changed should keep its pointer.
type Snapshot struct {
	Applications []*Application
	// Pending is set until the source has read everything once, or failed to.
	Pending bool
	// Errors are those that belong to no one application.
	Errors []*manifest.Error
	// Notes are remarks on coverage, for the report.
	Notes []string
	// HelmReleases are the releases that these applications have a controller install.
	HelmReleases []HelmRelease
	// Reads has what else the source must be let read. An ID with no name or no namespace stands for all.
	Reads []object.ID
}

// Application is a group of objects that are deployed together.
type Application struct {
	// Name reads "helm:NAMESPACE/NAME", or "flux:" or "argocd:" likewise. It is
	// unique in a snapshot, and empty for the paths on the command line.
	Name string
	// Manifests and Policy are never nil.
	Manifests *manifest.Snapshot
	Policy    *Policy
	// Whole is set if Narrow took objects out of Manifests, and still has them. A Secret among them stays hidden.
	Whole *manifest.Snapshot
	// Uncovered says why the application cannot be followed, or some part of it.
	Uncovered string
	// Flag is the one that would then cover it, such as "--repo", if any would.
	Flag string
	// Behind is the deployer's own reason why a newer revision is waiting, was refused or was rolled back.
	Behind string
	// ReadingSince is set by a Publisher while the source is slow to read the application again.
	// Manifests may then be out of date.
	ReadingSince time.Time
}
