package report

import (
	"encoding/json"
	"slices"
	"time"
)

// Baseline says how the accepted drift stands.
type Baseline struct {
	// Location is the value of --baseline that names it: a file, or configmap:NAMESPACE/NAME.
	Location string `json:"location,omitempty"`
	// Accepted counts the findings that the baseline tolerates.
	Accepted int `json:"accepted"`
	// Stale names the entries that match nothing, or have expired.
	Stale []string `json:"stale,omitempty"`
}

// Acceptance is what a tolerated difference gains when it is drift that the baseline accepts.
type Acceptance struct {
	// AcceptedBy, AcceptedAt and Why are empty if the entry does not say. Until is zero for no limit.
	AcceptedBy string    `json:"acceptedBy,omitempty"`
	AcceptedAt time.Time `json:"acceptedAt,omitzero"`
	Why        string    `json:"why,omitempty"`
	Until      time.Time `json:"until,omitzero"`
	// These are the finding's, as in Field. User made the change, and AcceptedBy accepted it.
	Desired json.RawMessage `json:"desired,omitempty"`
	Live    json.RawMessage `json:"live,omitempty"`
	Masked  bool            `json:"masked,omitempty"`
	User    string          `json:"user,omitempty"`
}

// Incomplete reports whether anything is unknown or in error, so that the report cannot vouch for the cluster.
func (r *Report) Incomplete() bool {
	return len(r.Errors) > 0 || slices.ContainsFunc(r.Objects, func(o *Object) bool { return o.State == Unknown }) ||
		slices.ContainsFunc(r.Applications, func(a Application) bool { return a.State == Failed })
}

// AcceptedField returns an accepted difference as the finding that it was. Any other has no values and no user.
func (t Tolerated) AcceptedField() Field {
	f := Field{Path: t.Path, Change: t.Change, Manager: t.Manager}
	if a := t.Acceptance; a != nil {
		f.Desired, f.Live, f.Masked, f.User = a.Desired, a.Live, a.Masked, a.User
	}
	return f
}
