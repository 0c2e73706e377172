package manifest

import (
	"bytes"

	"github.com/klauspost/compress/s2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/driftd/driftd/pkg/object"
)

// compressFrom is the size of the smallest object that is held compressed. A cluster's
// few CRDs and dashboards are most of its text, and are seldom compared twice.
const compressFrom = 8 << 10

// content is an object's JSON.
type content struct {
	data []byte
	// metadata is set if data is compressed, because most readers want nothing else.
	metadata *metav1.ObjectMeta
}

// newContent does not refer to json.
func newContent(json []byte) content {
	if len(json) < compressFrom {
		return content{data: bytes.Clone(json)}
	}
	return content{data: bytes.Clone(s2.Encode(nil, json)), metadata: new(object.DecodeMetadata(json))}
}

func (c content) isCompressed() bool { return c.metadata != nil }

// JSON returns the whole object as kubectl would send it: compact, with sorted keys. It must not be modified.
func (o *Object) JSON() []byte {
	if !o.content.isCompressed() {
		return o.content.data
	}
	json, _ := s2.Decode(nil, o.content.data) // newContent has encoded it
	return json
}

// Metadata returns the metadata in the object's JSON. It must not be modified.
func (o *Object) Metadata() metav1.ObjectMeta {
	if o.content.isCompressed() {
		return *o.content.metadata
	}
	return object.DecodeMetadata(o.content.data)
}

// SameJSON reports whether two objects have the same JSON, without unpacking either.
func (o *Object) SameJSON(other *Object) bool { return bytes.Equal(o.content.data, other.content.data) }

// SetJSON is for the maker of o, before o is shared.
func (o *Object) SetJSON(json []byte) { o.content = newContent(json) }
