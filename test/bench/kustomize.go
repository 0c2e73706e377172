package main

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"
)

// kustomize compares the CPU of building each shape of kustomization with that of kubectl.
func (b *bench) kustomize(ctx context.Context) error {
	heading(fmt.Sprintf("One kustomization (median of %d runs)", passes),
		"shape", "kubectl kustomize, CPU s", "driftd render", "to kubectl (1.2x at most)")
	for i, shape := range []struct {
		name    string
		objects int
		overlay func(apps app) string
	}{
		{"5 resources", 5, inNamespace},
		{"2,000 resources", 2000, inNamespace},
		{"250 resources, 50 patches, an inline generator and a deleted namesake", 250, hardToTrace},
	} {
		dir, apps := filepath.Join(b.dir, fmt.Sprint("kustomize-", i)), app(shape.objects/objectsPerApp)
		files := map[string]string{"overlay/kustomization.yaml": shape.overlay(apps)}
		for a := range apps {
			files["base/"+a.file()] = a.text()
			files["base/kustomization.yaml"] += "- " + a.file() + "\n"
		}
		files["base/kustomization.yaml"] = "resources:\n" + files["base/kustomization.yaml"]
		for _, namespace := range []string{"kept", "dropped"} {
			files[namespace+"/kustomization.yaml"] = "{namespace: " + namespace + ", resources: [namesake.yaml]}"
			files[namespace+"/namesake.yaml"] = "{apiVersion: v1, kind: ConfigMap, metadata: {name: namesake}}"
		}
		for name, text := range files {
			if err := writeFile(filepath.Join(dir, name), text); err != nil {
				return err
			}
		}
		overlay := filepath.Join(dir, "overlay")
		spent, err := b.medianCPU(ctx, []string{b.cluster.Binaries.Kubectl, "kustomize", overlay},
			[]string{b.driftd, "render", "--offline", overlay})
		if err != nil {
			return err
		}
		fmt.Printf("| %s | %.2f | %.2f | %.2fx |\n", shape.name, spent[0], spent[1], spent[1]/spent[0])
	}
	return nil
}

func inNamespace(app) string { return "{namespace: shop, resources: [../base]}" }

// hardToTrace is an overlay in which the names of the objects alone do not tell their files.
func hardToTrace(apps app) string {
	var text strings.Builder
	text.WriteString(`resources: [../base, ../kept, ../dropped]
generators: ['{apiVersion: builtin, kind: ConfigMapGenerator, metadata: {name: made}}']
patches:
- patch: '{apiVersion: v1, kind: ConfigMap, metadata: {name: namesake, namespace: dropped}, $patch: delete}'
`)
	for a := range apps {
		text.WriteString(deploymentPatch(a, "{replicas: 3}"))
	}
	return text.String()
}

// deploymentPatch returns an item of a kustomization's patches.
func deploymentPatch(a app, spec string) string {
	const format = "- patch: '{apiVersion: apps/v1, kind: Deployment, metadata: {name: %s, namespace: %s}, spec: %s}'\n"
	return fmt.Sprintf(format, a.name(), a.namespace(), spec)
}
