package build

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"encoding/json"
	"maps"
	"strings"

	"github.com/driftd/driftd/internal/secret"
	"github.com/driftd/driftd/pkg/manifest"
	"github.com/driftd/driftd/pkg/object"
)

// sopsPrefix starts each value that SOPS has encrypted.
const sopsPrefix = "ENC["

// FromLive returns a live object's settings as a declaration, for one that no file is known to declare.
func FromLive(apiVersion string, id object.ID, live *object.Live, source manifest.Source) *Declared {
	o := &manifest.Object{APIVersion: apiVersion, Kind: id.Kind, Namespace: id.Namespace, Name: id.Name, Source: source}
	// The labels and annotations are left out, as they change with each request to reconcile.
	content, _ := json.Marshal(map[string]any{ // the spec has just been read as JSON
		"apiVersion": apiVersion, "kind": id.Kind, "spec": SpecOf(live.Body),
		"metadata": map[string]string{"namespace": id.Namespace, "name": id.Name},
	})
	o.SetJSON(content)
	return &Declared{Object: o, ID: id}
}

// WithSettingsOf returns d with a live object's spec in place of its own. Errors still point to d's lines.
func (d *Declared) WithSettingsOf(live *object.Live) *Declared {
	next := FromLive(d.APIVersion, d.ID, live, d.Source)
	if located, err := d.WithJSON(next.JSON()); err == nil {
		next.Object = located
	}
	if d.HasSecrets() {
		found := Sensitive{Fields: append(secret.Find(next.JSON(), d.Secrets), d.encryptedFields()...)}
		next.Sensitive = d.union(found)
	}
	return next
}

// HasSecrets reports whether the live object holds values that must be hidden.
func (d *Declared) HasSecrets() bool {
	return len(d.Fields) > 0 || bytes.Contains(d.JSON(), []byte(sopsPrefix))
}

// encryptedFields returns the fields that the live object has in the clear, though its file does not.
func (d *Declared) encryptedFields() [][]string {
	content, _ := object.Decode(d.JSON()) // it was parsed when it was declared
	return secret.Fields(content, func(text string) bool { return strings.HasPrefix(text, sopsPrefix) })
}

// SpecOf returns the spec in an object's JSON, or nil.
func SpecOf(content []byte) json.RawMessage {
	var o struct {
		Spec json.RawMessage `json:"spec"`
	}
	_ = Decode(content, &o) // any value fits
	return o.Spec
}

// Data returns the data in the JSON of a ConfigMap or a Secret. Beside an error, it returns the values that are sound.
func Data(kind string, content []byte) (map[string]string, error) {
	var o struct {
		Data       map[string]string `json:"data"`
		StringData map[string]string `json:"stringData"`
	}
	err := Decode(content, &o)
	if kind != "Secret" {
		return o.Data, err
	}
	data := map[string]string{}
	for key, encoded := range o.Data {
		value, invalid := base64.StdEncoding.DecodeString(encoded)
		data[key], err = string(value), cmp.Or(err, invalid)
	}
	maps.Copy(data, o.StringData)
	return data, err
}
