package object

import (
	"bytes"
	"errors"
	"fmt"
	"sync"
	"unique"

	"github.com/go-json-experiment/json/jsontext"
)

var errNotObject = errors.New("not a JSON object")

// reader is a reusable decoder over bytes in memory.
type reader struct {
	*jsontext.Decoder
	buffer bytes.Buffer
}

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
		name, err := r.text()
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

// word is text for a string that many objects have, such as a namespace. They then share its memory.
func (r *reader) word() (string, error) {
	text, err := r.text()
	return unique.Make(text).Value(), err
}
