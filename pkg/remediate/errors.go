package remediate

import (
	"cmp"
	"errors"
	"io"
	"net"
	"net/http"
	"strconv"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/driftd/driftd/pkg/compare"
	"github.com/driftd/driftd/pkg/informer"
)

// ErrChanged says that the object is no longer the one that was judged.
var ErrChanged = errors.New("the object changed while it was being written")

// Error is a request that failed.
type Error struct {
	// Code is the HTTP status that fits the answer, or 0 if none came.
	Code int
	// Message has the server's own words, less any Secret value. For the same
	// reason the original error is not kept.
	Message string
	// Steps leads to the field that the server blames, if any: keys, and list indexes in decimal.
	Steps []string

	// subject is the object that the answer is about.
	subject string
}

func (e *Error) Error() string { return e.Message }

// unprocessable is for a write that the server takes and does not carry out as asked. It counts as a refusal.
func unprocessable(message string) error {
	return &Error{Code: http.StatusUnprocessableEntity, Message: message}
}

// MissingDependency names what a write needs and does not find, such as "namespaces/shop", or returns "".
func MissingDependency(err error) string {
	if failure, ok := errors.AsType[*Error](err); ok && failure.Code == http.StatusNotFound {
		return cmp.Or(failure.subject, "its kind")
	}
	return ""
}

// refused reports whether the server understood the write and will not have it.
func refused(err error) bool {
	switch status(err) {
	case http.StatusBadRequest, http.StatusForbidden, http.StatusMethodNotAllowed,
		http.StatusRequestEntityTooLarge, http.StatusUnprocessableEntity:
		return true
	}
	return false
}

// Retryable reports whether the same call may well succeed in a moment. That
// includes a rejected token, which a credential plugin renews on rejection.
func Retryable(err error) bool {
	code := status(err)
	return errors.Is(err, ErrChanged) || code == 0 || code >= http.StatusInternalServerError ||
		code == http.StatusTooManyRequests || code == http.StatusUnauthorized || code == http.StatusConflict
}

// status returns an Error's code, and -1 for any other error.
func status(err error) int {
	if failure, ok := errors.AsType[*Error](err); ok {
		return failure.Code
	}
	return -1
}

// AdmissionLacks reports whether admission refused a write because it did not find the
// object with this name, such as a pod's PriorityClass.
func AdmissionLacks(err error, name string) bool {
	says := func(phrase string) bool { return err != nil && strings.Contains(err.Error(), phrase) }
	return says(strconv.Quote(name)+" not found") || says("with name "+name+" was found")
}

// hasRepeats recognises an apply's refusal of list items with one key, which any other write may store.
func hasRepeats(err error) bool {
	return err != nil && strings.Contains(err.Error(), "duplicate entries for key")
}

// Explain turns what client-go returned for a request that holds no manifest into an Error.
func Explain(err error) error { return explain(err, compare.Input{}) }

// explain turns what client-go returned into an Error.
func explain(err error, in compare.Input) error {
	if err == nil {
		return nil
	}
	failure := &Error{Message: compare.RedactError(err, in)}
	if answer, ok := errors.AsType[*apierrors.StatusError](err); ok {
		failure.Code = informer.StatusCode(err)
		if details := answer.ErrStatus.Details; details != nil {
			failure.subject = details.Kind + "/" + details.Name
			if len(details.Causes) > 0 {
				failure.Steps = steps(details.Causes[0].Field)
			}
		}
	} else if _, ok := errors.AsType[net.Error](err); !ok && neverSent(err) {
		failure.Code = http.StatusBadRequest
	}
	return failure
}

// neverSent recognises client-go's own objection to a name, which wraps nothing.
func neverSent(err error) bool {
	return errors.Unwrap(err) == nil && !errors.Is(err, io.ErrUnexpectedEOF) && !errors.Is(err, io.EOF)
}

// steps splits "spec.ports[0].port" or "data[app.conf]".
func steps(field string) []string {
	var steps []string
	for field != "" {
		names, rest, _ := strings.Cut(field, "[")
		steps = append(steps, strings.FieldsFunc(names, func(r rune) bool { return r == '.' })...)
		var key string
		key, field, _ = strings.Cut(rest, "]")
		if key != "" {
			steps = append(steps, key)
		}
	}
	return steps
}
