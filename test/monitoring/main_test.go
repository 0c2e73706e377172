// Package monitoring tests driftd's outputs with the programs that read them:
// Prometheus, promtool and Chromium.
package monitoring

import (
	"fmt"
	"os"
	"testing"

	"github.com/driftd/driftd/test/controlplane"
	"github.com/driftd/driftd/test/harness"
)

func TestMain(m *testing.M) { os.Exit(harness.Main(m, controlplane.Options{})) }

const service = `
apiVersion: v1
kind: Service
metadata: {name: web, labels: {team: checkout}}
spec:
  ports: [{port: 80, targetPort: 8080}]
`

const targetPortEdit = `{"spec":{"ports":[{"port":80,"targetPort":8081}]}}`

func configMap(name, value string) string {
	return fmt.Sprintf("apiVersion: v1\nkind: ConfigMap\nmetadata: {name: %s}\ndata: {value: %q}\n", name, value)
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
