package helm

import (
	"maps"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/driftd/driftd/internal/source"
	"github.com/driftd/driftd/internal/source/helm/fluxrelease"
	"github.com/driftd/driftd/pkg/manifest"
)

func TestSecretValuesComeFromTheRecord(t *testing.T) {
	const values = `{"image": "nginx:1.27", "db": {"login": "plainword", "password": "hunter2"}, "tls": {"secret": "web-tls"}}`
	objects := manifest.Parse("", []byte("{apiVersion: v1, kind: ConfigMap, metadata: {name: a}, data: {cmd: -uplainword}}")).Objects
	for name, c := range map[string]struct {
		spec      string
		want      []string
		sensitive bool
	}{
		"no valuesFrom": {`{}`, []string{".db.password"}, false},
		"one value": {
			`{"valuesFrom": [{"kind": "Secret", "name": "a", "targetPath": "db.login"}]}`, []string{".db.login", ".db.password"}, true,
		},
		"a file": {
			`{"valuesFrom": [{"kind": "Secret", "name": "a"}], "values": {"image": "nginx:1.27"}}`,
			[]string{".db.login", ".db.password", ".tls.secret"}, true,
		},
		"a ConfigMap": {`{"valuesFrom": [{"kind": "ConfigMap", "name": "a"}]}`, []string{".db.password"}, false},
	} {
		helmRelease, err := fluxrelease.Parse([]byte(`{"spec": `+c.spec+`}`), "shop")
		if err != nil {
			t.Fatal(err)
		}
		policy := &source.Policy{}
		hideValues(policy, &release{deployed: record{content: content{values: []byte(values)}}}, helmRelease, objects)
		if d := cmp.Diff(c.want, slices.Sorted(maps.Keys(policy.Secrets))); d != "" || (len(policy.Sensitive) > 0) != c.sensitive {
			t.Errorf("%s: sensitive %v, and secrets (-want +got):\n%s", name, policy.Sensitive, d)
		}
	}
}
