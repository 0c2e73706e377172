package living

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/driftd/driftd/test/harness"
)

func TestAdoptKeepsEveryOtherByte(t *testing.T) {
	t.Parallel()
	e := harness.New(t)
	crlf := func(s string) string { return strings.ReplaceAll(s, "\n", "\r\n") }
	const shared = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: shared}\ndata:\n  a: &v blue\n  b: *v\n  own: one\n"
	path := e.Write("manifests/my app.yaml", crlf(web+"---\n"+secret))
	e.Write("manifests/shared.yaml", shared)
	e.Declare("gone.yaml", configMap("gone"))
	if err := os.Chmod(path, 0o640); err != nil {
		t.Fatal(err)
	}
	e.Kubectl("apply", "--filename=manifests")
	e.Patch("Deployment/web", "kubectl-edit", `spec: {template: {spec: {
		containers: [{name: web, image: "web:2", env: [{name: DEBUG, value: "on"}]}, {name: side, image: "side:1", ports: [{containerPort: 9}]}],
		$setElementOrder/containers: [{name: web}, {name: side}]}}}`)
	e.Patch("ConfigMap/shared", "kubectl-edit", "data: {a: red, own: two}")
	e.Patch("Secret/db", "kubectl-edit", "stringData: {password: second-word}")
	e.Delete("ConfigMap/gone")
	want := crlf(strings.NewReplacer("web:1", "web:2", "        - name: MODE\n", "        - name: DEBUG\n          value: \"on\"\n        - name: MODE\n").Replace(web) +
		"      - name: side\n        image: side:1\n        ports:\n        - containerPort: 9\n---\n" + secret)

	dryRun := driftd(e, "adopt", "--dry-run").Exits(2)
	expectNoSecret(t, "the dry run", dryRun.Output())
	expect(t, "the file after a dry run", crlf(web+"---\n"+secret), read(t, e, "manifests/my app.yaml"))
	git(t, e, "apply", e.Write("hotfix.patch", dryRun.Stdout()))
	expect(t, "the file after git apply", want, read(t, e, "manifests/my app.yaml"))
	git(t, e, "apply", "--reverse", "hotfix.patch")
	if err := os.Chmod(path, 0o640); err != nil {
		t.Fatal(err)
	}

	driftd(e, "adopt").Exits(2).Says("Secret's values", ".data.a: it is behind a YAML anchor", "not in the cluster")
	expect(t, "the file", want, read(t, e, "manifests/my app.yaml"))
	expect(t, "the file with an anchor", strings.Replace(shared, "one", "two", 1), read(t, e, "manifests/shared.yaml"))
	if info, err := os.Stat(path); err != nil || info.Mode().Perm() != 0o640 {
		t.Errorf("the file's mode is %v (%v)", info.Mode(), err)
	}
	entries, _ := os.ReadDir(filepath.Dir(path))
	expect(t, "files in the folder", 3, len(entries))
	driftd(e, "adopt", "--only=deploy/web").Exits(0).Says("nothing to adopt")
}

func TestAdoptEditsTheItemsOfAListAndLeavesOneThatDoesNotFit(t *testing.T) {
	t.Parallel()
	e := harness.New(t)
	item := func(name, data string) string {
		return "- apiVersion: v1\n  kind: ConfigMap\n  metadata: {name: " + name + "}\n  data: " + data + " # " + name + "\n"
	}
	list := func(own string) string {
		return "apiVersion: v1\nkind: List\nitems:\n" + item("a", "{own: "+own+"}") + item("b", "{own: "+own+"}") +
			item("c", "{own: "+own+"}") + item("d", "{own: "+own+", p: &v blue, q: *v}")
	}
	e.Write("manifests/list.yaml", list("one"))
	e.Kubectl("apply", "--filename=manifests")
	for _, name := range []string{"a", "b", "c", "d"} {
		e.Patch("ConfigMap/"+name, "kubectl-edit", "data: {own: two}")
	}
	e.Patch("ConfigMap/d", "kubectl-edit", "data: {p: red}")

	driftd(e, "adopt").Exits(2).Says(".data.p: it is behind a YAML anchor")
	expect(t, "the list", list("two"), read(t, e, "manifests/list.yaml"))
}

