// Package fluxrelease reads from a Flux HelmRelease which Helm release it
// installs, and with what settings. It serves declared and live HelmReleases alike.
package fluxrelease

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"

	"github.com/driftd/driftd/internal/secret"
	"github.com/driftd/driftd/internal/source"
	"github.com/driftd/driftd/internal/source/gitops/build"
	"github.com/driftd/driftd/internal/source/gitops/flux/state"
	"github.com/driftd/driftd/pkg/object"
)

// The API group and the kind of a HelmRelease.
const (
	Group = "helm.toolkit.fluxcd.io"
	Kind  = "HelmRelease"
)

// ErrOtherCluster is Parse's error for a HelmRelease with a kubeConfig.
var ErrOtherCluster = errors.New("it installs into another cluster (spec.kubeConfig)")

type helmRelease struct {
	Metadata struct {
		Namespace string `json:"namespace"`
		Name      string `json:"name"`
	} `json:"metadata"`
	Spec struct {
		ReleaseName      string          `json:"releaseName"`
		TargetNamespace  string          `json:"targetNamespace"`
		StorageNamespace string          `json:"storageNamespace"`
		KubeConfig       *struct{}       `json:"kubeConfig"`
		Values           json.RawMessage `json:"values"`
		ValuesFrom       []struct {
			Kind       string `json:"kind"`
			TargetPath string `json:"targetPath"`
		} `json:"valuesFrom"`
		DriftDetection struct {
			Mode   string              `json:"mode"`
			Ignore []source.FluxIgnore `json:"ignore"`
		} `json:"driftDetection"`
	} `json:"spec"`
}

// Parse reads a HelmRelease's JSON. defaultNamespace is for one that names no
// namespace. With ErrOtherCluster, it still returns the release's name.
func Parse(data []byte, defaultNamespace string) (source.HelmRelease, error) {
	var h helmRelease
	if err := build.Decode(data, &h); err != nil {
		return source.HelmRelease{}, err
	}
	return h.toRelease(defaultNamespace)
}

// ParseLive is Parse for a live HelmRelease, whose status says whether Flux is at work, held or behind.
func ParseLive(live *object.Live) (source.HelmRelease, error) {
	var h helmRelease
	if err := build.Decode(live.Body, &h); err != nil {
		return source.HelmRelease{}, err
	}
	h.Metadata.Name = live.Name
	release, err := h.toRelease(live.Namespace)
	now := state.Of(live)
	release.ReadOnly = now.Hold(object.ID{Group: Group, Kind: Kind, Namespace: live.Namespace, Name: live.Name})
	release.Behind = behind(now)
	return release, err
}

// HasInstalled reports whether Flux has made a release for a live HelmRelease, which may be nil.
func HasInstalled(live *object.Live) bool {
	var status struct {
		History []struct{} `json:"history"`
	}
	return live != nil && json.Unmarshal(live.Status, &status) == nil && len(status.History) > 0
}

// behind says why the release does not have the HelmRelease's latest chart and values, or returns "".
func behind(now state.State) string {
	switch released := now.Condition("Released"); {
	case released.False():
		return released.String()
	case now.Condition("Remediated").True():
		return now.Condition("Remediated").String()
	case now.Ready().False() && now.ObservedGeneration < now.Generation:
		return now.Ready().String()
	}
	return ""
}

func (h *helmRelease) toRelease(defaultNamespace string) (source.HelmRelease, error) {
	namespace := cmp.Or(h.Metadata.Namespace, defaultNamespace)
	origin := Kind + " " + namespace + "/" + h.Metadata.Name
	release := source.HelmRelease{
		Namespace: cmp.Or(h.Spec.StorageNamespace, namespace),
		Name:      h.releaseName(),
		Origin:    origin,
		Values:    h.values(),
		Ignore:    h.Spec.DriftDetection.Ignore,
	}
	if h.Spec.DriftDetection.Mode == "enabled" {
		release.HealedBy = "Flux's drift correction"
	}
	if h.Spec.KubeConfig != nil {
		return release, ErrOtherCluster
	}
	return release, nil
}

func (h *helmRelease) values() *source.HelmValues {
	values := &source.HelmValues{}
	for _, from := range h.Spec.ValuesFrom {
		switch {
		case from.Kind != "Secret":
			values.ConfigMap = true
		case from.TargetPath != "":
			values.SecretTargets = append(values.SecretTargets, from.TargetPath)
		default:
			values.SecretFile = true
		}
	}
	if values.SecretFile {
		values.Inline = secret.Scalars(h.Spec.Values)
	}
	return values
}

// releaseName follows helm-controller, which ends a name that is too long for Helm with a hash.
func (h *helmRelease) releaseName() string {
	const maxLength, hashLength = 53, 12
	name := h.Metadata.Name
	if h.Spec.TargetNamespace != "" {
		name = h.Spec.TargetNamespace + "-" + name
	}
	name = cmp.Or(h.Spec.ReleaseName, name)
	if len(name) <= maxLength {
		return name
	}
	sum := sha256.Sum256([]byte(name))
	return name[:maxLength-hashLength-1] + "-" + hex.EncodeToString(sum[:])[:hashLength]
}
