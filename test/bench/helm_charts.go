package main

import (
	"context"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/driftd/driftd/test/helmrecord"
)

// A cluster's releases are mostly small, and most of their text is in a few operators' CRDs and in dashboards.
const (
	chartReleases = 500
	// One release in operatorEvery has CRDs, and one in monitoredEvery has dashboards.
	operatorEvery, crdsPerOperator       = 25, 10
	monitoredEvery, dashboardsPerRelease = 10, 40
)

// helmCharts measures a check of releases that are shaped like public charts, whole and with two objects selected.
func (b *bench) helmCharts(ctx context.Context) error {
	if _, err := b.fleet(ctx, chartReleases*appsPerRelease*objectsPerApp); err != nil {
		return err
	}
	group, writing := errgroup.WithContext(ctx)
	group.SetLimit(writers)
	for i := range chartReleases {
		group.Go(func() error { return b.installChart(writing, i) })
	}
	if err := group.Wait(); err != nil {
		return err
	}
	const objects = chartReleases*appsPerRelease*objectsPerApp +
		chartReleases/operatorEvery*crdsPerOperator + chartReleases/monitoredEvery*dashboardsPerRelease
	whole, err := b.measureReleases(ctx, objects)
	if err != nil {
		return err
	}
	two, err := b.measureReleases(ctx, 2, "--only=deployment/"+app(0).name(), "--only=service/"+app(chartReleases).name())
	if err != nil {
		return err
	}
	heading(fmt.Sprintf("%d Helm releases with CRDs and dashboards (median of %d runs)", chartReleases, passes),
		"objects", "wall s", "CPU s", "peak RSS MiB", "anonymous", "target")
	const row = "| %d | %.2f | %.2f | %.0f | %.0f | %s |\n"
	fmt.Printf(row, objects, whole.wall.Seconds(), whole.cpu.Seconds(), whole.peakMiB, whole.anonymousMiB, "200 MiB at most")
	fmt.Printf(row, 2, two.wall.Seconds(), two.cpu.Seconds(), two.peakMiB, two.anonymousMiB, "a third of the whole")
	return nil
}

// installChart deploys what a release has beside the fleet's objects, and records it.
func (b *bench) installChart(ctx context.Context, i int) error {
	release, random := releaseOf(i), rand.New(rand.NewPCG(uint64(i), 1))
	more := map[string]string{} // by their paths on the server
	for n := 0; i%operatorEvery == 1 && n < crdsPerOperator; n++ {
		name, text := operatorCRD(random, release.Name, n)
		more["/apis/apiextensions.k8s.io/v1/customresourcedefinitions/"+name] = text
	}
	for n := 0; i%monitoredEvery == 0 && n < dashboardsPerRelease; n++ {
		name := fmt.Sprintf("%s-dashboard-%d", release.Name, n)
		more["/api/v1/namespaces/"+release.Namespace+"/configmaps/"+name] = dashboard(random, name)
	}
	// A record holds the chart too, with its README and its templates.
	chart := &release.Chart
	chart.Files = []helmrecord.File{{Name: "README.md", Data: []byte(prose(random, 3000))}}
	chart.Templates = []helmrecord.File{{Name: "templates/app.yaml", Data: []byte(strings.Repeat(release.Manifest, 3))}}
	for path, text := range more {
		if err := b.apply(ctx, path, text); err != nil {
			return err
		}
		if strings.HasPrefix(path, "/apis/") && i%(4*operatorEvery) == 1 {
			chart.Files = append(chart.Files, helmrecord.File{Name: fmt.Sprintf("crds/%d.yaml", len(chart.Files)), Data: []byte(text)})
			continue
		}
		release.Manifest += "---\n" + text
		chart.Templates = append(chart.Templates, helmrecord.File{Name: fmt.Sprint("templates/", len(chart.Templates)), Data: []byte(text)})
	}
	return b.store(ctx, release)
}

var vocabulary = strings.Fields(`the a of to is that for which when if not be this must may value field name namespace
	container volume pod selector label key secret resource reference defaults specifies optional required cluster`)

func prose(random *rand.Rand, words int) string {
	text := make([]string, words)
	for i := range text {
		text[i] = vocabulary[random.IntN(len(vocabulary))]
	}
	return strings.Join(text, " ")
}

// operatorCRD returns about 150 KiB of schema. Descriptions recur in it, as those of embedded Kubernetes types do.
func operatorCRD(random *rand.Rand, operator string, n int) (name, text string) {
	descriptions := make([][2]string, 30)
	for i := range descriptions {
		descriptions[i] = [2]string{prose(random, 14), prose(random, 12)}
	}
	var out strings.Builder
	var object func(indent string, depth int)
	object = func(indent string, depth int) {
		lines := descriptions[random.IntN(len(descriptions))]
		fmt.Fprintf(&out, "%[1]sdescription: |-\n%[1]s  %[2]s\n%[1]s  %[3]s\n", indent, lines[0], lines[1])
		if depth == 0 {
			fmt.Fprintf(&out, "%stype: string\n", indent)
			return
		}
		fmt.Fprintf(&out, "%[1]stype: object\n%[1]sproperties:\n", indent)
		for i := range depth + 2 {
			fmt.Fprintf(&out, "%s  %s%d:\n", indent, prose(random, 1), i)
			object(indent+"    ", depth-1)
		}
	}
	name = fmt.Sprintf("widget%ds.%s.example.com", n, operator)
	fmt.Fprintf(&out, `apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: %[1]s
spec:
  group: %[2]s.example.com
  scope: Namespaced
  names: {kind: Widget%[3]d, plural: widget%[3]ds}
  versions:
  - name: v1
    served: true
    storage: true
    schema:
      openAPIV3Schema:
`, name, operator, n)
	object("        ", 4)
	return name, out.String()
}

// dashboard returns a ConfigMap with about 22 KiB of Grafana's JSON.
func dashboard(random *rand.Rand, name string) string {
	panels := make([]any, 30)
	for i := range panels {
		panels[i] = map[string]any{
			"id": i, "type": "timeseries", "title": prose(random, 3), "description": prose(random, 10),
			"datasource":  map[string]string{"type": "prometheus", "uid": "${datasource}"},
			"gridPos":     map[string]int{"h": 8, "w": 12, "x": i % 2 * 12, "y": i / 2 * 8},
			"fieldConfig": map[string]any{"defaults": map[string]string{"unit": "short"}},
			"targets": []map[string]string{{
				"expr": fmt.Sprintf(`sum by (pod) (rate(metric_%d_total{namespace="$namespace"}[5m]))`, random.IntN(1000)),
			}},
		}
	}
	text, _ := json.MarshalIndent(map[string]any{"title": name, "panels": panels}, "    ", "  ") // it has only strings and numbers
	return fmt.Sprintf("apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: %s\ndata:\n  dashboard.json: |\n    %s\n", name, text)
}
