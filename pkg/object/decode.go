package object

import "strconv"

// Decode turns a JSON object into nested maps. As in apimachinery's
// unstructured objects, whole numbers are int64 and others float64.
func Decode(data []byte) (map[string]any, error) { return (*Decoder)(nil).Decode(data) }

// Decoder decodes objects into maps that it can use again. Maps are most of the
// garbage that a comparison makes. A nil Decoder makes new maps each time.
type Decoder struct {
	free, inUse []map[string]any
}

const (
	// smallMap is the size up to which all maps take the same room. A larger one would be slow to use again.
	smallMap = 8
	// maxFreeMaps bounds what a Decoder keeps of one very large object.
	maxFreeMaps = 1024
)

// Decode is the package's Decode. Its result is valid until Release.
func (d *Decoder) Decode(data []byte) (map[string]any, error) {
	value, err := d.decodeValue(data)
	if err != nil {
		return nil, err
	}
	content, ok := value.(map[string]any)
	if !ok {
		return nil, errNotObject
	}
	return content, nil
}

// Release empties the maps of all that was decoded, for later calls to use. Strings stay valid.
func (d *Decoder) Release() {
	for _, m := range d.inUse {
		if len(m) <= smallMap {
			clear(m)
			d.free = append(d.free, m)
		}
	}
	clear(d.inUse)
	d.inUse = d.inUse[:0]
}

func (d *Decoder) newMap() (m map[string]any) {
	if d == nil || len(d.inUse) == maxFreeMaps {
		return map[string]any{}
	}
	if last := len(d.free) - 1; last >= 0 {
		m, d.free = d.free[last], d.free[:last]
	} else {
		m = map[string]any{}
	}
	d.inUse = append(d.inUse, m)
	return m
}

func (d *Decoder) decodeValue(data []byte) (any, error) {
	r := newReader(data)
	defer r.release()
	return d.value(r)
}

func (d *Decoder) value(r *reader) (any, error) {
	switch r.PeekKind() {
	case '{':
		content := d.newMap()
		return content, r.members(func(name string) (err error) {
			content[name], err = d.value(r)
			return err
		})
	case '[':
		list := []any{}
		err := r.elements(func() error {
			element, err := d.value(r)
			list = append(list, element)
			return err
		})
		return list, err
	case '"':
		return r.sharedString()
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
