package references

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"sigs.k8s.io/yaml"
)

func TestEveryWayInWhichAPodNamesAnObject(t *testing.T) {
	var pod map[string]any
	err := yaml.Unmarshal([]byte(`
metadata: {labels: {secretName: no-reference}}
spec:
  serviceAccountName: account
  imagePullSecrets: [{name: pull}]
  initContainers:
  - name: c
    envFrom: [{configMapRef: {name: from}}, {secretRef: {name: from}}]
    env:
    - {name: A, valueFrom: {configMapKeyRef: {name: key, key: a}}}
    - {name: B, valueFrom: {secretKeyRef: {name: key, key: a}}}
  volumes:
  - {name: v, configMap: {name: volume}}
  - {secret: {secretName: volume}}
  - {persistentVolumeClaim: {claimName: data}}
  - {csi: {nodePublishSecretRef: {name: csi}}}
  - {projected: {sources: [{configMap: {name: projected}}, {secret: {name: projected}}]}}`), &pod)
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	for _, id := range In("", pod) {
		got = append(got, id.Kind+"/"+id.Name)
	}
	want := strings.Fields(`ConfigMap/from ConfigMap/key ConfigMap/projected ConfigMap/volume PersistentVolumeClaim/data
		Secret/csi Secret/from Secret/key Secret/projected Secret/pull Secret/volume ServiceAccount/account key/a`)
	if d := cmp.Diff(want, got); d != "" {
		t.Errorf("references (-want +got):\n%s", d)
	}
}
