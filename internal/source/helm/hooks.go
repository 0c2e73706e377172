package helm

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"
)

// runToCompletion has the kinds of hook that do some work and may then be cleaned away by anything.
var runToCompletion = []string{"Job", "Pod", "Workflow", "PipelineRun", "TaskRun"}

// hook is an entry of a record's hooks.
type hook struct {
	Kind           string   `json:"kind"`
	Path           string   `json:"path"`
	Manifest       string   `json:"manifest"`
	Events         []string `json:"events"`
	DeletePolicies []string `json:"delete_policies"`
	LastRun        struct {
		StartedAt string `json:"started_at"`
		Phase     string `json:"phase"`
	} `json:"last_run"`
}

// lasts reports whether Helm has created the hook's object as part of a release, and has left it there.
func (h hook) lasts() bool {
	isTest := func(event string) bool { return strings.HasPrefix(event, "test") }
	return h.LastRun.Phase == "Succeeded" && !slices.Contains(h.DeletePolicies, "hook-succeeded") &&
		!slices.ContainsFunc(h.Events, isTest) && !slices.Contains(runToCompletion, h.Kind)
}

// lastingHooks keeps of a record's hooks only those that last.
type lastingHooks []lastingHook

type lastingHook struct {
	started time.Time
	text    string
	// before counts the lines ahead of it in `helm get hooks`.
	before int
}

// UnmarshalJSONFrom implements json.UnmarshalerFrom.
func (l *lastingHooks) UnmarshalJSONFrom(d *jsontext.Decoder) error {
	lines := 0
	return eachElement(d, func(h *hook) error {
		text := fmt.Sprintf("---\n# Source: %s\n%s\n", h.Path, h.Manifest)
		if h.lasts() {
			*l = append(*l, lastingHook{started: parseTime(h.LastRun.StartedAt), text: text, before: lines})
		}
		lines += strings.Count(text, "\n")
		return nil
	})
}

// since returns the hooks that have run since a revision was made, each on its line of `helm get hooks`.
// A rollback copies an old revision's hooks with their old runs, whose objects may have been replaced since.
func (l lastingHooks) since(made time.Time) (text []byte) {
	lines := 0
	for _, h := range l {
		if !h.started.Before(made) {
			text = append(append(text, bytes.Repeat([]byte("\n"), h.before-lines)...), h.text...)
			lines = h.before + strings.Count(h.text, "\n")
		}
	}
	return text
}

// parseTime returns the zero time for "", which is how Helm 3 writes that.
func parseTime(text string) time.Time {
	parsed, _ := time.Parse(time.RFC3339, text)
	return parsed
}
