package daemonclient

import (
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/driftd/driftd/internal/report"
)

func TestValuesLoseTheDocumentsIndentation(t *testing.T) {
	const value = `{"ports":[80,"<a b>"]}`
	sent := &report.Report{Version: report.Version, Objects: []*report.Object{{
		Fields:    []report.Field{{Live: []byte(value)}},
		Tolerated: []report.Tolerated{{Acceptance: &report.Acceptance{Live: []byte(value)}}},
	}}}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		if err := sent.WriteJSON(w); err != nil {
			t.Error(err)
		}
	}))
	defer server.Close()
	got, err := Fetch(t.Context(), server.URL)
	if err != nil {
		t.Fatal(err)
	}
	o := got.Objects[0]
	if found, accepted := o.Fields[0].Live, o.Tolerated[0].Acceptance.Live; string(found) != value || string(accepted) != value {
		t.Errorf("the finding has %s, and the accepted drift %s", found, accepted)
	}
}
