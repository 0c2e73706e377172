package flux

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/yaml"

	"github.com/driftd/driftd/internal/fields"
	"github.com/driftd/driftd/internal/source/gitops/build"
	"github.com/driftd/driftd/pkg/informer"
	"github.com/driftd/driftd/pkg/manifest"
	"github.com/driftd/driftd/pkg/object"
)

// minSecretLength is the length from which a value in a Secret's values file is hidden.
// A shorter one, such as 80 or TCP, would match nearly every field.
const minSecretLength = 6

type helmRelease struct {
	Spec struct {
		ValuesFrom []valuesReference `json:"valuesFrom"`
	} `json:"spec"`
}

type valuesReference struct {
	reference
	ValuesKey  string `json:"valuesKey"`
	TargetPath string `json:"targetPath"`
}

// SecretValues returns the values from Secrets that reach a HelmRelease by valuesFrom:
// those in a Secret, and those that were substituted into a declared ConfigMap.
func SecretValues(ctx context.Context, env *build.Environment, d *build.Declared) ([]string, error) {
	var release helmRelease
	if err := d.Decode(&release); err != nil {
		return nil, err
	}
	secrets, complete, err := readSecrets(ctx, env.Cluster, d.ID.Namespace, release.Spec.ValuesFrom)
	if err == nil && !complete {
		secrets, err = appendLiveSecrets(ctx, env.Cluster, d.ID, secrets)
	}
	if err != nil {
		return nil, d.Errorf(informer.Reason(err), "spec.valuesFrom", "read its values, so as to hide them: %w", err)
	}
	// The HelmRelease's name stays visible: every report shows it, and nearly every object has it in its labels.
	name := d.ID.Namespace + "/" + d.ID.Name
	secrets = slices.DeleteFunc(secrets, func(secret string) bool { return strings.Contains(name, secret) })

	for _, from := range release.Spec.ValuesFrom {
		for _, declared := range env.Declared[schema.GroupKind{Kind: from.Kind}] {
			if declared.ID.Namespace == d.ID.Namespace && declared.ID.Name == from.Name {
				secrets = append(secrets, declared.Secrets...)
			}
		}
	}
	return secrets, nil
}

// appendLiveSecrets follows the live HelmRelease's references. Only those have
// the real name of a Secret that kustomize generates from an encrypted file.
func appendLiveSecrets(ctx context.Context, cluster build.Cluster, id object.ID, secrets []string) ([]string, error) {
	live, err := cluster.Get(ctx, id)
	if live == nil {
		return secrets, err
	}
	var release helmRelease
	_ = build.Decode(live.Body, &release) // the API server has validated it
	more, _, err := readSecrets(ctx, cluster, id.Namespace, release.Spec.ValuesFrom)
	return append(secrets, more...), err
}

// readSecrets returns the values in the Secrets among the references, and whether all of those Secrets exist.
func readSecrets(
	ctx context.Context, cluster build.Cluster, namespace string, references []valuesReference,
) (secrets []string, complete bool, _ error) {
	complete = true
	for _, from := range references {
		if from.Kind != "Secret" || from.Name == "" {
			continue
		}
		live, err := cluster.Get(ctx, object.ID{Kind: from.Kind, Namespace: namespace, Name: from.Name})
		if err != nil {
			return nil, false, err
		}
		if live == nil {
			complete = false
			continue
		}
		data, _ := build.Data(from.Kind, live.Body) // the API server has validated it
		var values any
		text := []byte(data[cmp.Or(from.ValuesKey, "values.yaml")])
		if from.TargetPath != "" {
			secrets = append(secrets, strings.Trim(string(text), "\"' \n"))
		} else if manifest.CheckLimits("", text) == nil && yaml.Unmarshal(text, &values, useNumber) == nil {
			secrets = appendScalars(secrets, values)
		}
	}
	return secrets, complete, nil
}

func useNumber(d *json.Decoder) *json.Decoder {
	d.UseNumber()
	return d
}

// appendScalars adds each line of each scalar, since a template may indent a value.
func appendScalars(secrets []string, values any) []string {
	for _, scalar := range fields.Leaves(values) {
		for line := range strings.Lines(fmt.Sprint(scalar)) {
			line = strings.TrimSpace(line)
			if len(line) >= minSecretLength {
				secrets = append(secrets, line)
			}
		}
	}
	return secrets
}
