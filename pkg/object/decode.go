package object

import (
	"encoding/json"
	"strconv"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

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

// DecodeMetadata returns the metadata of a JSON object. It leaves out a value of
// the wrong type, which the server would refuse and a comparison reports.
func DecodeMetadata(data []byte) metav1.ObjectMeta {
	var metadata metav1.ObjectMeta
	_ = readMetadata(data, func(r *reader) error {
		value, _ := r.ReadValue()
		return json.Unmarshal(value, &metadata)
	})
	return metadata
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
