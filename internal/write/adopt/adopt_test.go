package adopt

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"sigs.k8s.io/structured-merge-diff/v4/fieldpath"

	sourcefiles "github.com/driftd/driftd/internal/source/files"
	"github.com/driftd/driftd/pkg/compare"
	"github.com/driftd/driftd/pkg/manifest"
	"github.com/driftd/driftd/test/yamltest"
)

func spell(v any) string {
	data, _ := json.Marshal(v)
	return string(data)
}

func TestWithLive(t *testing.T) {
	port := func(protocol string) fieldpath.Path {
		return fieldpath.MakePathOrDie("p", fieldpath.KeyByFields("port", int64(53), "protocol", protocol))
	}
	for name, c := range map[string]struct {
		declared, live string
		path           fieldpath.Path
		change         compare.Change
		want           string
	}{
		"a key with a default": {"p: [{port: 53}]", "p: [{port: 53, protocol: TCP, name: dns}]", append(port("TCP"), fieldpath.MakePathOrDie("name")...), compare.Added, "p: [{port: 53, name: dns}]"},
		"added beside it":      {"p: [{port: 53}]", "p: [{port: 53, protocol: TCP}, {port: 53, protocol: UDP}]", port("UDP"), compare.Added, "p: [{port: 53}, {port: 53, protocol: UDP}]"},
		"removed beside it":    {"p: [{port: 53}, {port: 53, protocol: UDP}]", "p: [{port: 53, protocol: TCP}]", port("UDP"), compare.Removed, "p: [{port: 53}]"},
		"the last item":        {"{p: [{port: 53}], q: 1}", "q: 1", port("TCP"), compare.Removed, "q: 1"},
		"an alias":             {"serviceAccount: a", "serviceAccountName: b", fieldpath.MakePathOrDie("serviceAccountName"), compare.Modified, "serviceAccount: b"},
		"a key with two defaults": {"p: [{name: a}, {name: b}, {}]", "p: [{name: b, protocol: TCP, zone: z}]",
			fieldpath.MakePathOrDie("p", fieldpath.KeyByFields("name", "a", "protocol", "TCP", "zone", "z")), compare.Removed, "p: [{name: b}, {}]"},
		"a repeated key": {"e: [{name: A}, {name: B}, {name: A}]", "e: [{name: B}]",
			fieldpath.MakePathOrDie("e", fieldpath.KeyByFields("name", "A")), compare.Removed, "e: [{name: B}]"},
	} {
		if got := withLive(yamltest.Decode(t, c.declared), yamltest.Decode(t, c.live), compare.Finding{Path: c.path, Change: c.change}); spell(got) != spell(yamltest.Decode(t, c.want)) {
			t.Errorf("%s: got %s", name, spell(got))
		}
	}
}

func TestCarry(t *testing.T) {
	for _, c := range []struct{ declared, wanted, text, want string }{
		{"{a: 1, built: 1}", "{a: 2, built: 1}", "a: 1", `{"a":2}`},
		{"l: [x, b]", "l: [x, c, d]", "l: ['${X}', b]", `{"l":["${X}","c","d"]}`},
		{"l: [{name: built}, {name: a}]", "l: [{name: built}, {name: a, v: 1}]", "l: [{name: a}]", `{"l":[{"name":"a","v":1}]}`},
		{"a: 1", "a: 2", "a: ${A}", errVariable.Error()},
		{"l: [{name: a, v: 1}, {name: b, v: 1}]", "l: [{name: a, v: 2}, {name: b, v: 2}]", "l: [{name: a}, {name: b, v: '${V}'}]", errVariable.Error()},
		{"a: 1", "a: 2", "a: 0", errUnfit.Error()},
		{"{a: 1, built: 1}", "a: 1", "a: 1", errUnfit.Error()},
	} {
		result, err := carry(yamltest.Decode(t, c.declared), yamltest.Decode(t, c.wanted), yamltest.Decode(t, c.text))
		if got := spell(result); err == nil && got != c.want || err != nil && err.Error() != c.want {
			t.Errorf("%s to %s in %s: got %s, %v", c.declared, c.wanted, c.text, got, err)
		}
	}
}

