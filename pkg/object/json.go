package object

import (
	"bytes"
	"errors"
	"fmt"
	"hash/maphash"
	"sync"

	"github.com/go-json-experiment/json/jsontext"
)

var errNotObject = errors.New("not a JSON object")

// reader is a reusable decoder over bytes in memory.
type reader struct {
	*jsontext.Decoder
	buffer   bytes.Buffer
	unquoted []byte
	// recent has short strings by their hash, as most keys and many values repeat endlessly.
	recent [2048]any
}

// longestWord bounds the strings that are kept in reader.recent.
const longestWord = 128

var readers = sync.Pool{New: func() any { return &reader{Decoder: new(jsontext.Decoder)} }}

// Checking for duplicate names is the decoder's main cost, and neither the API
// server nor the manifest loader writes any.
var lenient = jsontext.AllowDuplicateNames(true)

func newReader(data []byte) *reader {
	r := readers.Get().(*reader)
	r.buffer = *bytes.NewBuffer(data)
	r.Reset(&r.buffer, lenient)
	return r
}

func (r *reader) release() {
	r.buffer = bytes.Buffer{}
	r.Reset(&r.buffer)
	readers.Put(r)
}

// members calls visit with each name of the next value, an object or null.
// Visit must consume that member's value.
func (r *reader) members(visit func(name string) error) error {
	open, err := r.ReadToken()
	if err != nil || open.Kind() == 'n' {
		return err
	}
	if open.Kind() != '{' {
		return errNotObject
	}
	for r.PeekKind() != '}' {
		name, err := r.word()
		if err != nil {
			return err
		}
		if err := visit(name); err != nil {
			return err
		}
	}
	_, err = r.ReadToken()
	return err
}

// elements calls visit, which must consume it, for each element of the next
// value, an array or null.
func (r *reader) elements(visit func() error) error {
	open, err := r.ReadToken()
	if err != nil || open.Kind() == 'n' {
		return err
	}
	if open.Kind() != '[' {
		return errors.New("not a JSON array")
	}
	for r.PeekKind() != ']' {
		if err := visit(); err != nil {
			return err
		}
	}
	_, err = r.ReadToken()
	return err
}

// text reads a string. Null is the empty string.
func (r *reader) text() (string, error) {
	token, err := r.ReadToken()
	if err != nil || token.Kind() == 'n' {
		return "", err
	}
	if token.Kind() != '"' {
		return "", fmt.Errorf("%s is not a string", r.StackPointer())
	}
	return token.String(), nil
}

// word is text for a string that is likely to recur, and shares its memory.
func (r *reader) word() (string, error) {
	if r.PeekKind() != '"' {
		return r.text()
	}
	value, err := r.sharedString()
	word, _ := value.(string)
	return word, err
}

// sharedString returns the string that comes next as an interface, which would otherwise be one more allocation.
func (r *reader) sharedString() (any, error) {
	raw, err := r.ReadValue()
	if err != nil {
		return nil, err
	}
	content := raw[1 : len(raw)-1]
	if bytes.IndexByte(content, '\\') >= 0 {
		r.unquoted, err = jsontext.AppendUnquote(r.unquoted[:0], raw)
		return string(r.unquoted), err
	}
	if len(content) > longestWord {
		return string(content), nil
	}
	slot := &r.recent[maphash.Bytes(seed, content)%uint64(len(r.recent))]
	if word, ok := (*slot).(string); !ok || word != string(content) {
		*slot = string(content)
	}
	return *slot, nil
}
