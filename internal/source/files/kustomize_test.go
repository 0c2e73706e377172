package files

import (
	"bytes"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/kyaml/filesys"
)

const webDeployment = `apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
spec:
  template:
    spec:
      containers:
      - name: web
        image: web:1
        args: [$(NAME)]
`

// deprecatedOverlay uses the fields that kustomize warns of.
const deprecatedOverlay = `bases: [../base]
namePrefix: prod-
commonLabels: {env: prod}
labels: [{pairs: {team: shop}}]
configMapGenerator: [{name: settings, files: [settings.txt], options: {disableNameSuffixHash: true}}]
transformers: [annotate.yaml]
patchesStrategicMerge:
- '{apiVersion: apps/v1, kind: Deployment, metadata: {name: web}, spec: {template: {spec: {containers: [{name: proxy, image: proxy}]}}}}'
- |
  apiVersion: apps/v1
  kind: Deployment
  metadata:
    name: web
    annotations:
      text: |
        its line end stays
patchesJson6902:
- target: {kind: Deployment, name: web}
  patch: '[{"op": "add", "path": "/spec/replicas", "value": 3}]'
`

func TestKustomizeBuildsTheSameInSilence(t *testing.T) {
	dir := t.TempDir()
	write(t, dir+"/base/kustomization.yaml", "resources: [web.yaml]\nimageTags: [{name: web, newTag: '2'}]\n")
	write(t, dir+"/base/web.yaml", webDeployment)
	write(t, dir+"/prod/kustomization.yaml", deprecatedOverlay)
	write(t, dir+"/prod/settings.txt", "kept\r\nas it is")
	write(t, dir+"/prod/annotate.yaml", "{apiVersion: builtin, kind: AnnotationsTransformer, metadata: {name: a},"+
		" annotations: {a: b}, fieldSpecs: [{kind: Deployment, path: metadata/annotations, create: true}]}\n")

	stderr, err := os.Create(dir + "/stderr")
	must(t, err)
	var logged bytes.Buffer
	realStderr, realLog := os.Stderr, log.Writer()
	os.Stderr = stderr
	log.SetOutput(&logged)
	t.Cleanup(func() {
		os.Stderr = realStderr
		log.SetOutput(realLog)
		_ = stderr.Close()
	})

	s := expect(t, loaderOf(t, dir+"/prod").Load(), "prod-settings prod-web")
	if printed := printedTo(stderr.Name()) + logged.String(); printed != "" {
		t.Errorf("kustomize printed %q", printed)
	}

	options := krusty.MakeDefaultOptions()
	options.Reorder = krusty.ReorderOptionLegacy
	plain, err := krusty.MakeKustomizer(options).Run(filesys.MakeFsOnDisk(), dir+"/prod")
	must(t, err)
	text, err := plain.AsYaml()
	must(t, err)
	for i, want := range expect(t, loadText(t, string(text)), "prod-settings prod-web").Objects {
		if got := s.Objects[i].JSON(); !bytes.Equal(got, want.JSON()) {
			t.Errorf("\n got %s\nwant %s", got, want.JSON())
		}
	}

	// The patch has put its container first.
	for path, want := range map[string]string{
		"spec template spec containers 1 image": "../base/web.yaml:10",
		"spec template spec containers 0 image": "../base/web.yaml:8",
		"spec replicas":                         "../base/web.yaml:5",
	} {
		if got := s.Objects[1].Locate(strings.Fields(path)).String(); got != want {
			t.Errorf("%s is at %s, want %s", path, got, want)
		}
	}
}