func TestOwnOverlays(t *testing.T) {
	top, _ := filepath.EvalSymlinks(t.TempDir())
	for name, text := range map[string]string{
		"shared/kustomization.yaml": "resources: [a.yaml]", "shared/a.yaml": "",
		"prod/kustomization.yaml": "resources: [app, base]", "prod/base/kustomization.yaml": "resources: [c.yaml]", "prod/base/c.yaml": "",
		"prod/app/kustomization.yaml": "resources: [../../shared, b.yaml]\nconfigMapGenerator: [{name: g}]", "prod/app/b.yaml": "",
	} {
		path := filepath.Join(top, name)
		if text == "" {
			text = "{apiVersion: v1, kind: ConfigMap, metadata: {name: " + filepath.Base(name) + "}}"
		}
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(text), 0o644)); err != nil {
			t.Fatal(err)
		}
	}
	loader, err := sourcefiles.NewLoader(sourcefiles.Options{Paths: []string{top + "/prod"}})
	if err != nil {
		t.Fatal(err)
	}
	got := map[string]string{}
	for _, o := range loader.Load().Objects {
		overlays, ownsFile := ownOverlays(o.Origin())
		got[o.Source.File] = strings.NewReplacer(top, "", "/kustomization.yaml", "").Replace(fmt.Sprint(ownsFile, overlays))
	}
	want := map[string]string{
		"../shared/a.yaml": "false [/prod/app /prod]", "app/b.yaml": "true [/prod/app /prod]",
		"base/c.yaml": "false [/prod]", "app/kustomization.yaml": "false [/prod/app /prod]",
	}
	if d := cmp.Diff(want, got); d != "" {
		t.Errorf("(-want +got):\n%s", d)
	}
	for file, want := range map[string]bool{"/base/apps/web/a.yaml": true, "/base/apps/base/web/a.yaml": false} {
		if _, ownsFile := ownOverlays(manifest.Origin{File: file, Layers: []manifest.Layer{{Dir: "/base/apps"}}}); ownsFile != want {
			t.Errorf("a folder with no kustomization owns %s: %v", file, ownsFile)
		}
	}
}

func TestPatchShowsNoSecret(t *testing.T) {
	const (
		secret   = `{"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "db"}, "stringData": {"password": "word"}}`
		settings = `{"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "a"}, "data": {"colour": "%s"}}`
	)
	p := &Plan{disk: files{}, created: files{"new": []byte("a: 1")}}
	for name, text := range map[string]string{
		"apart":    secret + "\n---\n" + settings + "\n---\n" + secret,
		"variable": "a: %s\nenv: [{name: DB_PASSWORD, value: hunter2}]\n",
		"one-line": secret + settings, "literal": "{a: %s, secretGenerator: [{literals: [password=word]}]}",
	} {
		p.disk[name], p.created[name] = fmt.Appendf(nil, text, "blue"), fmt.Appendf(nil, text, "red")
	}
	var patch bytes.Buffer
	withheld, err := p.WritePatch(&patch, filepath.Base)
	want := "diff --git a/apart b/apart\n--- a/apart\n+++ b/apart\n@@ -2,3 +2,3 @@\n" + fmt.Sprintf(" ---\n-"+settings+"\n+"+settings+"\n ---\n", "blue", "red") +
		"diff --git a/new b/new\nnew file mode 100644\n--- /dev/null\n+++ b/new\n@@ -0,0 +1 @@\n+a: 1\n\\ No newline at end of file\n"
	if d := cmp.Diff(want, patch.String()); d != "" || err != nil || fmt.Sprint(withheld) != "[literal one-line variable]" {
		t.Errorf("withheld %q, error %v, patch (-want +got):\n%s", withheld, err, d)
	}
}

