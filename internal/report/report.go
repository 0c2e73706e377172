// Package report defines the document that every output reads: what is
// declared, how each object stands, and what could not be seen. Its JSON form
// is a promise to users. A published value is never modified.
package report

import (
	"encoding/json"
	"strings"
	"time"

	"github.com/driftd/driftd/pkg/object"
)

// Version is the format of the JSON document.
const Version = 1

// Report is the state of all declared objects at one moment.
type Report struct {
	Version int `json:"version"`
	// Cluster is --cluster-name, or else the name of the kubeconfig's context.
	Cluster     string    `json:"cluster,omitempty"`
	GeneratedAt time.Time `json:"generatedAt,omitzero"`
	// Revision is the commit that the manifests came from, if known.
	Revision string `json:"revision,omitempty"`
	// LoadedAt is when the manifests last loaded without an error.
	LoadedAt time.Time `json:"loadedAt,omitzero"`
	// Objects is sorted by ID. One that awaits its first verdict is left out.
	Objects []*Object `json:"objects"`
	// Errors holds the problems that are open now.
	Errors []Error `json:"errors"`
	// Skipped lists the files and objects that are deliberately not judged.
	Skipped []Skipped `json:"skipped,omitempty"`
	// UnusedRules names the ignore rules that match nothing.
	UnusedRules []string `json:"unusedRules,omitempty"`
	// Notes are remarks on coverage, each said once.
	Notes []string `json:"notes,omitempty"`
	// Watches has one entry for each declared kind.
	Watches []Watch `json:"watches,omitempty"`
	// Applications is sorted by name. The paths on the command line are not one.
	Applications []Application `json:"applications,omitempty"`
	// Coverage is set if the cluster was scanned.
	Coverage *Coverage `json:"coverage,omitempty"`
	// Baseline is set if one was given.
	Baseline *Baseline `json:"baseline,omitempty"`
}

// Stamp names the report's cluster, and dates it.
func (r *Report) Stamp(cluster string) {
	r.Cluster, r.GeneratedAt = cluster, time.Now().UTC().Truncate(time.Second)
}

// State is the verdict on an object.
type State string

// The states of an object.
const (
	InSync   State = "in_sync"
	Drifted  State = "drifted"
	Missing  State = "missing"
	Unknown  State = "unknown"
	Orphaned State = "orphaned"
	// Only the scan gives these.
	Edited     State = "edited"
	Undeclared State = "undeclared"
)

// PossibleStates lists the states that the report's objects may have, in the order that outputs show them.
func (r *Report) PossibleStates() []State {
	states := []State{InSync, Drifted, Missing, Orphaned, Unknown}
	if r.Coverage != nil {
		states = append(states, Edited, Undeclared)
	}
	return states
}

// Cause tells tampering from a deploy in progress.
type Cause string

// The causes of an object being drifted, missing or orphaned.
const (
	Edit    Cause = "edit"
	Release Cause = "release"
	Unclear Cause = "unclear"
)

// Object is the verdict on one object.
type Object struct {
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	Namespace  string `json:"namespace,omitempty"`
	Name       string `json:"name"`
	// Source is file:line, relative to the path given. An orphan has none.
	Source string `json:"source,omitempty"`
	// Application is empty for an object from the paths on the command line.
	Application string `json:"application,omitempty"`
	State       State  `json:"state"`
	Cause       Cause  `json:"cause,omitempty"`
	// Manager is the tool with which an undeclared object was made.
	Manager string `json:"manager,omitempty"`
	// User is who deleted a missing object or made an undeclared one, if that is known.
	User string `json:"user,omitempty"`
	// Impersonator is who acted as User, with kubectl's --as.
	Impersonator string `json:"impersonator,omitempty"`
	// Since is when driftd first saw the object out of sync.
	Since time.Time `json:"since,omitzero"`
	// Generation is set by the scan for a baseline, which has no time to pin a scaling by.
	Generation int64 `json:"-"`
	// Reason and Message say why the state is Unknown.
	Reason  string `json:"reason,omitempty"`
	Message string `json:"message,omitempty"`
	// Labels holds those of the declared labels that --metric-labels names.
	Labels    map[string]string `json:"labels,omitempty"`
	Fields    []Field           `json:"fields,omitempty"`
	Tolerated []Tolerated       `json:"tolerated,omitempty"`
	// ReadOnly is set if apply would pass the object over, as it does an encrypted one.
	ReadOnly bool `json:"-"`
	// Rendered is set if no file spells out what has drifted, as with a chart's or a generator's output,
	// or a deployer's own labels.
	Rendered bool `json:"-"`
	// Remediation is set while the daemon has something to say about repairing the object.
	Remediation *Remediation `json:"remediation,omitempty"`
}

// ID returns the object's identity.
func (o *Object) ID() object.ID {
	group, _, found := strings.Cut(o.APIVersion, "/")
	if !found {
		group = ""
	}
	return object.ID{Group: group, Kind: o.Kind, Namespace: o.Namespace, Name: o.Name}
}