func TestAdoptWritesInTheOverlay(t *testing.T) {
	t.Parallel()
	const header = "apiVersion: apps/v1\nkind: Deployment\nmetadata:\n  name: web\n"
	const generator = "configMapGenerator:\n- name: made\n  options: {disableNameSuffixHash: true}\n  files: [app.ini]\n  literals: "
	const deleteOld = "patches:\n- {target: {namespace: old}, patch: '{kind: ConfigMap, metadata: {name: own}, $patch: delete}'}\n"
	indent := func(text string) string {
		return "    " + strings.ReplaceAll(strings.TrimSuffix(text, "\n"), "\n", "\n    ") + "\n"
	}
	for name, c := range map[string]struct {
		files map[string]string
		edits []string
		// want has the files that change. Each kustomization also starts by listing ../base.
		want    map[string]string
		refusal string
	}{
		"a new patch": {
			files: map[string]string{"kustomization.yaml": ""},
			edits: []string{"scale deployment/web --replicas=6", "set env deployment/web MODE-"},
			want: map[string]string{"kustomization.yaml": "patches:\n- patch: |\n" + indent(header+
				"spec:\n  replicas: 6\n  template:\n    spec:\n      containers:\n      - name: web\n        env:\n        - name: MODE\n          $patch: delete\n")},
		},
		"its own entries": {
			files: map[string]string{"kustomization.yaml": "images:\n- {name: web, newTag: '5'}\nreplicas:\n- name: web\n  count: 3 # peak\n"},
			edits: []string{"scale deployment/web --replicas=6", "set image deployment/web web=web:6"},
			want:  map[string]string{"kustomization.yaml": "images:\n- {name: web, newTag: '6'}\nreplicas:\n- name: web\n  count: 6 # peak\n"},
		},
		"an entry and a new patch": {
			files: map[string]string{"kustomization.yaml": "images: [{name: web, newTag: '5'}]\n"},
			edits: []string{"scale deployment/web --replicas=6", "set image deployment/web web=web:6", "label deployment/web team=shop"},
			want: map[string]string{"kustomization.yaml": "images: [{name: web, newTag: '6'}]\npatches:\n- patch: |\n" +
				indent(header+"  labels:\n    team: shop\nspec:\n  replicas: 6\n")},
		},
		"a file that is in doubt": {
			files: map[string]string{
				"kustomization.yaml": "- own.yaml\n- old\n" + deleteOld, "own.yaml": configMap("own"),
				"old/kustomization.yaml": "{namespace: old, resources: [own.yaml]}", "old/own.yaml": configMap("own"),
			},
			edits: []string{`patch configmap/own --patch={"data":{"colour":"red"}}`},
			want: map[string]string{"kustomization.yaml": "- own.yaml\n- old\n" + deleteOld + "- target:\n    kind: ConfigMap\n    name: own\n  patch: |\n" +
				indent("apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: own\ndata:\n  colour: red\n")},
		},
		"its own patch": {
			files: map[string]string{"kustomization.yaml": "namePrefix: p-\npatches: [{path: web.yaml}]\n", "web.yaml": header + "spec:\n  replicas: 3 # peak\n"},
			edits: []string{"scale deployment/p-web --replicas=6", "label deployment/p-web team=shop"},
			want:  map[string]string{"web.yaml": header + "  labels:\n    team: shop\nspec:\n  replicas: 6 # peak\n"},
		},
		"its own resource": {
			files: map[string]string{"kustomization.yaml": "- own.yaml\nnameSuffix: -p\nlabels: [{pairs: {env: prod}}]\n", "own.yaml": configMap("own")},
			edits: []string{`patch configmap/own-p --patch={"data":{"colour":"red"}}`},
			want:  map[string]string{"own.yaml": strings.Replace(configMap("own"), "blue", "red", 1)},
		},
		"its own generator": {
			files: map[string]string{"kustomization.yaml": generator + "[a=b]\n", "app.ini": "x=1\n"},
			edits: []string{`patch configmap/made --patch={"data":{"a":"c","app.ini":"x=2\n","new":"1"}}`},
			want:  map[string]string{"kustomization.yaml": generator + "[a=c, new=1]\n", "app.ini": "x=2\n"},
		},
		"a generated name": {
			files:   map[string]string{"kustomization.yaml": "configMapGenerator: [{name: made, literals: [a=b], options: {labels: {made: here}}}]\n"},
			refusal: "a hash of its content",
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			e := harness.New(t)
			const resources = "resources:\n- ../base\n"
			e.Write("base/web.yaml", web)
			e.Write("base/kustomization.yaml", "resources: [web.yaml]\n")
			for file, text := range c.files {
				if file == "kustomization.yaml" {
					text = resources + text
				}
				e.Write("prod/"+file, text)
			}
			e.Kubectl("apply", "--kustomize=prod")
			for _, edit := range c.edits {
				e.Kubectl(strings.Fields(edit)...)
			}
			if c.refusal != "" {
				made := strings.TrimSpace(e.Kubectl("get", "configmap", "--selector=made", "--output=name"))
				e.Kubectl("patch", made, `--patch={"data":{"a":"c"}}`)
				e.Driftd(e.Reader, "adopt", "-k", "prod").Exits(2).Says(c.refusal)
			} else {
				e.Driftd(e.Reader, "adopt", "-k", "prod", "--cause=edit,unclear").Exits(0)
				e.Driftd(e.Reader, "check", "prod").Exits(0)
			}
			expect(t, "the base", web, read(t, e, "base/web.yaml"))
			for file, text := range c.files {
				if changed, ok := c.want[file]; ok {
					text = changed
				}
				expect(t, file, text, strings.TrimPrefix(read(t, e, "prod/"+file), resources))
			}
		})
	}
}

