package informer

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net/http"
	"net/url"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

var (
	// ErrPending means that the first answer is still on its way.
	ErrPending = errors.New("not read yet")
	// ErrNoSchema means that the server's OpenAPI does not describe a kind, or not yet.
	ErrNoSchema = errors.New("the API server publishes no schema for it")

	errSilent = errors.New("it has stopped answering")
)

// The reasons that Reason gives.
const (
	ReasonUnreachable    = "Unreachable"      // the server is down, or does not answer in time
	ReasonUnauthorized   = "Unauthorized"     // the token is rejected, or a credential plugin fails
	ReasonForbidden      = "Forbidden"        // access is refused; `driftd rbac` prints the rights in the cluster
	ReasonThrottled      = "Throttled"        // the API server answers 429
	ReasonServerError    = "ServerError"      // the server answers 5xx
	ReasonUnknownKind    = "UnknownKind"      // the API server has no such kind
	ReasonUnknownVersion = "VersionNotServed" // the API server has the kind only in other versions
	ReasonAPIUnavailable = "APIUnavailable"   // the aggregated API of a declared kind is down
)

// causeError is an error whose reason is not in a status code.
type causeError struct {
	reason string
	error
}

func causef(reason, format string, args ...any) error {
	return causeError{reason, fmt.Errorf(format, args...)}
}

func (e causeError) Unwrap() error { return e.error }

// Reason sorts an error of this package into one of a few words, fit for a metric label.
func Reason(err error) string {
	var cause causeError
	switch {
	case errors.As(err, &cause):
		return cause.reason
	case apierrors.IsUnauthorized(err):
		return ReasonUnauthorized
	case apierrors.IsForbidden(err):
		return ReasonForbidden
	case apierrors.IsTooManyRequests(err):
		return ReasonThrottled
	case apierrors.IsNotFound(err):
		return ReasonUnknownKind
	}
	return ReasonServerError
}

// Transient reports whether the same request may well succeed in a moment.
func Transient(err error) bool {
	if status, ok := statusOf(err); ok {
		return status.Code >= http.StatusInternalServerError ||
			status.Code == http.StatusTooManyRequests || status.Code == http.StatusGone
	}
	if certificate := (*tls.CertificateVerificationError)(nil); errors.As(err, &certificate) {
		return false
	}
	// Without a status, Unauthorized is a credential plugin's failure, and plugins use the network too.
	var cause causeError
	return !errors.As(err, &cause) || cause.reason == ReasonUnreachable || cause.reason == ReasonUnauthorized
}

func statusOf(err error) (metav1.Status, bool) {
	var status apierrors.APIStatus
	if errors.As(err, &status) {
		return status.Status(), true
	}
	return metav1.Status{}, false
}

// explain words a failed request for a person, without the URL that would make each retry read differently.
func (c *Client) explain(ctx context.Context, err error) error {
	if apierrors.IsUnauthorized(err) {
		return fmt.Errorf("the API server at %s rejected the credentials (401 Unauthorized): %w", c.host, err)
	}
	if _, answered := statusOf(err); answered {
		return err
	}
	if plugin := (causeError{}); errors.As(err, &plugin) {
		return plugin
	}
	var request *url.Error
	if cause := context.Cause(ctx); cause != nil {
		err = cause
	} else if errors.As(err, &request) {
		err = request.Err
	}
	return causef(ReasonUnreachable, "cannot reach the API server at %s: %w", c.host, err)
}
