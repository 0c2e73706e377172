package informer

import (
	"errors"
	"net/http"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
)

// misleadingAnswers lists the answers whose status code misleads, and that only their words tell apart.
var misleadingAnswers = []struct {
	words string
	code  int
}{
	// A 500 for a manifest that does not fit the schema.
	{"failed to create typed patch object", http.StatusBadRequest},
	// 403s that a controller is about to put an end to.
	{"because it is being terminated", http.StatusConflict},
	{"status unknown for quota", http.StatusConflict},
	{"error looking up service account", http.StatusConflict},
}

// StatusCode returns the HTTP status that fits the server's answer to a write or a dry run, or 0 if err is no answer.
func StatusCode(err error) int {
	answer, ok := errors.AsType[*apierrors.StatusError](err)
	if !ok {
		return 0
	}
	for _, misleading := range misleadingAnswers {
		if strings.Contains(answer.ErrStatus.Message, misleading.words) {
			return misleading.code
		}
	}
	return int(answer.ErrStatus.Code)
}
