package argocdapi

import (
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"

	"github.com/driftd/driftd/internal/secret"
	"github.com/driftd/driftd/internal/source/gitops/argocd/app"
	"github.com/driftd/driftd/pkg/informer"
)

// The values of manifest.Error.Reason, beside those that a Kubernetes API server has too.
const (
	reasonBadAnswer     = "AnswerInvalid"  // the answer of Argo CD's API cannot be used
	reasonNoApplication = "NoApplications" // Argo CD's token sees no Application for this cluster
)

var errTimeout = errors.New("no answer")

// failure is a request that failed. Its text never has the token.
type failure struct {
	reason string
	// status is the HTTP status, if there was an answer.
	status int
	err    error
}

func (f *failure) Error() string { return f.err.Error() }
func (f *failure) Unwrap() error { return f.err }

func reasonOf(err error) string {
	if f, ok := errors.AsType[*failure](err); ok {
		return f.reason
	}
	return reasonBadAnswer
}

func unreachable(ctx context.Context, err error) *failure {
	if wrapped, ok := errors.AsType[*url.Error](err); ok {
		err = wrapped.Err // the caller names the server
	}
	if _, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		err = fmt.Errorf("%w; give its CA with --argocd-ca-file", err)
	}
	if ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	return &failure{reason: informer.ReasonUnreachable, err: err}
}

// without hides the token, which net/http quotes if a server sends it back in a malformed answer.
func (f *failure) without(token string) *failure {
	if strings.Contains(f.Error(), token) {
		f.err = errors.New(strings.ReplaceAll(f.Error(), token, secret.Hidden))
	}
	return f
}

// refusal describes an answer with another status than 200.
func refusal(response *http.Response, token string) *failure {
	var body struct {
		Message string `json:"message"`
	}
	_ = json.NewDecoder(io.LimitReader(response.Body, 1<<20)).Decode(&body) // a proxy's page has no message
	f := &failure{reason: informer.ReasonServerError, status: response.StatusCode}
	text := fmt.Sprintf("%d %s", f.status, http.StatusText(f.status))
	switch {
	case f.status == http.StatusUnauthorized:
		f.reason, text = informer.ReasonUnauthorized, "it refuses the token: "+text
	case f.status == http.StatusForbidden:
		f.reason = informer.ReasonForbidden
	case f.status/100 == 3:
		text += ": driftd follows no redirect, so give the URL that it leads to"
	}
	if body.Message != "" {
		text += ": " + app.Brief(strings.ReplaceAll(body.Message, token, secret.Hidden))
	}
	f.err = errors.New(text)
	return f
}

func badAnswer(format string, args ...any) error {
	return &failure{reason: reasonBadAnswer, err: fmt.Errorf("the answer is not Argo CD's: "+format, args...)}
}
