// Package fluxstorage plays the file server of Flux's source-controller.
package fluxstorage

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing/fstest"
)

// Server has the latest artifact of each source.
type Server struct {
	*httptest.Server
	// Requests counts all that it has had. While Down is set, each fails.
	Requests atomic.Int64
	Down     atomic.Bool

	artifacts sync.Map // by source
}

type artifact struct {
	file   string
	packed []byte
}

// New starts a Server on loopback.
func New() *Server {
	s := &Server{}
	s.Server = httptest.NewServer(http.HandlerFunc(s.serve))
	return s
}

func (s *Server) serve(w http.ResponseWriter, r *http.Request) {
	s.Requests.Add(1)
	source, file, _ := strings.Cut(r.URL.Path[1:], "/")
	switch stored, ok := s.artifacts.Load(source); {
	case s.Down.Load():
		w.WriteHeader(http.StatusServiceUnavailable)
	case ok && stored.(artifact).file == file:
		_, _ = w.Write(stored.(artifact).packed)
	default:
		http.NotFound(w, r)
	}
}

// Revision returns that of the nth commit.
func Revision(n int) string { return fmt.Sprintf("main@sha1:%040d", n) }

// Publish replaces a source's artifact with the files of its nth commit, and returns the source's status as JSON.
func (s *Server) Publish(source string, n int, files map[string]string) string {
	tree := fstest.MapFS{}
	for name, content := range files {
		tree[name] = &fstest.MapFile{Data: []byte(content)}
	}
	var packed bytes.Buffer
	compressor := gzip.NewWriter(&packed)
	archive := tar.NewWriter(compressor)
	_, _, _ = archive.AddFS(tree), archive.Close(), compressor.Close() // all is in memory
	file := fmt.Sprint(n, ".tar.gz")
	s.artifacts.Store(source, artifact{file, packed.Bytes()})
	return fmt.Sprintf(`{"artifact": {"revision": %q, "digest": "sha256:%x", "path": %[3]q, "url": "http://source-controller.flux-system.svc/%[3]s"}}`,
		Revision(n), sha256.Sum256(packed.Bytes()), source+"/"+file)
}
