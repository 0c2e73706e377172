// Package pause keeps the pauses that hold repairs back. Each is an entry in a
// ConfigMap, since an annotation would not outlive `kubectl replace` or `rollout undo`.
package pause

import (
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/driftd/driftd/pkg/object"
)

// ConfigMap is the name of the ConfigMap that holds a namespace's pauses.
const ConfigMap = "driftd-pauses"

// The keys that name no single object.
const (
	// All pauses everything from driftd's own namespace. In any other, it is as Namespace.
	All = "all"
	// Namespace pauses every object in its namespace, and the Namespace itself.
	Namespace = "namespace"
)

const forever = "forever"

// Key returns the key that pauses one object, such as "deployment.web". Objects
// that it cannot tell apart are paused together, which errs on the safe side.
func Key(kind, name string) string {
	key := strings.Map(func(r rune) rune {
		if r >= 'a' && r <= 'z' || r >= '0' && r <= '9' || r == '-' || r == '.' {
			return r
		}
		return '_'
	}, strings.ToLower(kind+"."+name))
	return key[:min(len(key), validation.DNS1123SubdomainMaxLength)]
}

// Pause is one entry.
type Pause struct {
	// Namespace and Key say where it stands.
	Namespace, Key string
	// Until is zero for a pause that lasts until it is removed.
	Until  time.Time
	Reason string
}

// parse reads "TIME REASON". Whoever wrote anything else still meant repairs to
// stop, so that is a pause with no end.
func parse(namespace, key, value string) Pause {
	p := Pause{Namespace: namespace, Key: strings.ToLower(key), Reason: strings.TrimSpace(value)}
	first, rest, _ := strings.Cut(p.Reason, " ")
	if until, err := time.Parse(time.RFC3339, first); err == nil || first == forever {
		p.Until, p.Reason = until, strings.TrimSpace(rest)
	}
	return p
}

func (p Pause) value() string { return strings.TrimSpace(p.end() + " " + p.Reason) }

func (p Pause) end() string {
	if p.Until.IsZero() {
		return forever
	}
	return p.Until.UTC().Format(time.RFC3339)
}

// Broad reports whether the pause covers more than one object.
func (p Pause) Broad() bool { return p.Key == All || p.Key == Namespace }

// String reads "until 2026-01-05T11:30:00Z: an incident".
func (p Pause) String() string {
	text := "until resumed"
	if !p.Until.IsZero() {
		text = "until " + p.end()
	}
	if p.Reason != "" {
		text += ": " + p.Reason
	}
	return text
}

func (p Pause) holdsAt(now time.Time) bool { return p.Until.IsZero() || now.Before(p.Until) }

func (p Pause) outlasts(other Pause) bool {
	return !other.Until.IsZero() && (p.Until.IsZero() || p.Until.After(other.Until))
}

// pausesByKey is one namespace's pauses, by key.
type pausesByKey map[string]Pause

func parseAll(namespace string, data map[string]string) pausesByKey {
	s := pausesByKey{}
	for key, value := range data {
		p := parse(namespace, key, value)
		if other, taken := s[p.Key]; !taken || p.outlasts(other) {
			s[p.Key] = p
		}
	}
	return s
}

// location is where one pause may stand.
type location struct{ namespace, key string }

// locations lists where the pauses that cover an object would be. OwnNamespace is driftd's.
func locations(id object.ID, ownNamespace string) []location {
	own := Key(id.Kind, id.Name)
	switch {
	case id.Namespace != "":
		return []location{{id.Namespace, own}, {id.Namespace, Namespace}, {id.Namespace, All}, {ownNamespace, All}}
	case id.Group == "" && id.Kind == "Namespace":
		return []location{{id.Name, Namespace}, {id.Name, All}, {ownNamespace, own}, {ownNamespace, All}}
	}
	return []location{{ownNamespace, own}, {ownNamespace, All}}
}

// covering returns the longest of the pauses that cover an object now, or nil.
// It returns an error only if it found none, and may have missed one.
func covering(
	id object.ID, ownNamespace string, now time.Time, read func(namespace string) (pausesByKey, error),
) (*Pause, error) {
	var longest *Pause
	var unread error
	for _, at := range locations(id, ownNamespace) {
		s, err := read(at.namespace)
		if unread == nil {
			unread = err
		}
		if p, ok := s[at.key]; ok && p.holdsAt(now) && (longest == nil || p.outlasts(*longest)) {
			longest = &p
		}
	}
	if longest != nil {
		return longest, nil
	}
	return nil, unread
}
