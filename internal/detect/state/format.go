package state

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/driftd/driftd/internal/report"
)

const (
	dataKey       = "state.json"
	formatVersion = 1
	// maxBytes is half of what a ConfigMap may hold.
	maxBytes = 512 << 10
)

// decode returns the stored records, or an error for any content that a save must not replace.
func decode(cm *corev1.ConfigMap) ([]*record, error) {
	text, found := cm.Data[dataKey]
	if !found {
		if len(cm.Data)+len(cm.BinaryData) > 0 {
			return nil, fmt.Errorf("it holds other data, and no %s", dataKey)
		}
		return nil, nil
	}
	var document struct {
		Version int             `json:"version"`
		Objects json.RawMessage `json:"objects"`
	}
	if err := json.Unmarshal([]byte(text), &document); err != nil {
		return nil, fmt.Errorf("%s is damaged: %w", dataKey, err)
	}
	if document.Version > formatVersion {
		return nil, fmt.Errorf("%s has the format version %d, and this driftd reads only %d",
			dataKey, document.Version, formatVersion)
	}
	var records []*record
	err := json.Unmarshal(document.Objects, &records)
	switch {
	case document.Version < 1:
		err = errors.New("it has no version")
	case err == nil && slices.ContainsFunc(records, func(r *record) bool { return !r.valid() }):
		err = errors.New("an object lacks its kind or name, or has an unknown cause")
	}
	if err != nil {
		return nil, fmt.Errorf("%s is damaged: %w", dataKey, err)
	}
	return records, nil
}

// byUrgency lists the causes in the order in which their history is worth keeping.
var byUrgency = []report.Cause{report.Edit, report.Release, report.Unclear, ""}

func (r *record) valid() bool {
	return r != nil && r.Kind != "" && r.Name != "" && slices.Contains(byUrgency, r.Cause) &&
		!slices.ContainsFunc(r.Fields, func(f field) bool { return !slices.Contains(byUrgency, f.Cause) })
}

// encode writes one object a line, most urgent first, and leaves out those that do not fit.
func encode(records []*record) (text string, omitted int, err error) {
	slices.SortFunc(records, func(a, b *record) int {
		urgency := cmp.Compare(slices.Index(byUrgency, a.Cause), slices.Index(byUrgency, b.Cause))
		return cmp.Or(urgency, a.id().Compare(b.id()), cmp.Compare(a.State, b.State))
	})
	const frame, separator = "{\"version\": %d, \"objects\": [\n%s\n]}\n", ",\n"
	var lines []string
	room := maxBytes - len(frame)
	for _, r := range records {
		line, err := json.Marshal(r)
		if err != nil {
			return "", 0, fmt.Errorf("encode the history of %s: %w", r.id(), err)
		}
		if size := len(line) + len(separator); size <= room {
			lines, room = append(lines, string(line)), room-size
		}
	}
	return fmt.Sprintf(frame, formatVersion, strings.Join(lines, separator)), len(records) - len(lines), nil
}
