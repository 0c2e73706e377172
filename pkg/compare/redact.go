package compare

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/driftd/driftd/internal/fields"
	"github.com/driftd/driftd/internal/secret"
	"github.com/driftd/driftd/pkg/object"
)

const withheld = "the rest of the message is withheld, as it may quote a secret value"

// Redact makes a message of the server's safe to show. For a Secret, or an object
// with Sensitive fields, it keeps only a few fixed phrases. Of any other it
// hides the credentials. RedactError can say more.
func Redact(text string, in Input) string {
	if !in.holdsSecrets() {
		if in.Live == nil {
			return in.Secrets.TextAbout(text, in.Desired)
		}
		return in.Secrets.TextAbout(text, in.Desired, in.Live.Body)
	}
	return summarize(nil, text)
}

// RedactError is Redact for an error. Of a Secret's it also keeps the status
// code, the reason and the fields at fault.
func RedactError(err error, in Input) string {
	var failure apierrors.APIStatus
	if !in.holdsSecrets() || !errors.As(err, &failure) {
		return Redact(err.Error(), in)
	}
	status := failure.Status()
	parts := []string{fmt.Sprintf("status %d", status.Code)}
	// A webhook may put any text in the reason and the fields.
	if reason := string(status.Reason); slices.Contains(statusReasons, reason) {
		parts[0] += " " + reason
	}
	if status.Details != nil {
		known := knownNames(in)
		for _, cause := range status.Details.Causes {
			names := fieldSeparators.Split(strings.Trim(cause.Field, ".]"), -1)
			if cause.Field != "" && !slices.ContainsFunc(names, func(name string) bool { return !known(name) }) {
				parts = append(parts, "field "+cause.Field)
			}
		}
	}
	return summarize(slices.Compact(parts), err.Error())
}

func (in Input) holdsSecrets() bool { return secret.Is(in.ID) || len(in.Sensitive) > 0 }

func summarize(parts []string, text string) string {
	for _, phrase := range secret.ServerPhrases.In(text) {
		if !slices.Contains(parts, phrase) {
			parts = append(parts, phrase)
		}
	}
	if len(parts) == 0 {
		return "the message is withheld, as it may quote a secret value"
	}
	return strings.Join(parts, ", ") + " (" + withheld + ")"
}

var (
	statusReasons = []string{
		"Unauthorized", "Forbidden", "NotFound", "AlreadyExists", "Conflict", "Gone", "Invalid", "ServerTimeout",
		"Timeout", "TooManyRequests", "BadRequest", "MethodNotAllowed", "NotAcceptable", "RequestEntityTooLarge",
		"UnsupportedMediaType", "InternalError", "Expired", "ServiceUnavailable",
	}
	fieldSeparators = regexp.MustCompile(`[.\[\]]+`)
)

// knownNames returns a test for the words of a field path that findings would show too.
func knownNames(in Input) func(name string) bool {
	names := map[string]bool{}
	add := func(name string) {
		for _, word := range fieldSeparators.Split(name, -1) {
			names[word] = true
		}
	}
	var walk func(v any, f *field)
	walk = func(v any, f *field) {
		for name, child := range fields.AsMap(v) {
			if cf := f.child(name); cf != nil && (f.fields[name] != nil || child != nil && secret.IsKey(name)) {
				add(name)
				walk(child, cf)
			}
		}
		for _, item := range fields.AsList(v) {
			if f.items != nil {
				walk(item, f.items)
			}
		}
	}
	add("data.stringData.type.immutable.metadata.name.labels.annotations.tls.crt.key")
	if content, err := object.Decode(in.Desired); err == nil && in.Schema != nil {
		walk(content, in.Schema.rootField())
	}
	return func(name string) bool { return names[name] || len(name) < 4 && strings.Trim(name, "0123456789") == "" }
}
