package admission

import (
	"bytes"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"sync/atomic"
	"time"

	"github.com/driftd/driftd/internal/backoff"
	"github.com/driftd/driftd/internal/report"
	"github.com/driftd/driftd/pkg/manifest"
)

const (
	// Reading three small files works however they are replaced, which a file watch does not.
	reloadInterval = time.Second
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
	// err says why newer content is not in use.
	err error
}

// credentialFiles follows tls.crt, tls.key and token.
type credentialFiles struct {
	options Options
	current atomic.Pointer[credentials]
	// content is what was last read. Only reload touches it.
	content [][]byte
}

func newCredentialFiles(options Options) (*credentialFiles, error) {
	f := &credentialFiles{options: options}
	f.current.Store(&credentials{})
	return f, f.reload()
}

func (f *credentialFiles) get() *credentials { return f.current.Load() }

func (f *credentialFiles) run(ctx context.Context) {
	for backoff.Sleep(ctx, reloadInterval) {
		err, kept := f.reload(), *f.get()
		if err != nil && (kept.err == nil || kept.err.Error() != err.Error()) {
			f.options.Log.Warn("the webhook keeps its last good credentials", "error", err)
			kept.err = err
			f.current.Store(&kept)
		}
	}
}

func (f *credentialFiles) reload() error {
	var content [][]byte
	for _, name := range []string{"tls.crt", "tls.key", "token"} {
		data, err := manifest.ReadRegularFile(filepath.Join(f.options.CertDir, name))
		if err != nil {
			return err
		}
		content = append(content, data)
	}
	old := f.get()
	if old.err == nil && slices.EqualFunc(content, f.content, bytes.Equal) {
		return nil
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
	f.content = content
	f.current.Store(&credentials{certificate: &certificate, previous: old.certificate, token: token})
	f.options.Metrics.SetCertificateExpiry(certificate.Leaf.NotAfter)
	f.options.Log.Info("loaded the webhook's credentials", "expires", certificate.Leaf.NotAfter)
	return nil
}

func (f *credentialFiles) errors() []report.Error {
	c := f.get()
	if c.err != nil {
		return []report.Error{{Reason: reasonBadFiles, Message: "the webhook keeps its last good credentials: " + c.err.Error()}}
	}
	if expiry := c.certificate.Leaf.NotAfter; time.Now().After(expiry) {
		return []report.Error{{Reason: reasonBadFiles, Message: fmt.Sprintf(
			"%s expired at %s, so the API server tells the webhook nothing", filepath.Join(f.options.CertDir,
				"tls.crt"), expiry.Format(time.RFC3339))}}
	}
	return nil
}
