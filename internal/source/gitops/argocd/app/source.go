package app

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"maps"

	"github.com/driftd/driftd/internal/fields"
)

// Source is one place that an Application takes manifests from.
type Source struct {
	RepoURL        string `json:"repoURL"`
	TargetRevision string `json:"targetRevision"`
	Path           string `json:"path"`
	Chart          string `json:"chart"`
	Ref            string `json:"ref"`
	// digest is of the whole source but its targetRevision. It is zero for an empty source.
	digest [sha256.Size]byte
}

// UnmarshalJSON also takes the digest, which is the same for sources that mean the same.
func (s *Source) UnmarshalJSON(data []byte) error {
	type plain Source
	if err := json.Unmarshal(data, (*plain)(s)); err != nil {
		return err
	}
	var settings map[string]any
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	if err := decoder.Decode(&settings); err != nil {
		return err
	}
	delete(settings, "targetRevision")
	dropZeros(settings)
	if len(settings) == 0 {
		return nil
	}
	text, err := json.Marshal(settings)
	s.digest = sha256.Sum256(text)
	return err
}

// dropZeros removes what Argo CD leaves out when it copies a source into the status.
func dropZeros(value any) {
	for _, item := range fields.AsList(value) {
		dropZeros(item)
	}
	maps.DeleteFunc(fields.AsMap(value), func(key string, member any) bool {
		if key == "valuesObject" || key == "plugin" { // a zero in a chart's values counts, as does an unnamed plugin
			return member == nil
		}
		dropZeros(member)
		return fields.IsZero(member)
	})
}