func TestKustomizeFetchesNothing(t *testing.T) {
	var requests atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { requests.Add(1) }))
	defer server.Close()
	const patcher = "{apiVersion: builtin, kind: PatchTransformer, metadata: {name: p}, path: 'URL'}"
	for _, kustomization := range []string{
		"resources: ['URL']", "bases: ['git::URL']", "components: ['URL']", "crds: ['URL']", "configurations: ['URL']",
		"openapi: {path: 'URL'}", "patches: [{path: 'URL'}]", "patchesStrategicMerge: ['URL']", "patchesJson6902: [{path: 'URL'}]",
		"replacements: [{path: 'URL'}]", "configMapGenerator: [{name: a, files: ['key=URL']}]", "secretGenerator: [{name: a, env: 'URL'}]",
		"generators: ['URL']", "validators: ['URL']", "transformers: [patcher.yaml]", "transformers: [configs]",
		`transformers: ["` + patcher + `"]`, "Resources: ['URL']",
	} {
		dir := t.TempDir()
		for file, text := range map[string]string{
			"top/kustomization.yaml":          "resources: [../base]",
			"base/kustomization.yaml":         kustomization,
			"base/patcher.yaml":               patcher,
			"base/configs/kustomization.yaml": "resources: [patcher.yaml]",
			"base/configs/patcher.yaml":       patcher,
		} {
			write(t, dir+"/"+file, strings.ReplaceAll(text, "URL", server.URL+"/org/repo?token=hush")+"\n")
		}
		got := render(loaderOf(t, dir+"/top").Load())
		if !strings.Contains(got, "driftd does not fetch") || strings.Contains(got, "hush") {
			t.Errorf("%s: %s", kustomization, got)
		}
	}
	if n := requests.Load(); n > 0 {
		t.Errorf("the server got %d requests", n)
	}
}

func TestBrokenOverlayKeepsItsObjects(t *testing.T) {
	dir := t.TempDir()
	write(t, dir+"/base/kustomization.yaml", "resources: [a.yaml]\n")
	write(t, dir+"/base/a.yaml", "\ufeff"+strings.ReplaceAll(configMaps("a", "b"), "\n", "\r\n"))
	write(t, dir+"/prod/kustomization.yaml", "namePrefix: prod-\nresources: [../base]\n")
	l := loaderOf(t, dir)
	expect(t, l.Load(), "prod-a prod-b")
	write(t, dir+"/prod/kustomization.yaml", "resources: [")
	expect(t, l.Load(), "prod-a(stale) prod-b(stale) !ManifestSyntax")
	write(t, dir+"/prod/kustomization.yaml", "namePrefix: new-\nresources: [../base]\n")
	expect(t, l.Load(), "new-a new-b")
	expect(t, loaderOf(t, dir+"/prod/kustomization.yaml").Load(), "new-a new-b")
}

// BenchmarkKustomize builds 2,000 resources, half of which refer to the others, beside kustomize with kubectl's options.
func BenchmarkKustomize(b *testing.B) {
	dir, kustomization := b.TempDir(), "namespace: shop\nresources:\n"
	for i := range 1000 {
		name := "a" + strconv.Itoa(i)
		deployment := strings.ReplaceAll(webDeployment, "web", name) + "        envFrom: [{configMapRef: {name: " + name + "}}]\n"
		write(b, dir+"/"+name+".yaml", deployment+"---\n"+configMaps(name))
		kustomization += "- " + name + ".yaml\n"
	}
	write(b, dir+"/kustomization.yaml", kustomization)
	b.Run("driftd", func(b *testing.B) {
		for b.Loop() {
			if s := loaderOf(b, dir).Load(); len(s.Objects) != 2000 {
				b.Fatal(len(s.Objects), s.Errors)
			}
		}
	})
	b.Run("kustomize", func(b *testing.B) {
		options := krusty.MakeDefaultOptions()
		options.Reorder = krusty.ReorderOptionLegacy
		for b.Loop() {
			built, err := krusty.MakeKustomizer(options).Run(filesys.MakeFsOnDisk(), dir)
			must(b, err)
			_, err = built.AsYaml()
			must(b, err)
		}
	})
}

func printedTo(file string) string {
	data, _ := os.ReadFile(file)
	return string(data)
}

