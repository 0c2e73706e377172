// Package rules is the one home of what decides that a write must not happen. The daemon's repairs,
// `driftd undo` and `driftd apply` ask it, and pkg/remediate asks again as it plans each write.
//
// A rule is a pure function that returns a reason for the report to show, or nothing. Each file is named for what its
// rules protect. To add a rule, write it in such a file and list it in the table below that fits. A table is asked
// in order, and the first reason counts. The rules against deleting are in the package prune, beneath this one.
// Each table says which writers it holds for: `driftd apply` asks only fieldRules and creationRules.
// What only a request can tell is asked just before a write, in [Subject.ReasonToWait].
//
// Three things apply the tables: a [Subject] is one object, a [Write] weighs its fields, and [Edits] follows
// its versions and yields a [Selection] of the findings that the daemon or `driftd undo` takes back.
package rules

import (
	"cmp"

	"github.com/driftd/driftd/pkg/compare"
)

// readOnlyRules bar every write of the daemon and of `driftd undo` to an object, even one of managedFields alone.
var readOnlyRules = []func(Subject) string{
	Subject.beingDeleted,
	Subject.deployerAtWork,
	Subject.unwritableManifest,
}

// manifestRules bar restoring anything of an object, since its manifest may not be what was deployed.
var manifestRules = []func(Subject) string{
	Subject.brokenManifest,
	Subject.supersededManifest,
}

// fieldRules leave a finding whose undoing could destroy data, take capacity away or resume a deployer.
// They hold for every write to an object that exists, those of `driftd apply` included.
var fieldRules = []func(*Write, compare.Finding) string{
	(*Write).suspension,
	(*Write).secretLoss,
	(*Write).placeholderLoss,
	(*Write).unfilledVariable,
	(*Write).schemaLoss,
	(*Write).keepMarkLoss,
	(*Write).controllersPart,
	(*Write).capacityLoss,
	(*Write).claimLoss,
	(*Write).filledInKey,
}

// creationRules keep an absent object from being created.
var creationRules = []func(*Write) string{
	(*Write).unfilledManifest,
	(*Write).placeholderSecret,
}

// releaseRules protect a finding that may be more than a person's edit of the deployed value.
var releaseRules = []func(*transition, candidate) protection{
	(*transition).unreadableOwners,
	(*transition).changedManifest,
	(*transition).ownedByOthers,
	(*transition).sharedWithOthers,
	(*transition).protectedBefore,
	(*transition).rolledBack,
	(*transition).cameWithOthersWrite,
	(*transition).cameWithObject,
	(*transition).leftByRelease,
	(*transition).removedWithoutTrace,
	(*transition).hasNoOwner,
	(*transition).mayBeOnUnseenRelease,
}

// ReadOnly says why nothing at all may be written to the object now, or returns "".
func (s Subject) ReadOnly() string { return firstReason(readOnlyRules, s) }

// Refusal says why nothing of the object may be restored, or returns "".
func (s Subject) Refusal() string { return cmp.Or(s.ReadOnly(), firstReason(manifestRules, s)) }

func firstReason[T any](rules []func(T) string, subject T) string {
	for _, rule := range rules {
		if reason := rule(subject); reason != "" {
			return reason
		}
	}
	return ""
}