// FieldsByPath indexes the object's fields.
func (o *Object) FieldsByPath() map[string]Field {
	byPath := make(map[string]Field, len(o.Fields))
	for _, f := range o.Fields {
		byPath[f.Path] = f
	}
	return byPath
}

// HasFindings reports whether the object is known to be out of sync. One that has turned unknown may still have fields.
func (o *Object) HasFindings() bool {
	return len(o.Fields) > 0 || o.State != InSync && o.State != Unknown
}

// Field is one difference between a manifest and its live object.
type Field struct {
	Path   string `json:"path"`
	Change string `json:"change"` // modified, added or removed; from the scan, edited
	// Source is the line that declares the field, or its nearest parent.
	Source string `json:"source,omitempty"`
	// Desired and Live are absent on the side that lacks the field.
	Desired json.RawMessage `json:"desired,omitempty"`
	Live    json.RawMessage `json:"live,omitempty"`
	// Masked is set if all or part of either value is hidden, as a credential.
	Masked  bool   `json:"masked,omitempty"`
	Manager string `json:"manager,omitempty"`
	// User is who made the write, if that is known. Impersonator is who acted as User, with kubectl's --as.
	User         string `json:"user,omitempty"`
	Impersonator string `json:"impersonator,omitempty"`
	Cause        Cause  `json:"cause,omitempty"`
	// Time is the manager's last change to any of its fields when this difference was first seen.
	Time time.Time `json:"time,omitzero"`
	// FirstSeen is when driftd first saw this difference.
	FirstSeen time.Time `json:"firstSeen,omitzero"`
	Hint      string    `json:"hint,omitempty"`
}

// Tolerated is a difference that was let pass.
type Tolerated struct {
	Path    string `json:"path"`
	Change  string `json:"change,omitempty"`
	Manager string `json:"manager,omitempty"`
	Reason  string `json:"reason"`
	// Rule says where the ignore rule stands, if one was the reason.
	Rule string `json:"rule,omitempty"`
	// Accepted is set for drift that the baseline accepts. Rule is then its entry.
	Accepted bool `json:"accepted,omitempty"`
	// Acceptance is set with Accepted.
	Acceptance *Acceptance `json:"acceptance,omitempty"`
	// Unlisted is set for what was tolerated only because its manager is unknown to driftd.
	Unlisted bool `json:"unlisted,omitempty"`
}

// Remediation says what the daemon is doing about a drifted object, or why nothing.
type Remediation struct {
	// Suspended is paused, too_many, fight, no_effect, refused, or empty.
	Suspended string    `json:"suspended,omitempty"`
	Message   string    `json:"message,omitempty"`
	Until     time.Time `json:"until,omitzero"`
	// Left lists the findings that the mode in force does not repair.
	Left []Left `json:"left,omitempty"`
}

// Left is a finding that is not repaired, and why.
type Left struct {
	Path   string `json:"path,omitempty"`
	Reason string `json:"reason"`
}

// ReasonNothingSelected is the reason of the error for a pattern, a namespace or a selection that matches nothing.
const ReasonNothingSelected = "NothingSelected" // a selection, pattern, namespace or set matches nothing

// Error is a problem that is open now.
type Error struct {
	// Reason is one of a fixed set of words, fit for a metric label.
	Reason  string `json:"reason"`
	Message string `json:"message"`
	Source  string `json:"source,omitempty"`
	// Object reads "Service shop/web". One cause that hides many objects is one
	// error: Object and Source are then the first's, and Affected counts them all.
	Object   string `json:"object,omitempty"`
	Affected int    `json:"affected,omitempty"`
	// Application is set if the error is one application's.
	Application string `json:"application,omitempty"`
}

// Skipped is a file or an object that is deliberately not judged.
type Skipped struct {
	Source string `json:"source"`
	// Object reads "Job shop/migrate". It is empty for a file that is not a manifest.
	Object      string `json:"object,omitempty"`
	Reason      string `json:"reason"`
	Application string `json:"application,omitempty"`
	// Empty is set for a file that declares nothing, as after a failed render.
	Empty bool `json:"empty,omitempty"`
}

// Watch says whether driftd can see all the declared objects of a kind.
type Watch struct {
	Group   string `json:"group"`
	Kind    string `json:"kind"`
	Healthy bool   `json:"healthy"`
}

// CountObjects sets each application's number of objects to that in the report.
func (r *Report) CountObjects() {
	counts := map[string]int{}
	for _, o := range r.Objects {
		counts[o.Application]++
	}
	for i, a := range r.Applications {
		r.Applications[i].Objects = counts[a.Name]
	}
}

// Counts returns the number of objects in each state.
func (r *Report) Counts() map[State]int {
	counts := map[State]int{}
	for _, o := range r.Objects {
		counts[o.State]++
	}
	return counts
}
