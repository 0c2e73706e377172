// Package helmrecord makes the records that Helm keeps of a release, for tests,
// benchmarks and the demo, which must play a release step by step or without helm.
package helmrecord

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Release is one revision of a release, with the keys of Helm's JSON.
type Release struct {
	Name string `json:"name"`
	// Namespace is that of the objects that name none.
	Namespace string `json:"namespace"`
	Version   int    `json:"version"`
	Info      Info   `json:"info"`
	Chart     Chart  `json:"chart"`
	// Config has the values that the release was given.
	Config   map[string]string `json:"config,omitempty"`
	Manifest string            `json:"manifest"`

	// Storage is the namespace of the record. It defaults to Namespace.
	Storage string `json:"-"`
}

// Info has a revision's status, such as "deployed" or "pending-upgrade".
type Info struct {
	Status string `json:"status"`
}

// Chart is the copy of the chart that each record holds.
type Chart struct {
	Metadata  ChartMetadata `json:"metadata"`
	Templates []File        `json:"templates,omitempty"`
	Files     []File        `json:"files,omitempty"`
}

// ChartMetadata is part of Chart.yaml.
type ChartMetadata struct {
	Name    string `json:"name"`
	Version string `json:"version"`
}

// File is a file of a chart.
type File struct {
	Name string `json:"name"`
	Data []byte `json:"data"`
}

// Encode returns what a record holds under the key "release".
func (r Release) Encode() []byte {
	data, _ := json.Marshal(r) // it has only strings and numbers
	return Pack(data)
}

// Pack gzips data and encodes it in base64.
func Pack(data []byte) []byte {
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	_, _ = w.Write(data) // a buffer never fails
	_ = w.Close()
	return base64.StdEncoding.AppendEncode(nil, packed.Bytes())
}

// Secret returns the record as Helm stores it by default.
func (r Release) Secret() *corev1.Secret {
	return &corev1.Secret{
		TypeMeta:   metav1.TypeMeta{APIVersion: "v1", Kind: "Secret"},
		ObjectMeta: r.metadata(),
		Type:       "helm.sh/release.v1",
		Data:       map[string][]byte{"release": r.Encode()},
	}
}

// ConfigMap returns the record as Helm stores it with HELM_DRIVER=configmap.
func (r Release) ConfigMap() *corev1.ConfigMap {
	return &corev1.ConfigMap{
		TypeMeta:   metav1.TypeMeta{APIVersion: "v1", Kind: "ConfigMap"},
		ObjectMeta: r.metadata(),
		Data:       map[string]string{"release": string(r.Encode())},
	}
}

func (r Release) metadata() metav1.ObjectMeta {
	return metav1.ObjectMeta{
		Namespace: cmp.Or(r.Storage, r.Namespace),
		Name:      fmt.Sprintf("sh.helm.release.v1.%s.v%d", r.Name, r.Version),
		Labels:    map[string]string{"owner": "helm", "name": r.Name, "version": strconv.Itoa(r.Version), "status": r.Info.Status},
	}
}
