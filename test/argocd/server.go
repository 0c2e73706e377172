// Package argocd plays the part of Argo CD's API that driftd uses, on loopback.
package argocd

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"sync"

	"sigs.k8s.io/yaml"
)

// Token is the only one that the server accepts.
const Token = "a-token-that-only-reads"

// Server is safe for concurrent use. Its Applications are in the namespace argocd.
type Server struct {
	*httptest.Server

	mu           sync.Mutex
	version      int
	applications map[string]json.RawMessage
	// manifests is keyed by NAME@VERSION,VERSION...
	manifests map[string][]string
	requests  []string
	streams   map[chan []byte]bool
	overrides map[string]http.HandlerFunc
}

// Start returns a Server with no Applications. The caller must call Stop.
func Start() *Server {
	s := &Server{
		applications: map[string]json.RawMessage{}, manifests: map[string][]string{},
		streams: map[chan []byte]bool{}, overrides: map[string]http.HandlerFunc{},
	}
	s.Server = httptest.NewServer(s)
	return s
}

// Stop also ends the streams.
func (s *Server) Stop() {
	s.CloseClientConnections()
	s.Close()
}

func toJSON(document string) []byte {
	data, err := yaml.YAMLToJSON([]byte(document))
	if err != nil {
		panic(fmt.Sprintf("%v in:\n%s", err, document))
	}
	return data
}

// Put creates or replaces an Application. Spec and status are the members of YAML flow maps.
func (s *Server) Put(name, spec, status string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.version++
	const format = `{metadata: {name: %s, namespace: argocd, resourceVersion: "%d"}, spec: {%s}, status: {%s}}`
	s.applications[name] = toJSON(fmt.Sprintf(format, name, s.version, spec, status))
	s.send("MODIFIED", s.applications[name])
}

// Delete removes an Application.
func (s *Server) Delete(name string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.send("DELETED", s.applications[name])
	delete(s.applications, name)
}

func event(kind string, application json.RawMessage) []byte {
	return fmt.Appendf(nil, "data: {\"result\":{\"type\":%q,\"application\":%s}}\n\n", kind, application)
}

func (s *Server) send(kind string, application json.RawMessage) {
	for stream := range s.streams {
		stream <- event(kind, application)
	}
}

// Render sets the YAML documents that an Application has at some versions, which are joined by commas.
func (s *Server) Render(name, versions string, documents ...string) {
	var texts []string
	for _, document := range documents {
		texts = append(texts, string(toJSON(document)))
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.manifests[name+"@"+versions] = texts
}

// Override has a handler answer for the paths with a suffix. A nil handler ends that.
func (s *Server) Override(suffix string, handler http.HandlerFunc) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.overrides[suffix] = handler
}

// Requests counts those so far whose path and query have a text in them.
func (s *Server) Requests(text string) int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(slices.DeleteFunc(slices.Clone(s.requests), func(r string) bool { return !strings.Contains(r, text) }))
}

// Streams counts those that are open.
func (s *Server) Streams() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(s.streams)
}

func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) { s.route(r)(w, r) }

func (s *Server) route(r *http.Request) http.HandlerFunc {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.requests = append(s.requests, r.URL.RequestURI())
	for suffix, handler := range s.overrides {
		if handler != nil && strings.HasSuffix(r.URL.Path, suffix) {
			return handler
		}
	}
	path := strings.TrimPrefix(r.URL.Path, "/api/v1/")
	name, beneath, _ := strings.Cut(strings.TrimPrefix(path, "applications/"), "/")
	switch {
	case r.Header.Get("Authorization") != "Bearer "+Token:
		return Answer(http.StatusUnauthorized, `{"message":"invalid session"}`)
	case path == "applications":
		metadata := map[string]string{"resourceVersion": strconv.Itoa(s.version)}
		return answerWith(map[string]any{"metadata": metadata, "items": slices.Collect(maps.Values(s.applications))})
	case path == "stream/applications":
		return s.stream
	case path == "settings", path == "clusters", beneath == "syncwindows":
		return Answer(http.StatusOK, "{}")
	case s.applications[name] == nil:
		return Answer(http.StatusForbidden, `{"message":"permission denied"}`)
	case beneath == "":
		return answerWith(s.applications[name])
	}
	versions := strings.Join(slices.Concat(r.URL.Query()["revision"], r.URL.Query()["revisions"]), ",")
	if manifests, ok := s.manifests[name+"@"+versions]; ok {
		return answerWith(map[string]any{"manifests": manifests})
	}
	return Answer(http.StatusInternalServerError, `{"message":"unable to resolve the revision"}`)
}

// Answer returns a handler that always gives the same.
func Answer(status int, body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(status)
		_, _ = w.Write([]byte(body)) // the client may have gone
	}
}

func answerWith(value any) http.HandlerFunc {
	data, _ := json.Marshal(value) // it is made of JSON and strings
	return Answer(http.StatusOK, string(data))
}

func (s *Server) stream(w http.ResponseWriter, r *http.Request) {
	events := make(chan []byte, 1<<16)
	s.mu.Lock()
	events <- []byte(":\n")
	for _, application := range s.applications {
		events <- event("ADDED", application)
	}
	s.streams[events] = true
	s.mu.Unlock()
	defer func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		delete(s.streams, events)
	}()
	for {
		select {
		case data := <-events:
			_, _ = w.Write(data) // the request's context ends if the client has gone
			_ = http.NewResponseController(w).Flush()
		case <-r.Context().Done():
			return
		}
	}
}

// Spec returns that of an Application which deploys a chart to a namespace of the cluster prod.
func Spec(namespace string) string {
	return fmt.Sprintf(`destination: {name: prod, namespace: %q}, source: %s`, namespace, Source)
}

// Source is the one in Spec.
const Source = `{repoURL: "https://charts.example", chart: shop, targetRevision: "*"}`

// Synced returns the status after a sync. Its number counts from 0.
func Synced(number int, version string) string {
	return fmt.Sprintf(`sync: {status: Synced, revision: %q}, %s`, version, History(number, version))
}

// History returns the part of Synced that later syncs leave as it is until they succeed.
func History(number int, version string) string {
	return fmt.Sprintf(`history: [{id: %d, revision: %q, source: %s}]`, number, version, Source)
}
