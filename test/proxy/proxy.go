// Package proxy puts a loopback reverse proxy before a real API server, so
// that a test can count requests and make them fail.
package proxy

import (
	"encoding/json"
	"encoding/pem"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/driftd/driftd/test/controlplane"
)

// Hook handles a request in the proxy's place. It calls next to pass it on.
type Hook func(w http.ResponseWriter, r *http.Request, next http.Handler)

// Proxy passes requests on with the client's own bearer token.
type Proxy struct {
	server *httptest.Server
	hook   atomic.Pointer[Hook]

	mu       sync.Mutex
	requests []Request
}

// Request is one request that the proxy received.
type Request struct {
	Method, Path string
	Query        url.Values
}

// IsWatch reports whether the request opens a watch.
func (r Request) IsWatch() bool { return r.Query.Get("watch") == "true" }

// Start runs a proxy until the test ends.
func Start(t testing.TB, upstream *rest.Config) *Proxy {
	t.Helper()
	target, err := url.Parse(upstream.Host)
	if err != nil {
		t.Fatal(err)
	}
	transport, err := rest.TransportFor(rest.AnonymousClientConfig(upstream))
	if err != nil {
		t.Fatal(err)
	}
	quiet := log.New(io.Discard, "", 0)
	next := &httputil.ReverseProxy{
		Rewrite:       func(r *httputil.ProxyRequest) { r.SetURL(target) },
		Transport:     transport,
		FlushInterval: -1,
		ErrorLog:      quiet,
	}
	p := &Proxy{}
	p.server = httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		p.mu.Lock()
		p.requests = append(p.requests, Request{r.Method, r.URL.Path, r.URL.Query()})
		p.mu.Unlock()
		if hook := p.hook.Load(); hook != nil && *hook != nil {
			(*hook)(w, r, next)
			return
		}
		next.ServeHTTP(w, r)
	}))
	p.server.EnableHTTP2 = true
	p.server.Config.ErrorLog = quiet
	p.server.StartTLS()
	t.Cleanup(func() {
		_ = p.server.Listener.Close() // or a client could reconnect, and Close would wait for its watch
		p.Cut()
		p.server.Close()
	})
	return p
}

// Set replaces the hook for new requests. Nil passes everything on.
func (p *Proxy) Set(hook Hook) { p.hook.Store(&hook) }

// Cut closes every open connection, and so every watch.
func (p *Proxy) Cut() { p.server.CloseClientConnections() }

// Requests returns the requests so far, in order.
func (p *Proxy) Requests() []Request {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.requests[:len(p.requests):len(p.requests)]
}

// Identity returns the same user, going through the proxy.
func (p *Proxy) Identity(id controlplane.Identity) controlplane.Identity {
	return id.Via(p.server.URL, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: p.server.Certificate().Raw}))
}

// Config returns a client configuration that goes through the proxy.
func (p *Proxy) Config(token string) *rest.Config {
	return &rest.Config{Host: p.server.URL, BearerToken: token, TLSClientConfig: rest.TLSClientConfig{Insecure: true}}
}

// Kubeconfig writes a kubeconfig that goes through the proxy, and returns its path.
func (p *Proxy) Kubeconfig(t testing.TB, token string) string {
	t.Helper()
	content, err := clientcmd.Write(clientcmdapi.Config{
		CurrentContext: "proxy",
		Clusters:       map[string]*clientcmdapi.Cluster{"proxy": {Server: p.server.URL, InsecureSkipTLSVerify: true}},
		AuthInfos:      map[string]*clientcmdapi.AuthInfo{"proxy": {Token: token}},
		Contexts:       map[string]*clientcmdapi.Context{"proxy": {Cluster: "proxy", AuthInfo: "proxy"}},
	})
	if err != nil {
		t.Fatal(err)
	}
	path := filepath.Join(t.TempDir(), "kubeconfig")
	if err := os.WriteFile(path, content, 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

// Refuse answers with a Status, as the API server does.
func Refuse(w http.ResponseWriter, code int, reason metav1.StatusReason, message string) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(code)
	_ = json.NewEncoder(w).Encode(metav1.Status{
		TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Status"},
		Status:   metav1.StatusFailure, Code: int32(code), Reason: reason, Message: message,
	})
}

// DropResponse lets the request take effect, and then breaks the stream instead of answering.
func DropResponse(r *http.Request, next http.Handler) {
	next.ServeHTTP(httptest.NewRecorder(), r)
	panic(http.ErrAbortHandler)
}
