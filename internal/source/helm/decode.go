package helm

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"sync"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/klauspost/compress/flate"
	"github.com/klauspost/compress/gzip"
	"k8s.io/apimachinery/pkg/util/validation"
)

// Limits on one record. It is stored in 1 MiB at most, which gzip can expand a thousandfold.
const (
	maxUnpacked = 64 << 20
	maxManifest = 16 << 20
	maxValues   = 16 << 20
)

var (
	errUnpackedTooLarge = fmt.Errorf("it unpacks to more than %d MiB", maxUnpacked>>20)
	errManifestTooLarge = fmt.Errorf("its manifest is larger than %d MiB", maxManifest>>20)
	errValuesTooLarge   = fmt.Errorf("its values are larger than %d MiB", maxValues>>20)
	errNotRelease       = errors.New("it does not hold a release in JSON")
)

// payload is all that is kept of a record's data.
type payload struct {
	Name string `json:"name"`
	// Namespace is that of the objects that name none.
	Namespace string   `json:"namespace"`
	Manifest  unquoted `json:"manifest"`
	// Values are those that the release was given. They tell what to hide.
	Values jsontext.Value `json:"config"`
	// ApplyMethod is "ssa" for a release that Helm 4 applied server-side.
	ApplyMethod string       `json:"apply_method"`
	Hooks       lastingHooks `json:"hooks"`
	Info        struct {
		LastDeployed string `json:"last_deployed"`
	} `json:"info"`
	Chart struct {
		CRDs crdFiles `json:"files"`
	} `json:"chart"`
}

// size counts the text that is to be parsed.
func (p payload) size() int {
	size := len(p.Manifest)
	for _, h := range p.Hooks {
		size += len(h.text)
	}
	for _, file := range p.Chart.CRDs {
		size += len(file)
	}
	return size
}

// decode reads what is kept of a record's data.
func decode(encoded []byte, withCRDs bool) (payload, error) {
	var c payload
	if withCRDs {
		c.Chart.CRDs = crdFiles{}
	}
	switch err := unmarshal(encoded, &c); {
	case err != nil:
		return payload{}, err
	case c.size() > maxManifest:
		return payload{}, errManifestTooLarge
	case len(c.Values) > maxValues:
		return payload{}, errValuesTooLarge
	case c.Namespace != "" && len(validation.IsDNS1123Label(c.Namespace)) > 0:
		return payload{}, errors.New("its namespace is not a valid name")
	}
	return c, nil
}

// decoders are reused for their buffers, which grow to hold a whole manifest.
var decoders = sync.Pool{New: func() any { return new(jsontext.Decoder) }}

// unmarshal reads the release in a record's data as a stream, so a part that is
// left out is never held whole. Its errors quote nothing: any part of a record may be secret.
func unmarshal[T any](encoded []byte, release *T) error {
	if len(encoded) == 0 {
		return errors.New(`it has no key "release"`)
	}
	unpacked, err := unpack(encoded)
	if err != nil {
		return explain(err)
	}
	limited := &io.LimitedReader{R: unpacked, N: maxUnpacked + 1}
	d := decoders.Get().(*jsontext.Decoder)
	defer decoders.Put(d)
	d.Reset(limited, jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	err = json.UnmarshalDecode(d, release)
	if err == nil {
		err = readEnd(d)
	}
	switch {
	case limited.N == 0:
		return errUnpackedTooLarge
	case err != nil:
		return explain(err)
	}
	return nil
}

// readEnd requires the end of the input, which is where gzip verifies its checksum.
func readEnd(d *jsontext.Decoder) error {
	_, err := d.ReadToken()
	if errors.Is(err, io.EOF) {
		return nil
	}
	return cmp.Or(err, errNotRelease)
}

// unpack undoes the base64, and the gzip that Helm's oldest records lack.
func unpack(encoded []byte) (io.Reader, error) {
	packed, err := base64.StdEncoding.AppendDecode(nil, encoded)
	if err != nil {
		return nil, err
	}
	if !bytes.HasPrefix(packed, []byte("\x1f\x8b")) {
		return bytes.NewReader(packed), nil
	}
	return gzip.NewReader(bytes.NewReader(packed))
}

// unquoted is the text of a JSON string. It spares the copies that a Go string of megabytes would cost.
type unquoted []byte

// UnmarshalJSON implements json.Unmarshaler.
func (u *unquoted) UnmarshalJSON(value []byte) error {
	if jsontext.Value(value).Kind() != '"' {
		return errNotRelease
	}
	// The only error left is invalid UTF-8, which becomes U+FFFD as it does in Helm.
	*u, _ = jsontext.AppendUnquote(make([]byte, 0, len(value)), value)
	return nil
}

// crdFiles keeps of a chart's files only those in crds/, by name. If it is nil, it keeps none.
type crdFiles map[string][]byte

// UnmarshalJSONFrom implements json.UnmarshalerFrom.
func (c *crdFiles) UnmarshalJSONFrom(d *jsontext.Decoder) error {
	type file struct {
		Name string         `json:"name"`
		Data jsontext.Value `json:"data"`
	}
	if *c == nil {
		return d.SkipValue()
	}
	return eachElement(d, func(f *file) error {
		if !isCRDFile(f.Name) || len(f.Data) == 0 {
			return nil
		}
		var data []byte
		err := json.Unmarshal(f.Data, &data)
		(*c)[f.Name] = data
		return err
	})
}

// eachElement reads a list, or null, and holds one element at a time.
func eachElement[T any](d *jsontext.Decoder, visit func(*T) error) error {
	switch open, err := d.ReadToken(); {
	case err != nil || open.Kind() == 'n':
		return err
	case open.Kind() != '[':
		return errNotRelease
	}
	for d.PeekKind() != ']' {
		var element T
		if err := json.UnmarshalDecode(d, &element); err != nil {
			return err
		}
		if err := visit(&element); err != nil {
			return err
		}
	}
	_, err := d.ReadToken()
	return err
}

// explain replaces a decoder's message, which may quote the input.
func explain(err error) error {
	if _, ok := errors.AsType[base64.CorruptInputError](err); ok {
		return errors.New("it is not valid base64")
	}
	if _, ok := errors.AsType[flate.CorruptInputError](err); ok ||
		errors.Is(err, gzip.ErrChecksum) || errors.Is(err, gzip.ErrHeader) {
		return errors.New("its gzip data is damaged")
	}
	if errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, io.EOF) {
		return errors.New("it is cut short")
	}
	return errNotRelease
}
