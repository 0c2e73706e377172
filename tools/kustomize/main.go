// Command kustomize keeps the two installs alike, in the checkout that its argument names. It copies
// the alerts and dashboards into the chart, and renders the kustomize tree's objects from the chart.
package main

import (
	"bytes"
	"context"
	_ "embed"
	"encoding/json"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"strings"

	"helm.sh/helm/v4/pkg/chart/common"
	"helm.sh/helm/v4/pkg/chart/common/util"
	"helm.sh/helm/v4/pkg/chart/v2/loader"
	"helm.sh/helm/v4/pkg/engine"
)

//go:embed values.yaml
var baseValues string

// folder is one of deploy/.
// It is rendered with values on top of the base's, and files names the template of each of its files.
type folder struct {
	path, values string
	files        map[string]string
}

func sameNames(templates ...string) map[string]string {
	files := map[string]string{}
	for _, name := range templates {
		files[name] = name
	}
	return files
}

var folders = []folder{
	{"base", "", sameNames("deployment.yaml", "rbac.yaml", "service.yaml", "serviceaccount.yaml")},
	{
		"components/flux",
		"{git: {repositories: []}, gitops: {enabled: true, flux: {networkPolicy: true}}}",
		map[string]string{"networkpolicy.yaml": "flux.yaml"},
	},
	// One component cannot tell whether another is in use,
	// so the policy always allows for the webhook, Flux and Argo CD.
	{
		"components/network-policy",
		"{networkPolicy: {enabled: true}, webhook: {enabled: true}, " +
			"gitops: {enabled: true, argocd: {server: 'https://argocd'}}}",
		sameNames("networkpolicy.yaml"),
	},
	{
		"components/prometheus-operator",
		"{serviceMonitor: {enabled: true}, prometheusRule: {enabled: true}}",
		sameNames("servicemonitor.yaml", "prometheusrule.yaml"),
	},
	{"components/remediation", "remediation: {enabled: true}", map[string]string{"rbac.yaml": "remediation.yaml"}},
	{"components/state", "state: {enabled: true}", sameNames("state.yaml")},
	{
		"components/two-replicas",
		"replicas: 2",
		map[string]string{"rbac.yaml": "leader-election.yaml", "poddisruptionbudget.yaml": "poddisruptionbudget.yaml"},
	},
	{
		"components/webhook",
		"webhook: {enabled: true, token: replacedbykustomize, certManager: {enabled: true}}",
		sameNames("webhook.yaml", "certificate.yaml"),
	},
}

func main() {
	log.SetFlags(0)
	if len(os.Args) != 2 {
		log.Fatal("usage: kustomize CHECKOUT")
	}
	if err := os.Chdir(os.Args[1]); err != nil {
		log.Fatal(err)
	}
	if err := copyIntoChart(); err != nil {
		log.Fatal(err)
	}
	for _, f := range folders {
		if err := f.write(); err != nil {
			log.Fatalf("deploy/%s: %v", f.path, err)
		}
	}
}

// copyIntoChart is needed because a chart can read only its own files.
func copyIntoChart() error {
	sources := []string{"deploy/alerts/rules.yaml", "dashboards/driftd-drift.json", "dashboards/driftd-health.json"}
	for _, source := range sources {
		content, err := os.ReadFile(source)
		if err != nil {
			return err
		}
		var out bytes.Buffer
		if filepath.Ext(source) != ".json" {
			out.WriteString(header(source) + string(content))
		} else if err := json.Compact(&out, content); err != nil {
			return fmt.Errorf("%s: %w", source, err)
		}
		target := filepath.Join("deploy/chart/files", filepath.Base(source))
		if err := os.WriteFile(target, out.Bytes(), 0o644); err != nil {
			return err
		}
	}
	return nil
}

func (f folder) write() error {
	chart, err := loader.LoadDir("deploy/chart")
	if err != nil {
		return err
	}
	values, err := common.ReadValues([]byte(baseValues))
	if err != nil {
		return err
	}
	more, err := common.ReadValues([]byte(f.values))
	if err != nil {
		return err
	}
	top, err := util.ToRenderValues(chart, util.CoalesceTables(more, values), common.ReleaseOptions{}, nil)
	if err != nil {
		return err
	}
	// The templates leave out what only a Helm release has, such as its labels.
	top["Release"] = map[string]any{"Name": "driftd", "Namespace": "driftd", "Service": "kustomize"}
	rendered, err := engine.Engine{}.RenderWithContext(context.Background(), chart, top)
	if err != nil {
		return err
	}
	for file, template := range f.files {
		objects := strings.TrimSpace(rendered["driftd/templates/"+template])
		content := header("deploy/chart/templates/"+template) + objects + "\n"
		if file == "deployment.yaml" || file == "service.yaml" {
			// Users' patches for these two name no namespace, and match only an object that was written with none.
			content = strings.Replace(content, "  namespace: \"driftd\"\n", "", 1)
		}
		if err := os.WriteFile(filepath.Join("deploy", f.path, file), []byte(content), 0o644); err != nil {
			return err
		}
	}
	return nil
}

func header(source string) string {
	return "# Generated from " + source + " by go generate. DO NOT EDIT.\n"
}
