package admission

import (
	"bytes"
	"context"
	"crypto/subtle"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"strings"
	"sync/atomic"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	admissionv1 "k8s.io/api/admission/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

const (
	pathPrefix = "/observe/"
	// maxReviewBytes fits two objects of the largest size that the API server accepts.
	maxReviewBytes = 7 << 20
	// The API server sends the request's uid first, so an answer needs no more of a review than this.
	headBytes      = 4 << 10
	maxConnections = 512
	requestTimeout = 5 * time.Second
	// An idle connection outlasts the API server's 90 s, so that it is the client that closes it.
	idleTimeout = 2 * time.Minute
)

var (
	errWrongToken = errors.New("the path is not /observe/TOKEN with the present token")
	errQueueFull  = errors.New("the queue is full")
)

func (w *Webhook) serve(ctx context.Context, listener net.Listener) error {
	var connections atomic.Int32
	server := &http.Server{
		Handler: http.HandlerFunc(w.answer),
		TLSConfig: &tls.Config{
			MinVersion: tls.VersionTLS12,
			GetCertificate: func(*tls.ClientHelloInfo) (*tls.Certificate, error) {
				return w.credentials.get().certificate, nil
			},
		},
		// With HTTP/1 alone, which is what the API server uses for a Service, the limit
		// on connections limits requests too.
		Protocols:      new(http.Protocols),
		MaxHeaderBytes: 8 << 10,
		ReadTimeout:    requestTimeout, WriteTimeout: requestTimeout, IdleTimeout: idleTimeout,
		ErrorLog: log.New(serverLog{w.warnings}, "", 0),
		// One connection too many is closed at once: leaving it to wait would hold up a write.
		ConnState: func(conn net.Conn, state http.ConnState) {
			if state == http.StateClosed {
				connections.Add(-1)
			} else if state == http.StateNew && connections.Add(1) > maxConnections {
				w.drop(fmt.Errorf("more than %d connections are open", maxConnections))
				_ = conn.Close()
			}
		},
	}
	server.Protocols.SetHTTP1(true)
	defer context.AfterFunc(ctx, func() { _ = server.Close() })()
	if err := server.ServeTLS(listener, "", ""); !errors.Is(err, http.ErrServerClosed) {
		return fmt.Errorf("serve the admission webhook: %w", err)
	}
	return nil
}

// answer allows the request, whatever it is. Parsing is left to the queue's worker.
func (w *Webhook) answer(rw http.ResponseWriter, r *http.Request) {
	if r.Header.Get(senderHeader) == w.peers.self {
		rw.WriteHeader(statusSelf)
		return
	}
	defer w.queue.added.Send()
	head := w.receive(r)
	if head == nil {
		head, _ = io.ReadAll(io.LimitReader(r.Body, headBytes)) // a broken request is allowed too
		// A client that is still sending might see an error in place of the answer.
		_, _ = io.CopyN(io.Discard, r.Body, maxReviewBytes)
	}
	rw.Header().Set("Content-Type", "application/json")
	_ = json.MarshalWrite(rw, admissionv1.AdmissionReview{ // an error means that the client has gone
		TypeMeta: metav1.TypeMeta{APIVersion: admissionv1.SchemeGroupVersion.String(), Kind: "AdmissionReview"},
		Response: &admissionv1.AdmissionResponse{UID: requestUID(head), Allowed: true},
	})
}

// receive queues a review if it may and can. It returns what it read of the body.
func (w *Webhook) receive(r *http.Request) []byte {
	token, found := strings.CutPrefix(r.URL.Path, pathPrefix)
	if !found || subtle.ConstantTimeCompare([]byte(token), []byte(w.credentials.get().token)) != 1 {
		w.options.Metrics.CountReview(resultUnauthorized)
		w.warnings.warn("the webhook ignored a request", errWrongToken)
		return nil
	}
	if r.ContentLength > maxReviewBytes {
		w.drop(fmt.Errorf("it has %d bytes, and the limit is %d", r.ContentLength, maxReviewBytes))
		return nil
	}
	size := int(r.ContentLength)
	if size < 0 {
		size = maxReviewBytes
	}
	reserved, ok := w.queue.reserve(size)
	if !ok {
		w.drop(errQueueFull)
		return nil
	}
	body := bytes.NewBuffer(make([]byte, 0, max(r.ContentLength, 0)+bytes.MinRead))
	if _, err := body.ReadFrom(http.MaxBytesReader(nil, r.Body, maxReviewBytes)); err != nil {
		w.queue.release(reserved)
		w.drop(err)
		return body.Bytes()
	}
	w.queue.add(queuedReview{
		body: body.Bytes(), received: time.Now(), forwarded: r.Header.Get(senderHeader) != "", reserved: reserved,
	})
	return body.Bytes()
}

func (w *Webhook) drop(cause error) {
	w.matcher.noteLoss()
	w.options.Metrics.CountReview(resultDropped)
	w.warnings.warn("the webhook dropped a review, so its write will have no user", cause)
}

// requestUID reads no further than request.uid. It is empty if there is none.
func requestUID(review []byte) types.UID {
	decoder := jsontext.NewDecoder(bytes.NewBuffer(review), jsontext.AllowDuplicateNames(true))
	for decoder.StackDepth() != 2 || decoder.StackPointer() != "/request/uid" {
		if _, err := decoder.ReadToken(); err != nil {
			return ""
		}
	}
	if uid, err := decoder.ReadToken(); err == nil && uid.Kind() == '"' {
		return types.UID(uid.String())
	}
	return ""
}

// serverLog takes net/http's messages, which are mostly failed TLS handshakes.
type serverLog struct{ warnings *warnings }

func (l serverLog) Write(line []byte) (int, error) {
	l.warnings.warn("a connection to the webhook failed", errors.New(strings.TrimSpace(string(line))))
	return len(line), nil
}
