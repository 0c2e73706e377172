package storage

import (
	"context"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/hex"
	"errors"
	"fmt"
	"hash"
	"io"
	"io/fs"
	"net/http"
	"net/url"
	"os"
	"strings"
	"time"

	"k8s.io/client-go/rest"

	"github.com/driftd/driftd/internal/secret"
)

const (
	maxPacked    = 128 << 20
	maxDownloads = 8
	// answerTimeout is for the start of an answer. fetchTimeout is for all of it, with the wait for a free slot.
	answerTimeout = 10 * time.Second
	fetchTimeout  = time.Minute
)

// ErrInvalid is the cause of an error for which the artifact is to blame, and not the way to it.
var ErrInvalid = errors.New("it is refused")

var digests = map[string]func() hash.Hash{"sha256": sha256.New, "sha384": sha512.New384, "sha512": sha512.New}

// Fetcher downloads artifacts.
type Fetcher struct {
	// base replaces the Service that an artifact's URL names. It is nil unless the user gave one.
	base     *url.URL
	services *services
	client   *http.Client
	slots    chan struct{}
}

// NewFetcher takes the cluster in which Flux runs, and the value of --flux-storage or "". It sends no request.
func NewFetcher(config *rest.Config, storage string) (*Fetcher, error) {
	transport := &http.Transport{
		ResponseHeaderTimeout: answerTimeout, DisableCompression: true, DisableKeepAlives: true,
	}
	f := &Fetcher{slots: make(chan struct{}, maxDownloads), client: &http.Client{
		Transport:     transport,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}
	var err error
	if storage == "" {
		f.services, err = newServices(config)
		return f, err
	}
	f.base, err = url.Parse(storage)
	if err != nil || f.base.Host == "" || f.base.Scheme != "http" && f.base.Scheme != "https" {
		return nil, fmt.Errorf("--flux-storage %q: want a URL, as in http://localhost:9090", secret.URL(storage))
	}
	transport.Proxy = http.ProxyFromEnvironment
	return f, nil
}

func (f *Fetcher) fetch(ctx context.Context, a Artifact) (*Archive, error) {
	algorithm, _, _ := strings.Cut(a.Digest, ":")
	switch {
	case digests[algorithm] == nil:
		return nil, fmt.Errorf("%w: its digest %q is not sha256, sha384 or sha512", ErrInvalid, a.Digest)
	case a.Size > maxPacked:
		return nil, errTooLarge
	}
	ctx, cancel := context.WithTimeoutCause(ctx, fetchTimeout, fmt.Errorf("it took more than %s", fetchTimeout))
	defer cancel() // which also ends a port-forward
	select {
	case f.slots <- struct{}{}:
		defer func() { <-f.slots }()
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
	body, err := f.open(ctx, a)
	if err != nil {
		return nil, err
	}
	defer func() { _ = body.Close() }()
	return save(body, algorithm, a.Digest)
}

var errTooLarge = fmt.Errorf("%w: it is too large, at more than %d MiB", ErrInvalid, maxPacked>>20)

// locate returns the address to ask, which works until ctx ends.
func (f *Fetcher) locate(ctx context.Context, a Artifact) (*url.URL, error) {
	if f.base == nil {
		return f.services.locate(ctx, a.URL)
	}
	if !fs.ValidPath(a.Path) {
		return nil, fmt.Errorf("%w: its path %q leads out of the storage", ErrInvalid, a.Path)
	}
	address := *f.base
	address.Path, address.RawPath = strings.TrimSuffix(address.Path, "/")+"/"+a.Path, ""
	return &address, nil
}

func (f *Fetcher) open(ctx context.Context, a Artifact) (io.ReadCloser, error) {
	address, err := f.locate(ctx, a)
	if err != nil {
		return nil, err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address.String(), nil)
	if err != nil {
		return nil, err
	}
	server := secret.URL(a.URL) // a port-forward's own address differs with each try
	if f.base != nil {
		server = secret.URL(address.String())
	}
	response, err := f.client.Do(request)
	if err != nil {
		return nil, fmt.Errorf("get %s: %w", server, errors.Unwrap(err))
	}
	if response.StatusCode == http.StatusOK {
		return response.Body, nil
	}
	_ = response.Body.Close()
	err = fmt.Errorf("%s answers %d %s", server, response.StatusCode, http.StatusText(response.StatusCode))
	if response.StatusCode == http.StatusNotFound {
		return nil, fmt.Errorf("%w: %w", ErrGone, err)
	}
	return nil, err
}

// save reads an artifact into a file, and checks its digest.
func save(body io.Reader, algorithm, digest string) (*Archive, error) {
	packed, err := os.CreateTemp("", tempPrefix)
	if err != nil {
		return nil, err
	}
	// Nobody else can open a file that has no name, and it goes with the process.
	_ = os.Remove(packed.Name()) // Windows refuses while it is open, and close tries again
	archive := &Archive{packed: packed}
	sum := digests[algorithm]()
	archive.size, err = io.Copy(io.MultiWriter(archive.packed, sum), io.LimitReader(body, maxPacked+1))
	switch got := algorithm + ":" + hex.EncodeToString(sum.Sum(nil)); {
	case err != nil:
	case archive.size > maxPacked:
		err = errTooLarge
	case got != digest:
		err = fmt.Errorf("%w: its digest is %s, and not the %s that its source gives", ErrInvalid, got, digest)
	default:
		return archive, nil
	}
	archive.close()
	return nil, err
}
