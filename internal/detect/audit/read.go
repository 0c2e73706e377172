package audit

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// maxLine is the longest line that is held whole. A longer one, such as a list of events, is read as a stream.
const maxLine = 1 << 20

var lenient = json.JoinOptions(jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))

func unmarshal(text []byte, into any) error { return json.Unmarshal(text, into, lenient) }

// tally counts what a log held. No text of a line is kept, as it may hold a Secret.
type tally struct {
	events, unreadable int
	// firstUnreadable is a line's number.
	firstUnreadable int
}

// remark names the lines that were left out, or is empty.
func (t tally) remark(name string) string {
	if t.unreadable == 0 {
		return ""
	}
	return fmt.Sprintf("lines of the audit log that are not audit events were left out: %d, the first at %s:%d",
		t.unreadable, name, t.firstUnreadable)
}

// reader reads JSON lines of events or of lists of them, and also such documents with indentation.
type reader struct {
	visit func(request)
	// onUnreadable, if set, hears of each line that is left out.
	onUnreadable func(tally)

	tally
	in *bufio.Reader
	// line is the number of the one being read.
	// rest is what a stream has yet to take of it, and ended says whether that is all.
	line  int
	rest  []byte
	ended bool
}

func (r *reader) read(source io.Reader) error {
	r.in, r.ended = bufio.NewReaderSize(source, maxLine), true
	if magic, _ := r.in.Peek(2); bytes.Equal(magic, []byte{0x1f, 0x8b}) { // the next read meets the same error
		unzipped, err := gzip.NewReader(r.in)
		if err != nil {
			return err
		}
		r.in = bufio.NewReaderSize(unzipped, maxLine)
	}
	for {
		err := r.next()
		if err != nil && !errors.Is(err, io.EOF) {
			return err
		}
		line, text := r.line, bytes.TrimSpace(r.rest)
		switch {
		case len(text) == 0:
		case !r.ended || string(text) == "{":
			r.count(line, r.stream(jsontext.NewDecoder(r, lenient)))
			r.skipLine()
		default:
			r.count(line, r.parse(text))
		}
		if err != nil {
			return nil
		}
	}
}

// next puts a line in rest, or as much of it as fits.
func (r *reader) next() (err error) {
	if r.ended {
		r.line++
	}
	r.rest, err = r.in.ReadSlice('\n')
	r.ended = !errors.Is(err, bufio.ErrBufferFull)
	if !r.ended {
		return nil
	}
	return err
}

func (r *reader) skipLine() {
	for !r.ended {
		_ = r.next() // an error ends the line, and the next read meets it again
	}
}

// Read gives a stream one line at most, so that it takes nothing of the document after its own.
func (r *reader) Read(p []byte) (int, error) {
	if len(r.rest) == 0 {
		if err := r.next(); err != nil && len(r.rest) == 0 {
			return 0, err
		}
	}
	n := copy(p, r.rest)
	r.rest = r.rest[n:]
	return n, nil
}

func (r *reader) count(line int, readable bool) {
	if readable {
		return
	}
	r.unreadable++
	if r.unreadable == 1 {
		r.firstUnreadable = line
	}
	if r.onUnreadable != nil {
		r.onUnreadable(r.tally)
	}
}

// parse takes a whole event or list, and reports whether it was one.
func (r *reader) parse(text []byte) bool {
	var document struct {
		event
		Items []event `json:"items"`
	}
	if unmarshal(text, &document) != nil {
		return false
	}
	if document.Items == nil {
		return r.take(&document.event)
	}
	for i := range document.Items {
		r.count(r.line, r.take(&document.Items[i]))
	}
	return true
}

// stream is parse for a document that may be too large to hold.
// It gathers an event's members, and takes a list's items one by one.
func (r *reader) stream(decoder *jsontext.Decoder) bool {
	if token, err := decoder.ReadToken(); err != nil || token.Kind() != '{' {
		return false
	}
	members, isList := map[string]jsontext.Value{}, false
	for decoder.PeekKind() != '}' {
		token, err := decoder.ReadToken()
		if err != nil {
			return false
		}
		name := token.String()
		if name == "items" && decoder.PeekKind() == '[' {
			isList, err = true, r.streamItems(decoder)
		} else {
			var value jsontext.Value
			value, err = decoder.ReadValue()
			members[name] = value.Clone()
		}
		if err != nil {
			return false
		}
	}
	if isList {
		return true
	}
	text, err := json.Marshal(members, lenient)
	return err == nil && r.parse(text)
}

func (r *reader) streamItems(decoder *jsontext.Decoder) error {
	_, err := decoder.ReadToken()
	for err == nil && decoder.PeekKind() != ']' {
		var item jsontext.Value
		item, err = decoder.ReadValue()
		if err == nil {
			r.count(r.line, r.parse(item))
		}
	}
	if err == nil {
		_, err = decoder.ReadToken()
	}
	return err
}

func (r *reader) take(e *event) bool {
	if !e.valid() {
		return false
	}
	r.events++
	if write, ok := e.request(); ok {
		r.visit(write)
	}
	return true
}
