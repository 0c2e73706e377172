package helm

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
)

// ErrNotDeployed says that a release has no deployed revision.
var ErrNotDeployed = errors.New("it has no deployed revision")

// Revision is the whole of one record. Any part of it may be secret.
type Revision struct {
	// Namespace is that of the objects that name none.
	Namespace string `json:"namespace"`
	Manifest  string `json:"manifest"`
	// Config has the values that were given to Helm.
	Config json.RawMessage `json:"config"`
	// Chart lacks its subcharts, which Helm does not record.
	Chart struct {
		Metadata  map[string]any  `json:"metadata"`
		Values    json.RawMessage `json:"values"`
		Templates []File          `json:"templates"`
		Files     []File          `json:"files"`
	} `json:"chart"`
}

// File is a file of a chart.
type File struct {
	Name string `json:"name"`
	Data []byte `json:"data"`
}

// ReadDeployed reads a release's deployed revision once. It is for a command that needs more of it than a Source keeps.
func ReadDeployed(
	ctx context.Context, client corev1client.CoreV1Interface, release types.NamespacedName,
) (*Revision, error) {
	encoded, err := deployedRecord(ctx, client, release)
	if err != nil {
		return nil, fmt.Errorf("read the Helm release %s: %w", release, err)
	}
	var revision Revision
	if err := unmarshal(encoded, &revision); err != nil {
		return nil, fmt.Errorf("read the Helm release %s: %w", release, err)
	}
	return &revision, nil
}

func deployedRecord(
	ctx context.Context, client corev1client.CoreV1Interface, release types.NamespacedName,
) ([]byte, error) {
	var encoded []byte
	latest := 0
	consider := func(meta *metav1.ObjectMeta, data []byte) {
		if r, ok := identify(meta); ok && r.revision > latest {
			latest, encoded = r.revision, data
		}
	}
	selector := labels.Set{"owner": "helm", "name": release.Name, "status": string(deployed)}
	options := metav1.ListOptions{LabelSelector: selector.String()}
	inSecrets, err := client.Secrets(release.Namespace).List(ctx, options)
	if err != nil {
		return nil, err
	}
	for _, s := range inSecrets.Items {
		consider(&s.ObjectMeta, s.Data[dataKey])
	}
	if latest > 0 {
		return encoded, nil
	}
	inConfigMaps, err := client.ConfigMaps(release.Namespace).List(ctx, options)
	if err != nil {
		return nil, err
	}
	for _, c := range inConfigMaps.Items {
		consider(&c.ObjectMeta, []byte(c.Data[dataKey]))
	}
	if latest == 0 {
		return nil, ErrNotDeployed
	}
	return encoded, nil
}
