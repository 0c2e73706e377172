package attribution

import (
	"time"

	"github.com/driftd/driftd/internal/report"
)

// sameArrival is how far apart two replicas may date one write.
const sameArrival = 2 * time.Second

// Restore takes over the cause, user and times that another process reported of the same differences.
// Of one that this process saw arrive, it takes only a user that it lacks. Nothing becomes safe to undo by it.
func (h *History) Restore(previous *report.Object) *History {
	if h == nil || previous == nil {
		return h
	}
	fields := previous.FieldsByPath()
	continued := false
	restored := h.edited(func(i int, e Entry) Entry {
		was := report.Field{
			Cause: previous.Cause, User: previous.User, Impersonator: previous.Impersonator, FirstSeen: previous.Since,
		}
		same := previous.State == report.Missing
		if i >= 0 {
			f := h.Findings[i]
			was = fields[f.Path.String()]
			same = was.Change == string(f.Change) && was.Manager == ManagerOf(f, was.Cause)
		}
		switch {
		case !same:
		case e.ResourceVersion == "":
			continued = true
			return e.continuing(was)
		case e.User == "" && was.User != "" && e.FirstSeen.Sub(was.FirstSeen).Abs() <= sameArrival:
			return e.by(userOf(was)) // only the other replica had the review
		}
		return e
	})
	if continued {
		restored.Since = earliest(previous.Since, h.Since)
	}
	return restored
}

func (e Entry) continuing(was report.Field) Entry {
	e.FirstSeen = earliest(was.FirstSeen, e.FirstSeen)
	if !was.Time.IsZero() {
		e.Changed = was.Time
	}
	if was.Cause == report.Unclear {
		was.Cause = "" // this process may know better
	}
	return e.by(userOf(was))
}

func userOf(f report.Field) User {
	return User{Name: f.User, Impersonator: f.Impersonator, Cause: f.Cause}
}

func earliest(stored, own time.Time) time.Time {
	if stored.IsZero() || own.Before(stored) {
		return own
	}
	return stored
}
