package compare

import (
	"bytes"
	"slices"
	"strings"

	"github.com/driftd/driftd/internal/fields"
	"github.com/driftd/driftd/pkg/object"
)

const (
	sopsMarker = "ENC[AES256_GCM,"
	// nameHashLength is that of the suffix which kustomize gives a generated Secret.
	nameHashLength = 10
)

// IsEncrypted reports whether a manifest holds SOPS ciphertext. Such an object
// is only checked to exist, and must never be applied.
func IsEncrypted(desired []byte) bool {
	content, err := object.Decode(desired)
	return err == nil && isEncrypted(content)
}

func isEncrypted(content map[string]any) bool {
	if dig(content, "sops", "mac") != nil {
		return true
	}
	if content["kind"] != "Secret" {
		return false
	}
	// A Secret that kustomize generated from an encrypted file has no sops key.
	for _, v := range fields.AsMap(content["data"]) {
		if decoded, ok := decodeBase64(v); ok && bytes.Contains(decoded, []byte(sopsMarker)) {
			return true
		}
	}
	return false
}

// isEncryptedSecretHash reports whether two names of a generated Secret differ
// only in a hash that cannot be computed without decrypting it.
func (j *classifier) isEncryptedSecretHash(d difference) bool {
	declared, live := asString(d.desired), asString(d.live)
	return d.change == Modified && len(declared) == len(live) && len(live) > nameHashLength &&
		strings.HasPrefix(live, declared[:len(declared)-nameHashLength]) && slices.Contains(j.EncryptedSecrets, declared)
}

// namesEncryptedSecret reports whether writing a declared value would point it at a Secret that does not exist.
func (j *classifier) namesEncryptedSecret(v any) bool {
	return len(j.EncryptedSecrets) > 0 && slices.ContainsFunc(leaves(v), func(leaf any) bool {
		return slices.Contains(j.EncryptedSecrets, asString(leaf))
	})
}
