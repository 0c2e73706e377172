package baseline

import (
	"cmp"
	"sync/atomic"
	"time"

	"github.com/driftd/driftd/internal/phrase"
	"github.com/driftd/driftd/internal/report"
	"github.com/driftd/driftd/pkg/compare"
)

// entry is one accepted finding. It holds nothing from which a masked value could be guessed.
type entry struct {
	key
	pin
	shown
	// salted stands in for pin's two digests if the values are masked.
	salted *saltedDigest
	acceptance

	line int
	// declaredSum is that of the first declared value that the entry met in this process. It shows
	// a running daemon a change in a masked value that version 1 of the format holds nothing of.
	declaredSum atomic.Uint64
}

// acceptance says who accepted a finding, why and for how long. An entry keeps it when its finding is stored anew.
type acceptance struct {
	by, reason string
	at         time.Time
	until      time.Time // zero for no limit
	notes      comments
}

func newEntry(f Finding, t acceptance) *entry {
	e := &entry{key: f.key, pin: f.pin, shown: f.shown, acceptance: t}
	if f.masked {
		e.declared, e.live = "", ""
	}
	// A missing object has no UID to keep a digest from being guessed, so it gets none.
	if f.masked && f.path != "" {
		e.salted = newSaltedDigest(f)
	}
	return e
}

// matches reports whether a finding is still the one that was accepted.
func (e *entry) matches(f Finding) bool {
	switch {
	case e.change != f.change:
		return false
	case e.salted != nil:
		return e.salted.matches(f)
	case e.version != "" && f.liveVersion != "":
		return e.version == f.liveVersion
	case e.change == string(report.Missing) && e.declared == "":
		// The manifest was masked for the entry's author, who may have read more Secrets than this process.
		return true
	}
	return e.pin == f.pin
}

// keepsDeclared reports whether the declared value is still the first that the entry met in this process.
// Only an entry of version 1 for a masked value needs that, as it holds no digest.
func (e *entry) keepsDeclared(f compare.Finding) bool {
	if e.version == "" {
		return true
	}
	e.declaredSum.CompareAndSwap(0, f.DesiredSum)
	return e.declaredSum.Load() == f.DesiredSum
}

// isOutdated reports whether an entry that matches a finding was written before its values were masked, or salted.
func (e *entry) isOutdated(f Finding) bool {
	return f.masked && e.salted == nil && (f.path != "" || e.declared != "")
}

func (e *entry) expired(now time.Time) bool { return !e.until.IsZero() && !now.Before(e.until) }

func (e *entry) explanation() string {
	text := cmp.Or(e.reason, "in the baseline")
	if !e.until.IsZero() {
		text += ", until " + phrase.Time(e.until)
	}
	return text
}
