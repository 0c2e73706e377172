package report

import "time"

// Change says that an object was judged again, or that its status moved.
type Change struct {
	// Before is nil for a first verdict, and After for an object that is no
	// longer declared. They are the same pointer if the verdict still stands.
	Before, After *Object
	// New holds the fields of After that are fresh drift: at a path that had no
	// finding, or with another live value. A spell of Unknown does not renew them.
	New []Field
	// Gone is set when the object has just been found missing.
	Gone bool
	// Latency runs from the watch event's arrival to this verdict. It is zero
	// if no event led to a comparison.
	Latency time.Duration
}

// Repair is one attempt by the daemon to put an object back.
type Repair struct {
	// Object is the verdict that led to the attempt.
	Object *Object
	Time   time.Time
	// Result is repaired, no_effect, refused or failed.
	Result string
	// Paths lists the fields that it set out to restore.
	Paths   []string
	Message string
}
