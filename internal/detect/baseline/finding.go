package baseline

import (
	"encoding/hex"
	"encoding/json"
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/driftd/driftd/internal/phrase"
	"github.com/driftd/driftd/internal/report"
	"github.com/driftd/driftd/internal/secret"
	"github.com/driftd/driftd/pkg/compare"
	"github.com/driftd/driftd/pkg/object"
)

// Finding is a finding in the form that an entry accepts.
type Finding struct {
	key
	pin
	shown
	// masked is set if the values are credentials, so that their plain digests must not be stored.
	masked bool
	// uid is the live object's.
	uid string
	// liveVersion is what version 1 of the format has in place of a masked value.
	liveVersion string
}

// pin is all that must stay the same for a finding to stay accepted.
type pin struct {
	change string
	// declared and live are the SHA-256 digests of the real values, or empty for a side that lacks the field.
	declared, live string
	// version, manager and written stand in for values that are not seen. They change with a write to the object.
	version, manager, written string
}

// shown has the values as outputs show them, for people to read in the file.
type shown struct{ declaredJSON, liveJSON json.RawMessage }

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
		whole.manager, whole.written = o.Manager, phrase.Time(o.Since)
		return []Finding{whole}
	case report.Edited:
		findings := make([]Finding, len(o.Fields))
		for i, f := range o.Fields {
			findings[i] = whole
			findings[i].path, findings[i].manager, findings[i].written = f.Path, f.Manager, phrase.Time(f.Time)
			if f.Time.IsZero() { // the server records no time for a scaling
				findings[i].version = fmt.Sprint("generation-", o.Generation)
			}
		}
		return findings
	}
	return nil
}

func absence(in compare.Input) Finding {
	f := Finding{key: key{id: in.ID}, pin: pin{change: string(report.Missing), declared: digest(in.Desired)}}
	content, err := object.Decode(in.Desired)
	if err != nil || secret.Is(in.ID) || len(in.Sensitive) > 0 {
		f.masked = true
		return f
	}
	_, f.masked = in.Secrets.MaskObject(schema.FromAPIVersionAndKind(in.APIVersion, in.ID.Kind), content)
	return f
}

func difference(in compare.Input, found compare.Finding) Finding {
	declared, live := found.Digests()
	f := Finding{
		key:   key{in.ID, found.Path.String()},
		pin:   pin{change: string(found.Change), declared: inHex(declared), live: inHex(live)},
		shown: shown{found.Desired, found.Live}, masked: found.Masked,
		uid: in.Live.UID, liveVersion: in.Live.UID + "/" + in.Live.ResourceVersion,
	}
	// A workload's status changes all the time, and its generation only with its spec.
	if in.Live.Generation > 0 && strings.HasPrefix(f.path, ".spec.") {
		f.liveVersion = fmt.Sprintf("%s/generation-%d", in.Live.UID, in.Live.Generation)
	}
	return f
}

func digest(value json.RawMessage) string { return inHex(secret.DigestOf(value)) }

func inHex(d secret.Digest) string {
	if d == (secret.Digest{}) {
		return ""
	}
	return hex.EncodeToString(d[:])
}
