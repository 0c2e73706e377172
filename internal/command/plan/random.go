package plan

import (
	"bytes"
	"encoding/base64"
	"regexp"
	"slices"
	"strings"

	"sigs.k8s.io/structured-merge-diff/v4/fieldpath"

	"github.com/driftd/driftd/internal/fields"
	"github.com/driftd/driftd/internal/secret"
)

// randomText matches what a chart gets from randAlphaNum, which some encode twice,
// from uuidv4, and from htpasswd or bcrypt.
var randomText = regexp.MustCompile(
	`^([A-Za-z0-9+/=]{10,}|[0-9a-f-]{36}|([^:\s]+:)?\$2[aby]\$\d\d\$[A-Za-z0-9./]{53})$`)

// looksGenerated reports whether the deployed value and the proposed one look like two runs of one
// random function: a certificate or a key, or a Secret's value of the same length and alphabet.
// One rendering of a chart cannot tell more, and the plan names what it passes over.
func (u *update) looksGenerated(path fieldpath.Path) bool {
	was, errWas := base64.StdEncoding.DecodeString(fields.AsString(valueAt(u.deployed.content, path)))
	is, errIs := base64.StdEncoding.DecodeString(fields.AsString(valueAt(u.proposed.content, path)))
	if errWas != nil || errIs != nil {
		return false
	}
	pem := []byte("-----BEGIN ")
	return bytes.HasPrefix(was, pem) && bytes.HasPrefix(is, pem) ||
		secret.Is(u.proposed.input.ID) && len(was) == len(is) && randomText.Match(was) && randomText.Match(is)
}

// wasGiven reports whether the deployed value is among a release's values, encoded or not.
// It was then not made at random.
func (u *update) wasGiven(path fieldpath.Path, values []string) bool {
	encoded := fields.AsString(valueAt(u.deployed.content, path))
	decoded, _ := base64.StdEncoding.DecodeString(encoded) // looksGenerated has decoded it
	return slices.ContainsFunc(values, func(value string) bool {
		return strings.Contains(value, encoded) || strings.Contains(value, string(bytes.TrimSpace(decoded)))
	})
}

// isChecksum reports whether a path is one of the annotations by which a chart restarts pods when a Secret changes.
func isChecksum(path string) bool {
	_, key, found := strings.Cut(path, ".metadata.annotations.")
	return found && strings.Contains(key, "checksum")
}
