package object

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"sync"
	"time"
	"unique"

	"github.com/go-json-experiment/json/jsontext"
)

const lastApplied = "kubectl.kubernetes.io/last-applied-configuration"

var scratch = sync.Pool{New: func() any { return new([]byte) }}

// ParseLive reads an object as the API server sends it. The result does not refer to data.
func ParseLive(data []byte) (*Live, error) {
	buffer := scratch.Get().(*[]byte)
	defer scratch.Put(buffer)
	p := parser{reader: newReader(data), live: new(Live), body: (*buffer)[:0]}
	defer p.release()

	err := p.copyObject(p.topLevel)
	*buffer = p.body
	if err != nil {
		return nil, fmt.Errorf("read object: %w", err)
	}
	p.live.Body = bytes.Clone(p.body)
	return p.live, nil
}

// Header is what identifies one version of an object.
type Header struct {
	Namespace, Name, ResourceVersion string
}

var errStop = errors.New("stop")

// ParseHeader reads no further than the metadata, so that an object of no interest costs little.
func ParseHeader(data []byte) (Header, error) {
	var h Header
	err := readMetadata(data, func(r *reader) error {
		return r.members(func(name string) error { return h.read(r, name) })
	})
	return h, err
}

// readMetadata has read consume an object's metadata, and reads no further. Read may return errStop.
func readMetadata(data []byte, read func(*reader) error) error {
	r := newReader(data)
	defer r.release()
	err := r.members(func(name string) error {
		if name != "metadata" {
			return r.SkipValue()
		}
		return cmp.Or(read(r), errStop)
	})
	if err != nil && !errors.Is(err, errStop) {
		return fmt.Errorf("read object: %w", err)
	}
	return nil
}

func (h *Header) read(r *reader, name string) (err error) {
	switch name {
	case "namespace":
		h.Namespace, err = r.text()
	case "name":
		h.Name, err = r.text()
	case "resourceVersion":
		h.ResourceVersion, err = r.text()
	default:
		err = r.SkipValue()
	}
	if err == nil && h.Namespace != "" && h.Name != "" && h.ResourceVersion != "" {
		return errStop
	}
	return err
}

// parser copies an object's text into body, and diverts some members into live.
type parser struct {
	*reader
	live *Live
	body []byte
}

func (p *parser) topLevel(name string) error {
	switch name {
	case "apiVersion", "kind":
		return p.SkipValue()
	case "status":
		raw, err := p.ReadValue()
		p.live.Status = bytes.Clone(raw)
		return err
	case "metadata":
		p.writeName(name)
		return p.copyObject(p.metadata)
	}
	_, err := p.copyMember(name)
	return err
}

func (p *parser) metadata(name string) (err error) {
	switch name {
	case "uid":
		p.live.UID, err = p.text()
	case "resourceVersion":
		p.live.ResourceVersion, err = p.text()
	case "generation":
		var raw jsontext.Value
		raw, err = p.ReadValue()
		if err == nil {
			p.live.Generation, err = strconv.ParseInt(string(raw), 10, 64)
		}
	case "managedFields":
		err = p.elements(p.manager)
	case "annotations":
		p.writeName(name)
		err = p.copyObject(p.annotation)
	case "name":
		p.live.Name, err = p.text()
		p.writeString(name, p.live.Name)
	case "namespace":
		p.live.Namespace, err = p.word()
		p.writeString(name, p.live.Namespace)
	case "deletionTimestamp":
		var raw jsontext.Value
		raw, err = p.copyMember(name)
		p.live.Terminating = raw.Kind() == '"'
	default:
		_, err = p.copyMember(name)
	}
	return err
}

func (p *parser) annotation(name string) error {
	if name != lastApplied {
		_, err := p.copyMember(name)
		return err
	}
	raw, err := p.ReadValue()
	p.writeName(name)
	p.body = appendHash(p.body, raw)
	return err
}

var noFields = unique.Make("{}")

func (p *parser) manager() error {
	m := Manager{Fields: noFields}
	err := p.members(func(name string) (err error) {
		switch name {
		case "manager":
			m.Name, err = p.word()
		case "operation":
			m.Operation, err = p.word()
		case "subresource":
			m.Subresource, err = p.word()
		case "apiVersion":
			m.APIVersion, err = p.word()
		case "time":
			m.Unix, err = p.unixTime()
		case "fieldsV1":
			var raw jsontext.Value
			raw, err = p.ReadValue()
			if raw.Kind() == '{' {
				m.Fields = unique.Make(string(raw))
			}
		default:
			err = p.SkipValue()
		}
		return err
	})
	p.live.Managers = append(p.live.Managers, m)
	return err
}

func (p *parser) unixTime() (int64, error) {
	text, err := p.text()
	if err != nil || text == "" {
		return 0, err
	}
	t, err := time.Parse(time.RFC3339, text)
	return t.Unix(), err
}

func (p *parser) copyObject(member func(name string) error) error {
	p.body = append(p.body, '{')
	err := p.members(member)
	p.body = append(p.body, '}')
	return err
}

func (p *parser) copyMember(name string) (jsontext.Value, error) {
	raw, err := p.ReadValue()
	p.writeName(name)
	p.body = append(p.body, raw...)
	return raw, err
}

// The decoder has already refused invalid UTF-8, which is all that quoting can fail on.
func (p *parser) writeName(name string) {
	if p.body[len(p.body)-1] != '{' {
		p.body = append(p.body, ',')
	}
	p.body, _ = jsontext.AppendQuote(p.body, name)
	p.body = append(p.body, ':')
}

func (p *parser) writeString(name, value string) {
	p.writeName(name)
	p.body, _ = jsontext.AppendQuote(p.body, value)
}

// ownsOnlyStatus recognises the status writer of a kind that has no status subresource.
func ownsOnlyStatus(fields string) bool {
	if !strings.HasPrefix(fields, `{"f:status":`) {
		return false
	}
	content, err := Decode([]byte(fields))
	return err == nil && len(content) == 1
}
