// Command generate writes the Grafana dashboards and the PrometheusRule into the
// checkout that its argument names. Run it with `go generate ./...` from the top.
package main

import (
	"encoding/json"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"strings"
)

func main() {
	log.SetFlags(0)
	if len(os.Args) != 2 {
		log.Fatal("usage: generate CHECKOUT")
	}
	root := os.Args[1]
	for _, b := range []*board{drift(), health()} {
		if err := writeDashboard(root, b); err != nil {
			log.Fatal(err)
		}
	}
	if err := writePrometheusRule(root); err != nil {
		log.Fatal(err)
	}
}

func writeDashboard(root string, b *board) error {
	model, err := b.builder.Build()
	if err != nil {
		return fmt.Errorf("build %s: %w", b.uid, err)
	}
	document, err := json.MarshalIndent(model, "", "  ")
	if err != nil {
		return fmt.Errorf("encode %s: %w", b.uid, err)
	}
	return os.WriteFile(filepath.Join(root, "dashboards", b.uid+".json"), append(document, '\n'), 0o644)
}

const ruleHeader = `# Generated from deploy/alerts/rules.yaml by go generate. DO NOT EDIT.
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: driftd
  namespace: driftd
  labels:
    app.kubernetes.io/name: driftd
spec:
`

// writePrometheusRule indents the rules file under spec, which keeps its comments.
func writePrometheusRule(root string) error {
	rules, err := os.ReadFile(filepath.Join(root, "deploy/alerts/rules.yaml"))
	if err != nil {
		return err
	}
	document := []byte(ruleHeader)
	for line := range strings.Lines(string(rules)) {
		if line != "\n" {
			line = "  " + line
		}
		document = append(document, line...)
	}
	return os.WriteFile(filepath.Join(root, "deploy/components/prometheus-operator/prometheusrule.yaml"), document, 0o644)
}
