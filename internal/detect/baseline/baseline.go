// Package baseline holds the drift that a team has accepted. An entry accepts
// one finding, until its declared or live value changes or its time is up.
package baseline

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/driftd/driftd/internal/report"
	"github.com/driftd/driftd/pkg/compare"
	"github.com/driftd/driftd/pkg/object"
)

// Baseline is one version of a baseline. It is never modified, and is safe for concurrent use.
type Baseline struct {
	path    string
	entries map[key]*entry
	// objects has each object with an entry, so that the others cost one lookup.
	objects map[object.ID]bool
	notes   comments
	// unused is set for the default file while there is none.
	unused bool
}

// key names a finding. The path is empty if the whole object is meant.
type key struct {
	id   object.ID
	path string
}

func (k key) String() string {
	if k.path == "" {
		return k.id.String()
	}
	return k.id.String() + " " + k.path
}

func (b *Baseline) add(e *entry) {
	if b.entries == nil {
		b.entries, b.objects = map[key]*entry{}, map[object.ID]bool{}
	}
	b.entries[e.key], b.objects[e.id] = e, true
}

func (b *Baseline) sorted() []*entry {
	return slices.SortedFunc(maps.Values(b.entries), func(x, y *entry) int {
		return cmp.Or(x.id.Compare(y.id), cmp.Compare(x.path, y.path))
	})
}

// Len returns the number of entries.
func (b *Baseline) Len() int { return len(b.entries) }

// accepting returns the entry that accepts a finding, or nil.
func (b *Baseline) accepting(f Finding, now time.Time) *entry {
	if e := b.entries[f.key]; e != nil && !e.expired(now) && e.matches(f) {
		return e
	}
	return nil
}

func (b *Baseline) place(e *entry) string { return fmt.Sprintf("%s:%d", b.path, e.line) }

// Tolerate returns a comparison's result with the accepted findings moved to Tolerated. It does not modify result.
func (b *Baseline) Tolerate(in compare.Input, result compare.Result) compare.Result {
	if !b.objects[in.ID] {
		return result
	}
	now, findings := time.Now(), result.Findings
	result.Findings, result.Tolerated = nil, slices.Clone(result.Tolerated)
	if result.Missing {
		if e := b.accepting(absence(in), now); e != nil {
			result.Missing = false
			result.Tolerated = append(result.Tolerated, b.tolerated(e, nil))
		}
	}
	for _, f := range findings {
		e := b.accepting(difference(in, f), now)
		if e != nil && e.keepsDeclared(f) {
			result.Tolerated = append(result.Tolerated, b.tolerated(e, &f))
		} else {
			result.Findings = append(result.Findings, f)
		}
	}
	result.Confirmable = result.Confirmable && len(result.Findings) > 0
	slices.SortStableFunc(result.Tolerated, func(x, y compare.Tolerated) int { return x.Path.Compare(y.Path) })
	return result
}

// tolerated describes an accepted finding, or with nil an accepted absence.
func (b *Baseline) tolerated(e *entry, f *compare.Finding) compare.Tolerated {
	t := compare.Tolerated{
		Change: compare.Removed, Reason: e.explanation(), Rule: b.place(e), Accepted: true,
		Acceptance: &compare.Acceptance{By: e.by, At: e.at, Why: e.reason, Until: e.until, Finding: f},
	}
	if f != nil {
		t.Path, t.Change, t.Manager = f.Path, f.Change, f.Manager
	}
	return t
}

// TolerateObject is Tolerate for an object that has no manifest: an orphan, or one that the scan found.
// It returns o itself, or a copy that is in sync if all its findings are accepted.
func (b *Baseline) TolerateObject(o *report.Object) *report.Object {
	if !b.objects[o.ID()] {
		return o
	}
	now, next := time.Now(), *o
	next.Fields, next.Tolerated = nil, slices.Clone(o.Tolerated)
	open := false
	for i, f := range OfObject(o) {
		e := b.accepting(f, now)
		if e == nil {
			open = true
			if f.path != "" {
				next.Fields = append(next.Fields, o.Fields[i])
			}
			continue
		}
		accepted := &report.Acceptance{AcceptedBy: e.by, AcceptedAt: e.at, Why: e.reason, Until: e.until, User: o.User}
		if f.path != "" {
			field := o.Fields[i]
			accepted.Desired, accepted.Live, accepted.Masked = field.Desired, field.Live, field.Masked
			accepted.User = field.User
		}
		next.Tolerated = append(next.Tolerated, report.Tolerated{
			Path: f.path, Change: f.change, Manager: f.manager, Reason: e.explanation(), Rule: b.place(e),
			Accepted: true, Acceptance: accepted,
		})
	}
	if len(next.Tolerated) == len(o.Tolerated) {
		return o
	}
	if !open {
		next.State, next.Cause, next.Since = report.InSync, "", time.Time{}
	}
	return &next
}

// NextExpiry returns the first time after now at which an entry expires, or the zero time.
func (b *Baseline) NextExpiry(now time.Time) (next time.Time) {
	for _, e := range b.entries {
		if e.until.After(now) && (next.IsZero() || e.until.Before(next)) {
			next = e.until
		}
	}
	return next
}
