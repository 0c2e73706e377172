package object

import (
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"hash/maphash"
	"slices"
	"strings"
	"time"
	"unique"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Live is one version of an object on the API server. It keeps JSON text
// rather than nested maps, which take several times the memory, and so also
// keeps fields that are newer than any compiled type. It is never modified.
type Live struct {
	Namespace, Name string
	UID             string
	ResourceVersion string
	Generation      int64
	// Terminating is set once the object has a deletionTimestamp.
	Terminating bool

	// Body is the object without apiVersion, kind and status, and without the
	// metadata that has a field here. The last-applied annotation's value is
	// replaced by a hash: it would double the size, and it copies Secret values.
	Body []byte
	// Status is the status stanza, or nil.
	Status []byte
	// Managers is metadata.managedFields, entry for entry.
	Managers []Manager
}

// Manager is one entry of metadata.managedFields.
type Manager struct {
	Name        string
	Operation   string // Apply or Update
	Subresource string
	APIVersion  string
	// Unix is the entry's time in seconds, or 0 if it has none.
	Unix int64
	// Fields is the entry's fieldsV1 JSON. Objects from one template have the
	// same text, so it is interned, and the handle serves as a cache key.
	Fields unique.Handle[string]
}

// Time returns when the manager last changed any of its fields, or the zero time.
func (m Manager) Time() time.Time {
	if m.Unix == 0 {
		return time.Time{}
	}
	return time.Unix(m.Unix, 0).UTC()
}

// IsApply reports whether the entry is that of a server-side apply, and not of an update.
func (m Manager) IsApply() bool { return m.Operation == string(metav1.ManagedFieldsOperationApply) }

// Mentions reports whether the entry has a field or a key of this name, at any depth.
// It reads the entry as text, which is far quicker than to parse it.
func (m Manager) Mentions(name string) bool {
	return strings.Contains(m.Fields.Value(), `"f:`+name+`"`)
}

// SameEntry follows the server: an updater has an entry for each API version, an applier has one.
func (m Manager) SameEntry(other Manager) bool {
	return m.Name == other.Name && m.Operation == other.Operation && m.Subresource == other.Subresource &&
		(m.IsApply() || m.APIVersion == other.APIVersion)
}

// HasManager reports whether managedFields has an entry of this name. A nil object has none.
func (l *Live) HasManager(name string) bool {
	return l != nil && slices.ContainsFunc(l.Managers, func(m Manager) bool { return m.Name == name })
}

// SameContent reports whether two versions differ at most in their status, and
// so must get the same verdict. Nil, an absent object, equals only nil.
func (l *Live) SameContent(other *Live) bool {
	if l == other || l == nil || other == nil {
		return l == other
	}
	return l.UID == other.UID && l.Terminating == other.Terminating &&
		bytes.Equal(l.Body, other.Body) && l.ownership() == other.ownership()
}

var seed = maphash.MakeSeed()

// ownership sums the entries that own more than status. A sum, because the
// server sorts entries by time, so a status write can reorder them.
func (l *Live) ownership() (sum uint64) {
	for _, m := range l.Managers {
		if m.Subresource != "status" && !ownsOnlyStatus(m.Fields.Value()) {
			sum += maphash.Comparable(seed, m)
		}
	}
	return sum
}

// Metadata returns the metadata in Body. A nil object has none.
func (l *Live) Metadata() metav1.ObjectMeta {
	if l == nil {
		return metav1.ObjectMeta{}
	}
	return DecodeMetadata(l.Body)
}

// Unstructured rebuilds the object as nested maps, less apiVersion, kind and managedFields.
func (l *Live) Unstructured() (map[string]any, error) {
	content, err := Decode(l.Body)
	if err != nil {
		return nil, err
	}
	metadata, ok := content["metadata"].(map[string]any)
	if !ok {
		metadata = map[string]any{}
		content["metadata"] = metadata
	}
	metadata["uid"], metadata["resourceVersion"] = l.UID, l.ResourceVersion
	if l.Generation != 0 {
		metadata["generation"] = l.Generation
	}
	if l.Status != nil {
		if content["status"], err = decodeValue(l.Status); err != nil {
			return nil, err
		}
	}
	return content, nil
}

func appendHash(dst, value []byte) []byte {
	var sum [8]byte
	binary.BigEndian.PutUint64(sum[:], maphash.Bytes(seed, value))
	return append(hex.AppendEncode(append(dst, '"'), sum[:]), '"')
}
