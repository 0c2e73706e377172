package baseline

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"github.com/driftd/driftd/internal/report"
	"github.com/driftd/driftd/pkg/compare"
)

// Finding is a finding in the form that an entry accepts.
type Finding struct {
	key
	pin
	// declaredJSON and liveJSON are for people to read in the file. The pin holds their digests.
	declaredJSON, liveJSON json.RawMessage
}

// pin is all that must stay the same for a finding to stay accepted.
type pin struct {
	change string
	// declared and live are SHA-256 digests, or empty for a side that lacks the field.
	declared, live string
	// version stands in for a value that is masked or not seen: it changes with a write to the live object.
	version string
	// manager and written stand in for the values that the scan does not see.
	manager, written string
}

// mask is what the comparator shows in place of a value from a Secret.
var mask = []byte("(hidden)")

// OfResult returns the findings of a comparison.
func OfResult(in compare.Input, result compare.Result) []Finding {
	var findings []Finding
	if result.Missing {
		findings = append(findings, absence(in))
	}
	for _, f := range result.Findings {
		findings = append(findings, difference(in, f))
	}
	return findings
}

// OfObject returns the findings of an orphan, or of an object that the scan found. An edited
// object has one for each of its fields, in order. An object in any other state has none.
func OfObject(o *report.Object) []Finding {
	whole := Finding{key: key{id: o.ID()}, pin: pin{change: string(o.State)}}
	switch o.State {
	case report.Orphaned:
		return []Finding{whole}
	case report.Undeclared:
		whole.manager, whole.written = o.Manager, timestamp(o.Since)
		return []Finding{whole}
	case report.Edited:
		findings := make([]Finding, len(o.Fields))
		for i, f := range o.Fields {
			findings[i] = whole
			findings[i].path, findings[i].manager, findings[i].written = f.Path, f.Manager, timestamp(f.Time)
			if f.Time.IsZero() { // the server records no time for a scaling
				findings[i].version = fmt.Sprint("generation-", o.Generation)
			}
		}
		return findings
	}
	return nil
}

func absence(in compare.Input) Finding {
	f := Finding{key: key{id: in.ID}, pin: pin{change: string(report.Missing)}}
	if isSecret := in.ID.Group == "" && in.ID.Kind == "Secret"; !isSecret && len(in.Sensitive) == 0 {
		f.declared = digest(in.Desired)
	}
	return f
}

func difference(in compare.Input, found compare.Finding) Finding {
	f := Finding{
		key:          key{in.ID, found.Path.String()},
		pin:          pin{change: string(found.Change), declared: digest(found.Desired), live: digest(found.Live)},
		declaredJSON: found.Desired, liveJSON: found.Live,
	}
	if in.Live != nil && (bytes.Contains(found.Desired, mask) || bytes.Contains(found.Live, mask)) {
		f.version = in.Live.UID + "/" + in.Live.ResourceVersion
		// A workload's status changes all the time, and its generation only with its spec.
		if in.Live.Generation > 0 && strings.HasPrefix(f.path, ".spec.") {
			f.version = fmt.Sprintf("%s/generation-%d", in.Live.UID, in.Live.Generation)
		}
	}
	return f
}

// digest is the same for all spellings of a JSON value. Stored files depend on it.
func digest(value json.RawMessage) string {
	if value == nil {
		return ""
	}
	var decoded any
	decoder := json.NewDecoder(bytes.NewReader(value))
	if decoder.UseNumber(); decoder.Decode(&decoded) == nil {
		value, _ = json.Marshal(decoded) // what was decoded can be encoded
	}
	sum := sha256.Sum256(value)
	return hex.EncodeToString(sum[:])
}

func timestamp(t time.Time) string {
	if t.IsZero() {
		return ""
	}
	return t.UTC().Format(time.RFC3339)
}
