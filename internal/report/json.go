package report

import (
	"encoding/json"
	"io"

	jsonv2 "github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	jsonv1 "github.com/go-json-experiment/json/v1"
)

// WriteJSON writes the document as encoding/json would, but as a stream: a large one is never in memory whole.
func (r *Report) WriteJSON(w io.Writer) error { return writeJSON(w, r) }

// Clusters is the document for several clusters.
type Clusters struct {
	Version  int       `json:"version"`
	Clusters []*Report `json:"clusters"`
}

// WriteClusters writes reports as one Clusters document.
func WriteClusters(w io.Writer, reports []*Report) error {
	return writeJSON(w, &Clusters{Version, reports})
}

func writeJSON[Document Report | Clusters | Plan](w io.Writer, document *Document) error {
	raw := jsonv2.MarshalToFunc(func(e *jsontext.Encoder, value json.RawMessage) error {
		return e.WriteValue(jsontext.Value(value))
	})
	if err := jsonv2.MarshalWrite(EscapeJSON(w), document, jsonv1.DefaultOptionsV1(), jsonv2.WithMarshalers(raw),
		jsontext.EscapeForHTML(false), jsontext.WithIndent("  ")); err != nil {
		return err
	}
	_, err := io.WriteString(w, "\n")
	return err
}