// Kustomize cannot merge a custom resource's keyed list, and trims the text of an inline patch.
func TestAdoptCustomListsAndTextsInAnOverlay(t *testing.T) {
	t.Parallel()
	e := harness.New(t)
	e.Apply("test", `
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: rules.living.example.com}
spec:
  group: living.example.com
  scope: Namespaced
  names: {kind: Rule, plural: rules}
  versions:
  - name: v1
    served: true
    storage: true
    schema:
      openAPIV3Schema:
        type: object
        properties:
          groups:
            type: array
            x-kubernetes-list-type: map
            x-kubernetes-list-map-keys: [name]
            items: {type: object, required: [name], properties: {name: {type: string}, expr: {type: string}}}`)
	e.Write("base/all.yaml", configMap("a")+"---\n{apiVersion: living.example.com/v1, kind: Rule, metadata: {name: a}, groups: [{name: a, expr: a}, {name: b, expr: b}]}\n")
	e.Write("base/kustomization.yaml", "resources: [all.yaml]\n")
	e.Write("manifests/kustomization.yaml", "resources: [../base]\n")
	harness.EventuallyEqual(t, "apply's status", 0, func() int { return e.Driftd(e.Admin, "apply", "manifests").Wait() })

	for _, text := range []string{`"one\ntwo\n"`, `"one\nthree\n"`} {
		e.Patch("Rule.living.example.com/a", "kubectl-edit", `[{"op": "replace", "path": "/groups/1/expr", "value": `+text+`}]`)
		paint(e, "a", text)
		driftd(e, "adopt").Exits(0)
		driftd(e, "check").Exits(0)
	}
	if overlay := read(t, e, "manifests/kustomization.yaml"); !strings.Contains(overlay, "path: /groups/1/expr") || strings.Count(overlay, "colour") != 1 {
		t.Errorf("want a JSON patch for the Rule, and one patch for the ConfigMap:\n%s", overlay)
	}
}
