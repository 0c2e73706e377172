package notify

import (
	"encoding/json"
	"net/url"
	"strconv"
	"time"

	"github.com/driftd/driftd/internal/output/history"
	"github.com/driftd/driftd/internal/output/text"
)

// Every intermediary must pass on a CloudEvent of 64 KiB. These limits keep the usual one within that.
const (
	maxFields = 50
	maxValues = 32 << 10
)

// cloudEvent is in the structured JSON format of CloudEvents 1.0.
type cloudEvent[Data any] struct {
	SpecVersion     string    `json:"specversion"`
	ID              string    `json:"id"`
	Source          string    `json:"source"`
	Type            string    `json:"type"`
	Subject         string    `json:"subject,omitempty"`
	Time            time.Time `json:"time"`
	DataContentType string    `json:"datacontenttype"`
	Data            Data      `json:"data"`
}

// notice is the data of a message that is not about one event.
type notice struct {
	Type    string    `json:"type"`
	Time    time.Time `json:"time"`
	Cluster string    `json:"cluster,omitempty"`
	*digest
}

// cloudEventPayload encodes a message. A retry has the same ID, by which a receiver can tell a duplicate.
func cloudEventPayload(m message) ([]byte, error) {
	if e := m.event; e != nil {
		event := wrap(m, e.ID, string(e.Type), e.Trimmed(maxFields, maxValues))
		event.Subject, event.Time = text.Safe(e.Object().String()), e.Time
		return json.Marshal(event)
	}
	data := notice{Type: "digest", Time: m.time, Cluster: m.cluster, digest: m.digest}
	id := "digest-"
	switch {
	case m.test:
		data.Type, id = "test", "test-"
	case m.digest.AtStart:
		id = "start-"
	}
	return json.Marshal(wrap(m, id+strconv.FormatInt(m.time.UnixNano(), 16), data.Type, data))
}

func wrap[Data *history.Event | notice](m message, id, kind string, data Data) cloudEvent[Data] {
	return cloudEvent[Data]{
		SpecVersion: "1.0", ID: id, Source: "/driftd/" + url.PathEscape(m.cluster), Type: "io.driftd." + kind,
		Time: m.time, DataContentType: "application/json", Data: data,
	}
}
