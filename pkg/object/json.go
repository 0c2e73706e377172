package object

import (
	"bytes"
	"errors"
	"fmt"
	"strconv"
	"sync"

	"github.com/go-json-experiment/json/jsontext"
)

var errNotObject = errors.New("not a JSON object")

// reader is a reusable decoder over bytes in memory.
type reader struct {
	*jsontext.Decoder
	buffer bytes.Buffer
	names  map[string]string // object keys seen before; most repeat endlessly
}

const maxNames = 4096

var readers = sync.Pool{New: func() any {
	return &reader{Decoder: new(jsontext.Decoder), names: map[string]string{}}
}}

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
	raw, err := r.ReadValue()
	if err != nil || raw.Kind() == 'n' {
		return "", err
	}
	if word, ok := r.names[string(raw)]; ok {
		return word, nil
	}
	unquoted, err := jsontext.AppendUnquote(nil, raw)
	if err != nil {
		return "", err
	}
	if len(r.names) >= maxNames {
		clear(r.names)
	}
	word := string(unquoted)
	r.names[string(raw)] = word
	return word, nil
}

// Decode turns a JSON object into nested maps. As in apimachinery's
// unstructured objects, whole numbers are int64 and others float64.
func Decode(data []byte) (map[string]any, error) {
	value, err := decodeValue(data)
	if err != nil {
		return nil, err
	}
	content, ok := value.(map[string]any)
	if !ok {
		return nil, errNotObject
	}
	return content, nil
}

func decodeValue(data []byte) (any, error) {
	r := newReader(data)
	defer r.release()
	return r.value()
}

func (r *reader) value() (any, error) {
	switch r.PeekKind() {
	case '{':
		content := map[string]any{}
		return content, r.members(func(name string) (err error) {
			content[name], err = r.value()
			return err
		})
	case '[':
		list := []any{}
		err := r.elements(func() error {
			element, err := r.value()
			list = append(list, element)
			return err
		})
		return list, err
	case '"':
		return r.text()
	case '0':
		raw, err := r.ReadValue()
		if err != nil {
			return nil, err
		}
		if whole, err := strconv.ParseInt(string(raw), 10, 64); err == nil {
			return whole, nil
		}
		return strconv.ParseFloat(string(raw), 64)
	}
	token, err := r.ReadToken()
	if err != nil || token.Kind() == 'n' {
		return nil, err
	}
	return token.Bool(), nil
}