func TestFailedWritePutsEveryFileBack(t *testing.T) {
	a, b := filepath.Join(t.TempDir(), "a"), filepath.Join(t.TempDir(), "b")
	for _, path := range []string{a, b} {
		if err := os.WriteFile(path, []byte("old"), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	p := &Plan{disk: files{a: []byte("old"), b: []byte("before the user saved")}, edited: files{a: []byte("new"), b: []byte("new")}}
	p.created = p.edited
	err := p.Write(t.Context())
	if content, _ := os.ReadFile(a); err == nil || string(content) != "old" {
		t.Errorf("got %v, and the first file has %q", err, content)
	}
}

func TestAnEscapedSecretIsStillFound(t *testing.T) {
	for _, line := range []string{
		`{"kind":"List","items":[{"kind":"Secret","stringData":{"password":"hun\"ter2"}}]}`,
		`{"kind":"List","items":[{"kind":"Secret","stringData":{"password":"\nhunt\u00e9r2"}}]}`,
		`{"kind":"List","items":[{"kind":"Secret","data":{"password":"aHVu\/GVy"}}]}`,
		`{secretGenerator: [{literals: ['password=hunter''s']}]}`,
	} {
		if !showsCredential(nil, "+"+line, []byte(line)) || showsCredential(nil, "+replicas: 3", []byte(line)) {
			t.Errorf("wrong about %s", line)
		}
	}
}

func TestABaseIsLeftWhenItsOverlayIsNotOnDisk(t *testing.T) {
	for file, want := range map[string]error{"apps/base/web/release.yaml": errBase, "apps/database/release.yaml": nil} {
		c := &change{manifest: &manifest.Object{Source: manifest.Source{File: file}}, isBuilt: true}
		if _, err := c.methods(nil); !errors.Is(err, want) {
			t.Errorf("%s: got %v, want %v", file, err, want)
		}
	}
}

func TestManyDifferencesCostNoMoreThanTheObject(t *testing.T) {
	allocations := func(n int) float64 {
		var declared, live []any
		var all []compare.Finding
		for i := range n {
			name := fmt.Sprint("v", i)
			declared = append(declared, map[string]any{"name": name, "value": "a"}, map[string]any{"name": name + "-gone"})
			live = append(live, map[string]any{"name": name, "value": "b"}, map[string]any{"name": name + "-new"})
			all = append(all, compare.Finding{Path: fieldpath.MakePathOrDie(fieldpath.KeyByFields("name", name), "value"), Change: compare.Modified},
				compare.Finding{Path: fieldpath.MakePathOrDie(fieldpath.KeyByFields("name", name+"-gone")), Change: compare.Removed},
				compare.Finding{Path: fieldpath.MakePathOrDie(fieldpath.KeyByFields("name", name+"-new")), Change: compare.Added})
		}
		return testing.AllocsPerRun(1, func() {
			if _, err := withPatched(nil, declared, live, all); err != nil || spell(withLive(declared, live, all...)) != spell(live) {
				t.Fatalf("%d items are not adopted: %v", n, err)
			}
		})
	}
	if ratio := allocations(200) / allocations(20); ratio > 15 {
		t.Errorf("ten times the differences take %.0f times the allocations", ratio)
	}
}

func TestIsRekeyed(t *testing.T) {
	for _, c := range []struct {
		list, removed, added string
		want                 bool
	}{
		{"spec.ports", `{"name":"http"}`, `{"name":"http"}`, true},
		{"spec.ports", `{}`, `{}`, true},
		{"spec.ports", `{"name":"http"}`, `{"name":"debug"}`, false},
		{"spec.container.ports", `{}`, `{}`, false},
		{"spec.volumeMounts", `{"name":"a"}`, `{"name":"a"}`, true},
		{"spec.volumeMounts", `{"name":"a","subPath":"x"}`, `{"name":"a","subPath":"y"}`, false},
		{"spec.env", `{"name":"a"}`, `{"name":"a"}`, false},
	} {
		var path fieldpath.Path
		for name := range strings.SplitSeq(c.list, ".") {
			path = append(path, fieldpath.PathElement{FieldName: &name})
		}
		path = append(path, fieldpath.PathElement{Key: fieldpath.KeyByFields("key", 1)})
		removed := compare.Finding{Change: compare.Removed, Path: path, Desired: []byte(c.removed)}
		if got := isRekeyed(removed, compare.Finding{Change: compare.Added, Live: []byte(c.added)}); got != c.want {
			t.Errorf("%+v: got %t", c, got)
		}
	}
}
