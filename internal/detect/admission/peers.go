package admission

import (
	"bytes"
	"context"
	"crypto/rand"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"iter"
	"net"
	"net/http"
	"net/url"
	"sync"
	"sync/atomic"
	"time"
)

const (
	// senderHeader marks a forwarded review with the replica that forwards it, so that it goes no further.
	senderHeader = "Driftd-Forwarded-By"
	// statusSelf tells a replica that it has forwarded a review to itself.
	statusSelf = http.StatusLoopDetected

	resolveInterval = 5 * time.Second
	forwardTimeout  = time.Second
	// A peer's backlog is bounded in reviews and in bytes.
	maxForwards     = 1024
	maxForwardBytes = 8 << 20
)

// peers passes reviews on to the other replicas, since the API server calls only one pod of a Service.
type peers struct {
	names       []string
	self        string
	credentials *credentialFiles
	warnings    *warnings
	client      *http.Client
	outbox      *outbox
}

func newPeers(names []string, credentials *credentialFiles, warnings *warnings) (*peers, error) {
	for _, name := range names {
		if host, port, err := net.SplitHostPort(name); err != nil || host == "" || port == "" {
			return nil, fmt.Errorf("the peer %q is not HOST:PORT", name)
		}
	}
	p := &peers{names: names, self: rand.Text(), credentials: credentials, warnings: warnings, outbox: newOutbox()}
	p.client = &http.Client{Timeout: forwardTimeout, Transport: &http.Transport{
		IdleConnTimeout: idleTimeout / 2,
		// A pod's address is in no certificate. verify demands this replica's own certificate instead.
		TLSClientConfig: &tls.Config{InsecureSkipVerify: true, VerifyConnection: p.verify}, //nolint:gosec // see above
	}}
	return p, nil
}

func (p *peers) verify(state tls.ConnectionState) error {
	own := p.credentials.get()
	for _, known := range []*tls.Certificate{own.certificate, own.previous} {
		if known != nil && known.Leaf.Equal(state.PeerCertificates[0]) {
			return nil
		}
	}
	return errors.New("it does not serve this replica's certificate")
}

// forward queues a review for the other replicas. It never blocks.
func (p *peers) forward(review []byte) {
	if len(p.names) > 0 && !p.outbox.offer(review) {
		p.warn(errQueueFull)
	}
}

func (p *peers) warn(cause error) {
	p.warnings.warn("cannot pass a review on to another replica, which will not know its user", cause)
}

// run gives each peer an outbox and a sender of its own, so that a dead one delays no other.
// It looks the peers up only when there is something to send.
func (p *peers) run(ctx context.Context) {
	var senders sync.WaitGroup
	defer p.client.CloseIdleConnections()
	defer senders.Wait()
	outboxes := map[string]*outbox{}
	var resolved time.Time
	for review := range p.outbox.drain(ctx) {
		if time.Since(resolved) > resolveInterval {
			addresses, complete := p.resolve(ctx)
			resolved = time.Now()
			for address, box := range outboxes {
				if complete && !addresses[address] {
					close(box.reviews)
					delete(outboxes, address)
				}
			}
			for address := range addresses {
				if outboxes[address] == nil {
					box := newOutbox()
					outboxes[address] = box
					senders.Go(func() { p.send(ctx, address, box) })
				}
			}
		}
		for address, box := range outboxes {
			if !box.offer(review) {
				p.warn(fmt.Errorf("%s: %w", address, errQueueFull))
			}
		}
	}
}

func (p *peers) resolve(ctx context.Context) (addresses map[string]bool, complete bool) {
	ctx, cancel := context.WithTimeout(ctx, forwardTimeout)
	defer cancel()
	addresses, complete = map[string]bool{}, true
	for _, name := range p.names {
		host, port, _ := net.SplitHostPort(name) // newPeers has checked it
		found, err := net.DefaultResolver.LookupHost(ctx, host)
		if err != nil {
			p.warn(err)
			complete = false
		}
		for _, ip := range found {
			addresses[net.JoinHostPort(ip, port)] = true
		}
	}
	return addresses, complete
}

func (p *peers) send(ctx context.Context, address string, box *outbox) {
	isSelf := false
	for review := range box.drain(ctx) {
		if isSelf {
			continue
		}
		status, err := p.post(ctx, address, review)
		if failed, ok := errors.AsType[*url.Error](err); ok {
			err = failed.Err // the URL holds the token
		}
		if err != nil && ctx.Err() == nil {
			p.warn(fmt.Errorf("%s: %w", address, err))
		}
		isSelf = status == statusSelf
	}
}

func (p *peers) post(ctx context.Context, address string, review []byte) (status int, err error) {
	target := url.URL{Scheme: "https", Host: address, Path: pathPrefix + p.credentials.get().token}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, target.String(), bytes.NewReader(review))
	if err != nil {
		return 0, err
	}
	request.Header.Set(senderHeader, p.self)
	response, err := p.client.Do(request)
	if err != nil {
		return 0, err
	}
	_, err = io.Copy(io.Discard, response.Body)
	return response.StatusCode, errors.Join(err, response.Body.Close())
}

// outbox is a bounded queue of reviews to forward.
type outbox struct {
	reviews chan []byte
	bytes   atomic.Int64
}

func newOutbox() *outbox { return &outbox{reviews: make(chan []byte, maxForwards)} }

func (o *outbox) offer(review []byte) bool {
	if o.bytes.Add(int64(len(review))) <= maxForwardBytes {
		select {
		case o.reviews <- review:
			return true
		default:
		}
	}
	o.bytes.Add(-int64(len(review)))
	return false
}

// drain yields reviews until ctx ends or the outbox is closed.
func (o *outbox) drain(ctx context.Context) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		for {
			select {
			case review, open := <-o.reviews:
				o.bytes.Add(-int64(len(review)))
				if !open || !yield(review) {
					return
				}
			case <-ctx.Done():
				return
			}
		}
	}
}
