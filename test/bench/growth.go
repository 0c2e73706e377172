package main

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"
)

const (
	// maxGrowth is the most that ten times the input may cost.
	maxGrowth = 15
	// growthRuns is how often each size is measured. The cheapest run counts, as noise only adds.
	growthRuns = 7
	// cpuFloor keeps a cost that is lost in the noise from making any ratio look large.
	cpuFloor = 20 * time.Millisecond
)

// dimension is one way in which the job can grow.
type dimension struct {
	name  string
	small int
	// prepare deploys what a size needs, in a namespace of its own, and returns its manifests.
	prepare func(ctx context.Context, b *bench, namespace string, n int) (string, error)
}

var dimensions = []dimension{
	{"items in a keyed list", 1000, inPodSpec(func(n int) string {
		return "containers: [{name: c, image: x, env: [" + repeat(n, "{name: V%d, value: a},") + "]}]"
	})},
	{"items with one key", 400, inPodSpec(func(n int) string {
		return "containers: [{name: c, image: x}], hostAliases: [" + repeat(n, "{ip: 10.0.0.1, hostnames: [h%d.example]},") + "]"
	})},
	{"keys in a map", 3000, inConfigMap("k%d: a,\n", "data: {%s}", "k%d: a,\n")},
	{"findings", 3000, inConfigMap("k%d: a,\n", "data: {%s}", "k%d: b,\n")},
	{"unknown fields", 3000, inConfigMap("k%d: a,\n", "%s", "unknown%d: a,\n")},
	{"files with errors", 1000, brokenFiles},
	{"namespaces", 200, manyNamespaces},
	{"kinds", 20, manyKinds},
}

// growth multiplies each dimension by ten, and fails if the cost grows much faster.
func (b *bench) growth(ctx context.Context) error {
	heading("Ten times the input (CPU beyond that of checking one small object)", "dimension", "size", "CPU ms", "at 10x", "ratio")
	startUp, err := b.checkCPU(ctx, dimension{prepare: inConfigMap("k%d: a,\n", "data: {%s}", "k%d: a,\n")}, "growth", 1)
	if err != nil {
		return err
	}
	var tooSteep []error
	row := func(name string, size int, small, large time.Duration) {
		ratio := float64(large) / float64(max(small, cpuFloor))
		fmt.Printf("| %s | %d | %d | %d | %.1fx |\n", name, size, small.Milliseconds(), large.Milliseconds(), ratio)
		if ratio > maxGrowth {
			tooSteep = append(tooSteep, fmt.Errorf("ten times the %s cost %.0f times the CPU", name, ratio))
		}
	}
	for i, d := range dimensions {
		var costs [2]time.Duration
		for j, n := range []int{d.small, 10 * d.small} {
			if costs[j], err = b.checkCPU(ctx, d, fmt.Sprintf("growth-%d-%d", i, n), n); err != nil {
				return fmt.Errorf("%s: %w", d.name, err)
			}
		}
		row(d.name, d.small, max(costs[0]-startUp, 0), max(costs[1]-startUp, 0))
	}

	const clients = 20
	costs, err := b.scrapeCPU(ctx, clients, 10*clients)
	if err != nil {
		return err
	}
	row("clients scraping at once", clients, costs[0], costs[1])
	return errors.Join(tooSteep...)
}

func (b *bench) checkCPU(ctx context.Context, d dimension, namespace string, n int) (time.Duration, error) {
	if err := b.namespace(ctx, namespace); err != nil {
		return 0, err
	}
	manifests, err := d.prepare(ctx, b, namespace, n)
	if err != nil {
		return 0, err
	}
	least := time.Hour
	for range growthRuns {
		cmd := b.command(ctx, b.driftd, "check", manifests, "--namespace", namespace)
		// Some dimensions are made of findings or errors, so any exit status will do, but a report must come.
		output, err := cmd.Output()
		if _, exited := errors.AsType[*exec.ExitError](err); err != nil && !exited || len(output) == 0 {
			return 0, errors.Join(errors.New("driftd check printed no report"), err)
		}
		least = min(least, cpuOf(cmd))
	}
	return least, nil
}

// scrapeCPU returns what the daemon spends on each number of scrapes at once.
func (b *bench) scrapeCPU(ctx context.Context, clients ...int) ([]time.Duration, error) {
	manifests, err := inConfigMap("k%d: a,\n", "data: {%s}", "k%d: b,\n")(ctx, b, "growth", 1000)
	if err != nil {
		return nil, err
	}
	d, err := b.start(ctx, manifests, 0, "--namespace=growth")
	if err != nil {
		return nil, err
	}
	defer d.stop()
	var costs []time.Duration
	for _, n := range clients {
		before := cpu(d.pid())
		var group errgroup.Group
		for range n {
			group.Go(func() error { _, err := d.scrape(ctx); return err })
		}
		if err := group.Wait(); err != nil {
			return nil, err
		}
		costs = append(costs, cpu(d.pid())-before)
	}
	return costs, nil
}