func TestEachObjectPointsAtItsOwnFile(t *testing.T) {
	const (
		deleteA     = `patches: [{target: {namespace: a}, patch: '{apiVersion: v1, kind: ConfigMap, metadata: {name: x}, $patch: delete}'}]`
		rename      = "replacements: [{sourceValue: renamed, targets: [{select: {name: other}, fieldPaths: [metadata.name]}]}]"
		renameX     = "replacements: [{sourceValue: renamed, targets: [{select: {name: x}, reject: [{namespace: a}], fieldPaths: [metadata.name]}]}]"
		deleteOther = `patches: [{patch: '{apiVersion: v1, kind: ConfigMap, metadata: {name: other}, $patch: delete}'}]`
		generator   = "{apiVersion: builtin, kind: ConfigMapGenerator, metadata: {name: made}, options: {disableNameSuffixHash: true}}"
	)
	for name, c := range map[string]struct{ top, want string }{
		"namesakes":           {"resources: [b, a]", "a/x ../a/x.yaml:1, b/x ../b/x.yaml:1"},
		"a deleted namesake":  {"resources: [a, b]\n" + deleteA, "b/x ../b/x.yaml:1"},
		"an order of its own": {"resources: [b, a]\nsortOptions: {order: legacy}", "a/x ../a/x.yaml:1, b/x ../b/x.yaml:1"},
		"the order written":   {"resources: [b, a]\nsortOptions: {order: fifo}", "b/x ../b/x.yaml:1, a/x ../a/x.yaml:1"},
		"a replaced name":     {"resources: [a, other.yaml]\n" + rename, "/renamed other.yaml:2, a/x ../a/x.yaml:1"},
		"a generated namesake": {
			"resources: [a]\nconfigMapGenerator: [{name: x, namespace: c, options: {disableNameSuffixHash: true}}]",
			"a/x ../a/x.yaml:1, c/x kustomization.yaml",
		},
		"a merge":                     {"resources: [a]\nconfigMapGenerator: [{name: x, namespace: a, behavior: merge, literals: [k=v]}]", "a/x ../a/x.yaml:1"},
		"a namesake of a deleted one": {"resources: [a, x.yaml]\n" + deleteA, "/x kustomization.yaml"},
		"namesakes in one base":       {"resources: [both]", "/x both/kustomization.yaml"},
		"a renamed namesake and a deletion": {
			"resources: [x.yaml, a, other.yaml]\n" + deleteOther + "\n" + renameX, "/renamed kustomization.yaml, a/x kustomization.yaml",
		},
		"an inline generator and a deletion": {
			"resources: [other.yaml]\ngenerators: ['" + generator + "']\n" + deleteOther, "/made kustomization.yaml",
		},
		"a generator's file": {
			"resources: [a]\ngenerators: [generator.yaml]", "/made generator.yaml, a/x ../a/x.yaml:1",
		},
	} {
		dir := t.TempDir()
		for _, base := range []string{"a", "b"} {
			write(t, dir+"/"+base+"/kustomization.yaml", "resources: [x.yaml]\nnamespace: "+base)
			write(t, dir+"/"+base+"/x.yaml", configMaps("x"))
		}
		write(t, dir+"/top/other.yaml", "# one\n"+configMaps("other"))
		write(t, dir+"/top/generator.yaml", generator)
		write(t, dir+"/top/x.yaml", configMaps("x"))
		write(t, dir+"/top/both/x.yaml", configMaps("x"))
		write(t, dir+"/top/both/kustomization.yaml", "resources: [x.yaml, ../../a]\n"+deleteA)
		write(t, dir+"/top/kustomization.yaml", strings.NewReplacer("[a", "[../a", "[b,", "[../b,", ", a,", ", ../a,", " a]", " ../a]", " b]", " ../b]").Replace(c.top))
		s := loaderOf(t, dir+"/top").Load()
		var got []string
		for _, o := range s.Objects {
			got = append(got, o.Namespace+"/"+o.Name+" "+o.Source.String())
			if bytes.Contains(o.JSON(), []byte("config.kubernetes.io")) {
				t.Errorf("%s: kustomize's own annotations are left in %s", name, o.JSON())
			}
		}
		if strings.Join(got, ", ") != c.want {
			t.Errorf("%s: got %q and %v, want %q", name, got, s.Errors, c.want)
		}
	}
}

func TestAnEmptyResourceIsListed(t *testing.T) {
	dir := t.TempDir()
	write(t, dir+"/kustomization.yaml", "resources: [a.yaml, rendered.yaml]")
	write(t, dir+"/a.yaml", configMaps("a"))
	write(t, dir+"/rendered.yaml", "")
	for exclude, want := range map[string]bool{"other.yaml": true, "rendered.yaml": false} {
		s := expect(t, newLoader(t, Options{Paths: []string{dir}, Exclude: []string{exclude}}).Load(), "a")
		if len(s.Skipped) != 1 || s.Skipped[0].Source.File != "rendered.yaml" || s.Skipped[0].Empty != want {
			t.Errorf("without %s: %+v", exclude, s.Skipped)
		}
	}
}
