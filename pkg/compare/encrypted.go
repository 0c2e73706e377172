package compare

import (
	"bytes"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/driftd/driftd/internal/fields"
	"github.com/driftd/driftd/internal/secret"
	"github.com/driftd/driftd/pkg/object"
)

const (
	sopsMarker = "ENC[AES256_GCM,"
	// nameHashLength is that of the suffix which kustomize gives a generated Secret.
	nameHashLength = 10
)

// ciphertext matches a value that SOPS has encrypted. Its group is the type of the plain value.
var ciphertext = regexp.MustCompile(`^ENC\[AES256_GCM,.*?(?:,type:(\w+))?\]$`)

// IsEncrypted reports whether a manifest holds SOPS ciphertext.
func IsEncrypted(desired []byte) bool {
	content, err := object.Decode(desired)
	fromEncryptedFiles := content["kind"] == "Secret" && len(encryptedFiles(content)) > 0
	return err == nil && (fields.Nested(content, "sops", "mac") != nil || fromEncryptedFiles)
}

func mayHoldCiphertext(in Input) bool {
	return secret.Is(in.ID) ||
		bytes.Contains(in.Desired, []byte(sopsMarker)) || bytes.Contains(in.Desired, []byte(`"sops":{`))
}

// placeForCiphertext puts a stand-in for each encrypted value, and removes what SOPS keeps for itself.
func (d *declaration) placeForCiphertext(in Input) {
	if fields.Nested(d.content, "sops", "mac") != nil {
		d.encrypted, d.opaque = true, true
		delete(d.content, "sops")
		dropEncryptedComments(d.content)
	}
	if secret.Is(in.ID) {
		data := fields.AsMap(d.content["data"])
		for _, key := range encryptedFiles(d.content) {
			data[key], d.encrypted, d.opaque = unknownValue, true, true
		}
		// An encrypted .env file has a key for each line, those of SOPS included.
		if isStandIn(data["sops_mac"]) {
			maps.DeleteFunc(data, func(key string, _ any) bool { return strings.HasPrefix(key, "sops_") })
		}
	}
	d.replaceLeaves(nil, func(v any) any {
		match := ciphertext.FindStringSubmatch(fields.AsString(v))
		if match == nil {
			return v
		}
		d.encrypted = true
		return standIn{text: secret.Hidden, mayBeZero: slices.Contains([]string{"bool", "int", "float"}, match[1])}
	})
}

// encryptedFiles returns the keys of a Secret that kustomize filled from encrypted files.
func encryptedFiles(content map[string]any) []string {
	var keys []string
	for key, v := range fields.AsMap(content["data"]) {
		if decoded, ok := decodeBase64(v); ok && bytes.Contains(decoded, []byte(sopsMarker)) {
			keys = append(keys, key)
		}
	}
	return keys
}

// dropEncryptedComments removes the list items that SOPS makes of the comments in a list.
func dropEncryptedComments(v any) any {
	switch v := v.(type) {
	case map[string]any:
		for name, child := range v {
			v[name] = dropEncryptedComments(child)
		}
	case []any:
		kept := v[:0]
		for _, item := range v {
			if match := ciphertext.FindStringSubmatch(fields.AsString(item)); match == nil || match[1] != "comment" {
				kept = append(kept, dropEncryptedComments(item))
			}
		}
		return kept
	}
	return v
}

// isEncryptedSecretHash reports whether two names of a generated Secret differ
// only in a hash that cannot be computed without decrypting it.
func (cl *classifier) isEncryptedSecretHash(d difference) bool {
	declared, live := fields.AsString(d.desired), fields.AsString(d.live)
	return d.change == Modified && len(declared) == len(live) && len(live) > nameHashLength &&
		strings.HasPrefix(live, declared[:len(declared)-nameHashLength]) &&
		slices.Contains(cl.EncryptedSecrets, declared)
}

// namesEncryptedSecret reports whether writing a declared value would point it at a Secret that does not exist.
func (cl *classifier) namesEncryptedSecret(v any) bool {
	return len(cl.EncryptedSecrets) > 0 && slices.ContainsFunc(fields.Leaves(v), func(leaf any) bool {
		return slices.Contains(cl.EncryptedSecrets, fields.AsString(leaf))
	})
}
