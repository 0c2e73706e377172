package helm

import (
	"bytes"
	"compress/flate"
	"compress/gzip"
	"encoding/base64"
	"errors"
	"fmt"
	"io"

	"github.com/go-json-experiment/json/jsontext"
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
	name string
	// namespace is that of the objects that name none.
	namespace string
	manifest  []byte
	// values are those that the release was given, as JSON. They tell what to hide.
	values []byte
	// applyMethod is "ssa" for a release that Helm 4 applied server-side.
	applyMethod []byte
}

// decode unpacks a record as a stream, so the chart is never
// held whole. Its errors quote nothing: any part of a record may be secret.
func decode(encoded []byte) (payload, error) {
	if len(encoded) == 0 {
		return payload{}, errors.New(`it has no key "release"`)
	}
	unpacked, err := unpack(encoded)
	if err != nil {
		return payload{}, explain(err)
	}
	limited := &io.LimitedReader{R: unpacked, N: maxUnpacked + 1}
	c, err := readRelease(jsontext.NewDecoder(limited, jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true)))
	switch {
	case limited.N == 0:
		return payload{}, errUnpackedTooLarge
	case err != nil:
		return payload{}, explain(err)
	case len(c.manifest) > maxManifest:
		return payload{}, errManifestTooLarge
	case len(c.values) > maxValues:
		return payload{}, errValuesTooLarge
	case c.namespace != "" && len(validation.IsDNS1123Label(c.namespace)) > 0:
		return payload{}, errors.New("its namespace is not a valid name")
	}
	return c, nil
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

func readRelease(d *jsontext.Decoder) (c payload, err error) {
	if open, err := d.ReadToken(); err != nil {
		return c, err
	} else if open.Kind() != '{' {
		return c, errNotRelease
	}
	var name, namespace []byte
	kept := map[string]*[]byte{"name": &name, "namespace": &namespace, "manifest": &c.manifest, "apply_method": &c.applyMethod}
	for {
		key, err := d.ReadToken()
		if err != nil {
			return c, err
		}
		if key.Kind() == '}' {
			break
		}
		switch name := key.String(); {
		case kept[name] != nil:
			*kept[name], err = readString(d)
		case name == "config":
			c.values, err = readValues(d)
		default:
			err = d.SkipValue()
		}
		if err != nil {
			return c, err
		}
	}
	c.name, c.namespace = string(name), string(namespace)
	// gzip verifies its checksum only at the end of the stream.
	if _, err := d.ReadToken(); !errors.Is(err, io.EOF) {
		return c, errors.Join(errNotRelease, err)
	}
	return c, nil
}

func readValues(d *jsontext.Decoder) ([]byte, error) {
	values, err := d.ReadValue()
	return bytes.Clone(values), err
}

func readString(d *jsontext.Decoder) ([]byte, error) {
	value, err := d.ReadValue()
	if err != nil {
		return nil, err
	}
	if value.Kind() != '"' {
		return nil, errNotRelease
	}
	// The only error left is invalid UTF-8, which becomes U+FFFD as it does in Helm.
	text, _ := jsontext.AppendUnquote(make([]byte, 0, len(value)), value)
	return text, nil
}

// explain replaces a decoder's message, which may quote the input.
func explain(err error) error {
	if _, ok := errors.AsType[base64.CorruptInputError](err); ok {
		return errors.New("it is not valid base64")
	}
	if _, ok := errors.AsType[flate.CorruptInputError](err); ok || errors.Is(err, gzip.ErrChecksum) || errors.Is(err, gzip.ErrHeader) {
		return errors.New("its gzip data is damaged")
	}
	if errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, io.EOF) {
		return errors.New("it is cut short")
	}
	return errNotRelease
}
