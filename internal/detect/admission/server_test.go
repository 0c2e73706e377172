package admission

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	admissionv1 "k8s.io/api/admission/v1"

	"github.com/driftd/driftd/test/harness"
	"github.com/driftd/driftd/test/observer"
)

func listen(t *testing.T) net.Listener {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	return listener
}

func serve(t *testing.T, w *Webhook, listener net.Listener) (address string) {
	ctx, cancel := context.WithCancel(t.Context())
	ended := make(chan error)
	go func() { ended <- w.Serve(ctx, listener) }()
	t.Cleanup(func() {
		cancel()
		if err := <-ended; err != nil {
			t.Error(err)
		}
	})
	return listener.Addr().String()
}

// post returns an error unless the answer allows the request with this uid.
func post(c observer.Credentials, address, body, uid string) error {
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(c.CA)
	client := &http.Client{Transport: &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}, DisableKeepAlives: true}}
	response, err := client.Post(c.URL(address), "application/json", strings.NewReader(body))
	if err != nil {
		return err
	}
	defer func() { _ = response.Body.Close() }()
	var answer admissionv1.AdmissionReview
	if err := json.NewDecoder(response.Body).Decode(&answer); err != nil {
		return err
	}
	if r := answer.Response; response.StatusCode != http.StatusOK || answer.Kind != "AdmissionReview" || !r.Allowed || string(r.UID) != uid {
		return fmt.Errorf("status %d, answer %+v", response.StatusCode, r)
	}
	return nil
}

func mustPost(t *testing.T, c observer.Credentials, address, body, uid string) {
	t.Helper()
	if err := post(c, address, body, uid); err != nil {
		t.Fatal(err)
	}
}

func TestEveryRequestIsAllowed(t *testing.T) {
	t.Parallel()
	c := newCredentials(t)
	w, metrics := newWebhook(t, c)
	address, review, forger := serve(t, w, listen(t)), update("ada", deployed, edited), c
	forger.Token = "a-guess"

	mustPost(t, forger, address, review, "request-1")
	mustPost(t, c, address, "", "")
	mustPost(t, c, address, `{"request": {"uid": "request-1", "object": [[[`, "request-1")
	mustPost(t, c, address, reviewOf("ada", "UPDATE", `"object": 7`), "request-1")
	mustPost(t, c, address, update("ada", deployed, deployed), "request-1")
	mustPost(t, c, address, review+strings.Repeat(" ", maxReviewBytes), "request-1")
	harness.EventuallyEqual(t, "results", map[string]int{resultUnauthorized: 1, resultInvalid: 3, resultIgnored: 1, resultDropped: 1}, metrics.get)
	if got := w.Writer(Write{"apps/v1", deployed.live(t), edited.live(t)}, func(Writer) {}); got.User != "" {
		t.Errorf("%s is named, by a review that was forged or too large", got.User)
	}
}

func TestAStuckWorkerDelaysNoAnswer(t *testing.T) {
	t.Parallel()
	c := newCredentials(t)
	w, metrics := newWebhook(t, c)
	address, review := serve(t, w, listen(t)), update("ada", deployed, edited)
	review += strings.Repeat(" ", maxQueuedBytes/4-len(review))

	w.queue.handling.Lock()
	for range 6 {
		if err := post(c, address, review, "request-1"); err != nil {
			t.Error(err)
		}
	}
	w.queue.handling.Unlock()
	harness.EventuallyEqual(t, "results", map[string]int{resultRecorded: 4, resultDropped: 2}, metrics.get)
	mustPost(t, c, address, review, "request-1")
	harness.EventuallyEqual(t, "results", map[string]int{resultRecorded: 5, resultDropped: 2}, metrics.get)
}

func TestCredentialsAreReloaded(t *testing.T) {
	t.Parallel()
	old := newCredentials(t)
	w, metrics := newWebhook(t, old)
	address, review := serve(t, w, listen(t)), update("ada", deployed, edited)

	if err := os.WriteFile(filepath.Join(old.Dir, "tls.key"), []byte("half a key"), 0o600); err != nil {
		t.Fatal(err)
	}
	harness.EventuallyEqual(t, "errors", 1, func() int { return len(w.Errors()) })
	mustPost(t, old, address, review, "request-1")

	renewed, err := observer.WriteCredentials(old.Dir)
	if err != nil {
		t.Fatal(err)
	}
	harness.EventuallyEqual(t, "the token", renewed.Token, func() string { return w.credentials.get().token })
	mustPost(t, renewed, address, review, "request-1")
	renewed.Token = old.Token
	mustPost(t, renewed, address, review, "request-1")
	harness.EventuallyEqual(t, "results", map[string]int{resultRecorded: 2, resultUnauthorized: 1}, metrics.get)
	if errs := w.Errors(); errs != nil {
		t.Errorf("errors outlive their cause: %v", errs)
	}
}

func TestReviewsReachOnlyRealPeers(t *testing.T) {
	t.Parallel()
	c := newCredentials(t)
	listeners := []net.Listener{listen(t), listen(t), listen(t)}
	var addresses []string
	for _, l := range listeners {
		addresses = append(addresses, l.Addr().String())
	}
	first, heardByFirst := newWebhook(t, c, addresses...)
	second, heardBySecond := newWebhook(t, c, addresses...)
	other, heardByOther := newWebhook(t, newCredentials(t))
	for i, w := range []*Webhook{first, second, other} {
		serve(t, w, listeners[i])
	}

	mustPost(t, c, addresses[0], update("ada", deployed, edited), "request-1")
	mustPost(t, c, addresses[1], deletion("bob", edited), "request-1")
	for _, heard := range []*counts{heardByFirst, heardBySecond} {
		harness.EventuallyEqual(t, "results", map[string]int{resultRecorded: 2}, heard.get)
	}
	if got := second.Writer(Write{"apps/v1", deployed.live(t), edited.live(t)}, func(Writer) {}); got.User != "ada" {
		t.Errorf("the second replica names %q, want ada", got.User)
	}
	harness.EventuallyEqual(t, "failed handshakes at the other server", 1, func() int {
		other.warnings.mu.Lock()
		defer other.warnings.mu.Unlock()
		return len(other.warnings.logged)
	})
	if got := heardByOther.get(); len(got) > 0 {
		t.Errorf("a server with another certificate got %v", got)
	}
}
