package secret

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
)

// Digest is the SHA-256 of a JSON value, or zero for no value. A weak password is
// easily guessed from its Digest, so that of a hidden value is never shown or stored.
type Digest [sha256.Size]byte

// DigestOf is the same for all encodings of a value. Stored baselines depend on it.
func DigestOf(value json.RawMessage) Digest {
	if value == nil {
		return Digest{}
	}
	var decoded any
	decoder := json.NewDecoder(bytes.NewReader(value))
	decoder.UseNumber()
	if decoder.Decode(&decoded) == nil {
		value, _ = json.Marshal(decoded) // what was decoded can be encoded
	}
	return sha256.Sum256(value)
}

// String keeps a Digest out of logs and messages.
func (Digest) String() string { return Hidden }
