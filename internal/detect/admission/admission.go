// Package admission learns who made a write, from the reviews that the API
// server sends to a validating webhook. It allows every request.
//
// A review tells only of a request: the write may yet be refused, or lose a conflict. A
// user is named once a watch brings the same change from the same version of the
// object, and only if no other user asked for it too.
package admission

import (
	"context"
	"log/slog"
	"net"
	"sync"
	"time"

	"github.com/driftd/driftd/internal/report"
)

// What became of a request to the webhook.
const (
	resultRecorded     = "recorded"
	resultIgnored      = "ignored"
	resultDropped      = "dropped"
	resultInvalid      = "invalid"
	resultUnauthorized = "unauthorized"
)

// peerDelay is how long a review may take to come by way of another replica.
const peerDelay = 250 * time.Millisecond

// Metrics is told what the webhook does. Its methods must not block.
type Metrics interface {
	CountReview(result string)
	CountWrite(named bool)
	SetCertificateExpiry(time.Time)
}

// Options configures a Webhook.
type Options struct {
	// CertDir holds tls.crt, tls.key and token.
	CertDir string
	// Peers lists HOST:PORT of the other replicas. A host may resolve to several, and to this one.
	Peers   []string
	Metrics Metrics
	Log     *slog.Logger
}

// Webhook receives reviews and matches them to watched writes. It is safe for concurrent use.
type Webhook struct {
	options     Options
	credentials *credentialFiles
	queue       *queue
	matcher     *matcher
	peers       *peers
	warnings    *warnings
}

// New reads the credentials, and fails if they are unusable.
func New(options Options) (*Webhook, error) {
	w := &Webhook{options: options, warnings: newWarnings(options.Log), matcher: newMatcher(options.Metrics)}
	var err error
	w.credentials, err = newCredentialFiles(options)
	if err != nil {
		return nil, err
	}
	w.peers, err = newPeers(options.Peers, w.credentials, w.warnings)
	if err != nil {
		return nil, err
	}
	w.queue = newQueue(w.record)
	return w, nil
}

// Serve answers on the listener until ctx ends.
func (w *Webhook) Serve(ctx context.Context, listener net.Listener) error {
	ctx, cancel := context.WithCancel(ctx)
	var running sync.WaitGroup
	defer running.Wait()
	defer cancel()
	running.Go(func() { w.queue.run(ctx) })
	running.Go(func() { w.matcher.run(ctx) })
	running.Go(func() { w.credentials.run(ctx) })
	running.Go(func() { w.peers.run(ctx) })
	return w.serve(ctx, listener)
}

// Errors returns what is wrong with the credentials now.
func (w *Webhook) Errors() []report.Error { return w.credentials.errors() }

// Writer returns who made a write, or the zero Writer if that is not known. It
// waits for no I/O. If the answer changes, because a review came late or a second
// user's review fits too, revise is called with the new one from another goroutine.
func (w *Webhook) Writer(write Write, revise func(Writer)) Writer {
	seen, ok := summarize(write)
	if !ok {
		return Writer{}
	}
	// The API server had its answer before it made the write, so a review that
	// fits may still be in the queue, and no user can be named until it is read.
	hold := !w.queue.catchUp(smallBacklog) || len(w.options.Peers) > 0 && seen.deletion
	writer, release := w.matcher.match(seen, revise, hold)
	if hold {
		time.AfterFunc(peerDelay, func() {
			w.queue.catchUp(maxQueuedBytes)
			release()
		})
	}
	return writer
}

// record parses a queued review, and gives its request to the matcher and to the other replicas.
func (w *Webhook) record(queued queuedReview) {
	r, relevant, err := parseRequest(queued.body)
	switch {
	case err != nil:
		w.options.Metrics.CountReview(resultInvalid)
		w.warnings.warn("the webhook got a request that is not an admission review", err)
	case !relevant:
		w.options.Metrics.CountReview(resultIgnored)
	default:
		r.received = queued.received
		w.matcher.add(r)
		w.options.Metrics.CountReview(resultRecorded)
		if !queued.forwarded {
			w.peers.forward(queued.body)
		}
	}
}
