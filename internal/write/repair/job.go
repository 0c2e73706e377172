package repair

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/driftd/driftd/internal/phrase"
	"github.com/driftd/driftd/internal/report"
	"github.com/driftd/driftd/internal/write/rules"
	"github.com/driftd/driftd/pkg/compare"
	"github.com/driftd/driftd/pkg/object"
	"github.com/driftd/driftd/pkg/remediate"
)

// action is the sort of write that an object needs.
type action string

const (
	restore           action = "restore"
	create            action = "create the object"
	addToApplySet     action = "add the object to the set"
	transferOwnership action = "finish a repair by handing its fields to the deployer"
)

// job is one write to one object. Its tasks are the findings, or else the action alone.
type job struct {
	action action
	target remediate.Target
	// findings are those that selection undoes. Both are empty unless the action is restore.
	findings  []compare.Finding
	selection rules.Selection
}

func (j *job) id() object.ID { return j.target.Object.ID() }

// sameAs reports whether both jobs make the same write to the same version, its status aside.
func (j *job) sameAs(other *job) bool {
	return j.target.Policy == other.target.Policy && j.target.Manifest == other.target.Manifest &&
		j.target.Input.Live.SameContent(other.target.Input.Live) && slices.Equal(j.fingerprints(), other.fingerprints())
}

// groups returns the findings in groups that can each be undone without the others.
func (j *job) groups() [][]compare.Finding {
	if writes := j.selection.Writes(); writes != nil {
		return writes
	}
	return remediate.Sections(j.findings)
}

func (j *job) paths() []string {
	var paths []string
	for _, f := range j.findings {
		paths = append(paths, f.Path.String())
	}
	return paths
}

// taskKeys identifies the tasks, whatever the values.
func (j *job) taskKeys() []string {
	if j.action == restore {
		return j.paths()
	}
	return []string{string(j.action)}
}

// fingerprints identifies the tasks with their live values.
func (j *job) fingerprints() []string {
	if j.action == restore {
		return fingerprints(j.findings)
	}
	return j.taskKeys()
}

func fingerprints(findings []compare.Finding) []string {
	var all []string
	for _, f := range findings {
		all = append(all, fingerprint(f))
	}
	return all
}

func fingerprint(f compare.Finding) string { return fmt.Sprint(f.Path, f.Change, f.LiveSum) }

// String describes the job as a verb phrase.
func (j *job) String() string {
	if j.action == restore {
		return "restore " + phrase.Join(j.paths(), ", ", maxListed)
	}
	return string(j.action)
}

// asWritten returns the job with the replica count that it stored, which under an autoscaler is not the manifest's.
func (j *job) asWritten(stored *object.Live) *job {
	var content struct {
		Spec struct{ Replicas json.RawMessage }
	}
	i := slices.Index(j.paths(), ".spec.replicas")
	isAutoscaled := i >= 0 && len(j.target.Input.Autoscalers) > 0
	if !isAutoscaled || len(j.target.Input.Sensitive) > 0 || json.Unmarshal(stored.Body, &content) != nil {
		return j
	}
	written := *j
	written.findings = slices.Clone(j.findings)
	written.findings[i].Desired = content.Spec.Replicas
	return &written
}

// done says what the job achieved.
func (j *job) done() string {
	switch j.action {
	case create:
		return "created it from " + j.target.Object.Source
	case addToApplySet:
		return "added it to the set"
	}
	return fmt.Sprintf("restored %s from %s, undoing a change by %s",
		phrase.Join(j.paths(), ", ", maxListed), j.target.Object.Source, j.conflictingManager())
}

// conflictingManager names whoever made the job necessary.
func (j *job) conflictingManager() string {
	var names []string
	for _, f := range j.findings {
		if f.Class != compare.Nobody && f.Manager != remediate.RepairManager {
			names = append(names, f.Manager)
		}
	}
	slices.Sort(names)
	return cmp.Or(strings.Join(slices.Compact(names), " and "), "a writer that leaves no record")
}

// attributes describes the job for the log. A Secret's values are masked already.
func (j *job) attributes() []any {
	attributes := []any{"object", j.id().String(), "source", j.target.Object.Source}
	attempt := report.Repair{Object: j.target.Object, Paths: j.paths()}
	if users := attempt.Users(); users != "" {
		attributes = append(attributes, "user", users)
	}
	if j.action != restore {
		return append(attributes, "action", string(j.action))
	}
	var changes []string
	for _, f := range j.findings {
		changes = append(changes, fmt.Sprintf("%s: %s -> %s", f.Path, report.Brief(f.Live), report.Brief(f.Desired)))
	}
	return append(attributes, "changes", phrase.Join(changes, "; ", maxListed), "undoes", j.conflictingManager())
}

// maxListed is how many paths or changes one line of a log or a report has room for.
const maxListed = 50
