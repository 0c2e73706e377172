package harness

import (
	"encoding/base64"
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
)

// ServeWebhook serves admission reviews on loopback until the test ends, and
// returns the clientConfig that leads there, as one line of YAML.
func (e *Env) ServeWebhook(handler http.HandlerFunc) string {
	server := httptest.NewTLSServer(handler)
	e.t.Cleanup(server.Close)
	ca := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
	return fmt.Sprintf("{url: %q, caBundle: %s}", server.URL, base64.StdEncoding.EncodeToString(ca))
}
