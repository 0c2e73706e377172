package files

import (
	"context"
	"encoding/base64"
	"fmt"
	"runtime"
	"strconv"
	"strings"
	"testing"

	"github.com/driftd/driftd/pkg/manifest"
)

const (
	objectStart = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\n"
	selfAnchor  = objectStart + "data: &a\n  k: *a\n"
)

func aliasBomb() string {
	text := objectStart + "a0: &a0 [x]\n"
	for i := 1; i < 12; i++ {
		text += fmt.Sprintf("a%d: &a%[1]d [%s]\n", i, strings.Repeat(fmt.Sprintf("*a%d,", i-1), 9))
	}
	return text
}

func TestEveryInputOfKustomizePassesTheLimits(t *testing.T) {
	for _, bomb := range []string{selfAnchor, aliasBomb()} {
		quoted := strconv.Quote(bomb)
		transformer := "{apiVersion: builtin, kind: PatchTransformer, metadata: {name: p}, patch: " + quoted + "}"
		escape := strings.NewReplacer("&", `\x26`, "*", `\x2a`).Replace
		for name, c := range map[string]struct{ kustomization, file string }{
			"an inline patch":          {"patches: [{patch: " + quoted + "}]", ""},
			"an old inline patch":      {"patchesStrategicMerge: [" + quoted + "]", ""},
			"a JSON patch":             {"patchesJson6902: [{target: {name: a}, patch: " + quoted + "}]", ""},
			"a patch with any ending":  {"patches: [{path: file.txt}]", bomb},
			"after a broken document":  {"patches: [{path: file.txt}]", "[\n---\n" + bomb},
			"a foreign document":       {"resources: [file.txt]", strings.TrimPrefix(bomb, objectStart)},
			"a skipped document":       {"resources: [file.txt]", strings.Replace(bomb, "name: a", "name: a, annotations: {helm.sh/hook: test}", 1)},
			"a transformer's patch":    {"transformers: [file.txt]", transformer},
			"an inline transformer's":  {"transformers: [" + strconv.Quote(transformer) + "]", ""},
			"one spelled with escapes": {"transformers: [" + strconv.Quote(escape(transformer)) + "]", ""},
			"a patch in base64":        {"patches: [{patch: !!binary " + base64.StdEncoding.EncodeToString([]byte(bomb)) + "}]", ""},
			"a schema":                 {"openapi: {path: file.txt}", bomb},
			"replacements":             {"replacements: [{path: file.txt}]", bomb},
		} {
			dir := t.TempDir()
			write(t, dir+"/kustomization.yaml", c.kustomization+"\n")
			write(t, dir+"/file.txt", c.file)
			if got := summary(loaderOf(t, dir).Load()); got != "!"+manifest.ReasonLimit {
				t.Errorf("%s: %s", name, got)
			}
		}
	}
}

func TestKustomizeCannotDoubleForEver(t *testing.T) {
	times := func(n int, line string) (text string) {
		for i := range n {
			text += strings.ReplaceAll(line, "#", strconv.Itoa(i)) + "\n"
		}
		return text
	}
	const (
		copyData    = "{op: copy, from: /data, path: /data/k#}"
		nest        = "- {source: {fieldPath: data}, targets: [{select: {name: a}, fieldPaths: [data.k#], options: {create: true}}]}"
		prepend     = "- {source: {fieldPath: data.k}, targets: [{select: {name: a}, fieldPaths: [data.k], options: {delimiter: /, index: -1}}]}"
		transformer = "apiVersion: builtin\nkind: PatchTransformer\nmetadata: {name: p}\ntarget: {name: a}\npatch: |\n"
		limit       = "!" + manifest.ReasonLimit
	)
	for name, c := range map[string]struct{ kustomization, file, want string }{
		"one patch":            {"patches: [{target: {name: a}, path: file}]", times(40, "- "+copyData), limit},
		"a transformer":        {"transformers: [file]", transformer + times(40, "  - "+copyData), "!" + manifest.ReasonKustomize},
		"many patches":         {"patches:\n" + times(40, "- {target: {name: a}, patch: '- "+copyData+"'}"), "", limit},
		"replacements":         {"replacements:\n" + times(40, prepend), "", limit},
		"a file of them":       {"replacements: [{path: file}]", times(40, nest), limit},
		"a recursive type":     {"crds: [file]", "A: {Schema: {properties: {apiVersion: {}, kind: {}, metadata: {}, spec: {$ref: A}}}}", limit},
		"one value many times": {"replacements:\n" + times(40, strings.Replace(nest, "fieldPath: data", "fieldPath: data.k", 1)), "", "a"},
	} {
		dir := t.TempDir()
		write(t, dir+"/a.yaml", objectStart+"data: {k: "+strings.Repeat("v", 1000)+"}\n")
		write(t, dir+"/kustomization.yaml", "resources: [a.yaml]\n"+c.kustomization)
		write(t, dir+"/file", c.file)
		if got := summary(loaderOf(t, dir).Load()); got != c.want {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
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

func TestWatchEndsDuringABuild(t *testing.T) {
	dir := t.TempDir()
	write(t, dir+"/kustomization.yaml", "resources: [a.yaml]")
	write(t, dir+"/a.yaml", configMaps("a"))
	l := loaderOf(t, dir)

	// The lock stands for a build that does not end.
	kustomizeGlobals.Lock()
	ctx, cancel := context.WithCancel(t.Context())
	go func() {
		for l.mu.TryLock() { // until the scan has begun
			l.mu.Unlock()
			runtime.Gosched()
		}
		cancel()
	}()
	l.Watch(ctx, func(s *manifest.Snapshot) { t.Errorf("published %s", summary(s)) })
	kustomizeGlobals.Unlock()
	expect(t, l.Load(), "a")
}
