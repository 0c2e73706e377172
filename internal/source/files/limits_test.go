package files

import (
	"context"
	"strconv"
	"strings"
	"testing"

	"github.com/driftd/driftd/pkg/manifest"
)

const (
	objectStart = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\n"
	selfAnchor  = objectStart + "data: &a\n  k: *a\n"
)

func TestABombIsItsKustomizationsError(t *testing.T) {
	const double = "- {source: {fieldPath: data.k}, targets: [{select: {name: a}, fieldPaths: [data.k], options: {delimiter: /, index: -1}}]}\n"
	for name, kustomization := range map[string]string{
		"an anchor in itself": "patches: [{patch: " + strconv.Quote(selfAnchor) + "}]",
		"doubling":            "replacements:\n" + strings.Repeat(double, 40),
	} {
		dir := t.TempDir()
		write(t, dir+"/bomb/a.yaml", objectStart+"data: {k: "+strings.Repeat("v", 1000)+"}\n")
		write(t, dir+"/bomb/kustomization.yaml", "resources: [a.yaml]\n"+kustomization)
		write(t, dir+"/sound/b.yaml", configMaps("b"))
		write(t, dir+"/sound/kustomization.yaml", "resources: [b.yaml]")
		if s := loaderOf(t, dir).Load(); summary(s) != "b !"+manifest.ReasonLimit || s.Errors[0].Source.File != "bomb/kustomization.yaml" {
			t.Errorf("%s: %s", name, render(s))
		}
	}
}

func TestAnInterruptedBuildIsDoneAgain(t *testing.T) {
	dir := t.TempDir()
	write(t, dir+"/kustomization.yaml", "resources: [a.yaml]")
	write(t, dir+"/a.yaml", configMaps("a"))
	l := loaderOf(t, dir)
	ctx, cancel := context.WithCancel(t.Context())
	l.Watch(ctx, func(s *manifest.Snapshot) { t.Errorf("published %s", summary(s)) }, func(bool) { cancel() })
	expect(t, l.Load(), "a")
}

func TestOneNameMayPrefixManyObjects(t *testing.T) {
	dir, objects := t.TempDir(), "{apiVersion: v1, kind: Namespace, metadata: {name: shop}}\n"
	kustomization := "resources: [a.yaml]\nreplacements:\n- source: {kind: Namespace}\n  targets:\n"
	for i := range 20 {
		name := "x-" + strconv.Itoa(i)
		objects += "---\n{apiVersion: v1, kind: ConfigMap, metadata: {name: " + name + "}}\n"
		kustomization += "  - {select: {name: " + name + "}, fieldPaths: [metadata.name], options: {delimiter: '-'}}\n"
	}
	write(t, dir+"/a.yaml", objects)
	write(t, dir+"/kustomization.yaml", kustomization)
	if got := summary(loaderOf(t, dir).Load()); !strings.Contains(got, "shop-19") {
		t.Error(got)
	}
}

func TestCycleIsNamed(t *testing.T) {
	dir := t.TempDir()
	write(t, dir+"/a/kustomization.yaml", "resources: [../b]")
	write(t, dir+"/b/kustomization.yaml", "resources: [../a]")
	if got := render(loaderOf(t, dir).Load()); !strings.Contains(got, "a cycle of kustomizations: a -> b -> a") || strings.Contains(got, "overlays") {
		t.Error(got)
	}
}