func repeat(n int, format string) string {
	var all strings.Builder
	for i := range n {
		fmt.Fprintf(&all, format, i)
	}
	return all.String()
}

// declare writes a folder with one file.
func (b *bench) declare(folder, content string) (string, error) {
	dir := filepath.Join(b.dir, folder)
	return dir, writeFile(filepath.Join(dir, "all.yaml"), "# made by the benchmark\n"+content)
}

// create sends a POST, since an apply refuses items that share a key.
func (b *bench) create(ctx context.Context, path, document string) error {
	return b.api.Post().AbsPath(path).Param("fieldManager", "helm").SetHeader("Content-Type", "application/yaml").
		Body([]byte("# YAML\n" + document)).Do(ctx).Error()
}

func inPodSpec(spec func(n int) string) func(context.Context, *bench, string, int) (string, error) {
	return func(ctx context.Context, b *bench, namespace string, n int) (string, error) {
		document := "{apiVersion: apps/v1, kind: Deployment, metadata: {name: web}, spec: {selector: {matchLabels: {a: b}}, " +
			"template: {metadata: {labels: {a: b}}, spec: {" + spec(n) + "}}}}"
		dir, err := b.declare(namespace, document)
		return dir, errors.Join(err, b.create(ctx, "/apis/apps/v1/namespaces/"+namespace+"/deployments", document))
	}
}

// inConfigMap repeats liveEntry in the live data, and entry within the manifest's fields.
func inConfigMap(liveEntry, fields, entry string) func(context.Context, *bench, string, int) (string, error) {
	return func(ctx context.Context, b *bench, namespace string, n int) (string, error) {
		const head = "{apiVersion: v1, kind: ConfigMap, metadata: {name: settings}, "
		dir, err := b.declare(namespace, head+fmt.Sprintf(fields, repeat(n, entry))+"}")
		return dir, errors.Join(err, b.apply(ctx, "/api/v1/namespaces/"+namespace+"/configmaps/settings", head+"data: {"+repeat(n, liveEntry)+"}}"))
	}
}

// absentConfigMap makes a check read the same schema as the one that is subtracted from it.
const absentConfigMap = "{apiVersion: v1, kind: ConfigMap, metadata: {name: absent}}"

func brokenFiles(_ context.Context, b *bench, namespace string, n int) (string, error) {
	for i := range n {
		if err := writeFile(filepath.Join(b.dir, namespace, fmt.Sprint(i, ".yaml")), "apiVersion: v1\nkind: [\n"); err != nil {
			return "", err
		}
	}
	return b.declare(namespace, absentConfigMap)
}

func manyNamespaces(ctx context.Context, b *bench, prefix string, n int) (string, error) {
	var documents []string
	for i := range n {
		namespace := fmt.Sprint(prefix, "-", i)
		document := "{apiVersion: v1, kind: ConfigMap, metadata: {name: settings, namespace: " + namespace + "}, data: {a: b}}"
		if err := errors.Join(b.namespace(ctx, namespace), b.create(ctx, "/api/v1/namespaces/"+namespace+"/configmaps", document)); err != nil {
			return "", err
		}
		documents = append(documents, document)
	}
	return b.declare(prefix, strings.Join(documents, "\n---\n"))
}

func manyKinds(ctx context.Context, b *bench, namespace string, n int) (string, error) {
	documents := []string{absentConfigMap}
	var group string
	for i := range n {
		group = fmt.Sprintf("g%d.%s.example", i, namespace)
		err := b.create(ctx, "/apis/apiextensions.k8s.io/v1/customresourcedefinitions", "{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, "+
			"metadata: {name: widgets."+group+"}, spec: {group: "+group+", scope: Namespaced, names: {kind: Widget, plural: widgets}, "+
			"versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]}}")
		if err != nil {
			return "", err
		}
		documents = append(documents, "{apiVersion: "+group+"/v1, kind: Widget, metadata: {name: absent}}")
	}
	for ctx.Err() == nil && b.api.Get().AbsPath("/openapi/v3/apis", group, "v1").Do(ctx).Error() != nil {
		pause(ctx, 100*time.Millisecond)
	}
	return b.declare(namespace, strings.Join(documents, "\n---\n"))
}
