package admission

import (
	"bytes"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"path/filepath"
	"sync/atomic"
	"time"

	"github.com/driftd/driftd/internal/backoff"
	"github.com/driftd/driftd/internal/reload"
	"github.com/driftd/driftd/internal/report"
	"github.com/driftd/driftd/pkg/manifest"
)

const (
	// A shorter token works, with a warning.
	advisedTokenLength = 16

	reasonBadFiles = "AdmissionCredentialsInvalid" // the webhook's certificate or token no longer loads
)

// credentials is the last good content of the files. It is never modified.
type credentials struct {
	certificate *tls.Certificate
	// previous is the certificate before, which another replica may still serve.
	previous *tls.Certificate
	token    string
}

// credentialFiles follows tls.crt, tls.key and token.
type credentialFiles struct {
	options Options
	current atomic.Pointer[credentials]
	files   *reload.Files
}

func newCredentialFiles(options Options) (*credentialFiles, error) {
	f := &credentialFiles{options: options}
	f.files = reload.Follow(reasonBadFiles, f.paths()...)
	f.current.Store(&credentials{})
	return f, f.load()
}

func (f *credentialFiles) get() *credentials { return f.current.Load() }

func (f *credentialFiles) paths() []string {
	dir := f.options.CertDir
	return []string{filepath.Join(dir, "tls.crt"), filepath.Join(dir, "tls.key"), filepath.Join(dir, "token")}
}

func (f *credentialFiles) run(ctx context.Context) {
	for backoff.Sleep(ctx, reload.Interval) {
		f.files.Poll(f.options.Log, f.load)
	}
}

func (f *credentialFiles) load() error {
	var content [][]byte
	for _, path := range f.paths() {
		data, err := manifest.ReadRegularFile(path)
		if err != nil {
			return err
		}
		content = append(content, data)
	}
	certificate, err := tls.X509KeyPair(content[0], content[1])
	if err != nil {
		return fmt.Errorf("load tls.crt and tls.key from %s: %w", f.options.CertDir, err)
	}
	token := string(bytes.TrimSpace(content[2]))
	if token == "" {
		return errors.New(filepath.Join(f.options.CertDir, "token") + " is empty")
	}
	if len(token) < advisedTokenLength {
		f.options.Log.Warn("the webhook's token is short enough to guess, and whoever has it can forge a user's name",
			"advisedLength", advisedTokenLength)
	}
	f.current.Store(&credentials{certificate: &certificate, previous: f.get().certificate, token: token})
	f.options.Metrics.SetCertificateExpiry(certificate.Leaf.NotAfter)
	f.options.Log.Info("loaded the webhook's credentials", "expires", certificate.Leaf.NotAfter)
	return nil
}

func (f *credentialFiles) errors() []report.Error {
	expiry := f.get().certificate.Leaf.NotAfter
	if errs := f.files.Errors(); errs != nil || !time.Now().After(expiry) {
		return errs
	}
	message := fmt.Sprintf("%s expired at %s, so the API server tells the webhook nothing",
		filepath.Join(f.options.CertDir, "tls.crt"), expiry.Format(time.RFC3339))
	return []report.Error{{Reason: reasonBadFiles, Message: message}}
}
