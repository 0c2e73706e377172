package helm

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"unique"

	"github.com/google/go-cmp/cmp"

	"github.com/driftd/driftd/pkg/manifest"
	"github.com/driftd/driftd/pkg/object"
	"github.com/driftd/driftd/test/helmrecord"
)

func places(objects []*manifest.Object) (all []string) {
	for _, o := range objects {
		all = append(all, o.Name+" "+o.Source.String())
	}
	return all
}

func TestOnlyHooksThatLastAreDeclared(t *testing.T) {
	const ran = `"last_run": {"phase": "Succeeded", "started_at": "2026-01-05T10:00:01Z"}`
	var hooks []string
	for _, h := range [][2]string{
		{"deleted", ran + `, "delete_policies": ["before-hook-creation", "hook-succeeded"]`},
		{"lasting", ran + `, "events": ["pre-upgrade"], "delete_policies": ["before-hook-creation"]`},
		{"job", ran + `, "kind": "Job"`},
		{"test", ran + `, "events": ["test"]`},
		{"not-run", `"last_run": {"phase": "", "started_at": ""}`},
		{"before-the-rollback", strings.Replace(ran, "T10", "T09", 1)},
		{"also-in-the-manifest", ran},
	} {
		text, _ := json.Marshal("{apiVersion: v1, kind: ConfigMap, metadata: {name: " + h[0] + "}}")
		hooks = append(hooks, fmt.Sprintf(`{"manifest": %s, %s}`, text, h[1]))
	}
	all := records("2:deployed 3:pending-upgrade")
	all[0].setContent(newContent(shop, helmrecord.Pack(fmt.Appendf(nil,
		`{"name": "shop", "info": {"last_deployed": "2026-01-05T10:00:00Z"}, "manifest": %q, "hooks": [%s]}`,
		configMap("also-in-the-manifest", ""), strings.Join(hooks, ","))), documentFilter{}))

	if d := cmp.Diff([]string{"lasting helm:apps/shop/hooks:6"}, places(newRelease(all[:1], nil).unmanaged())); d != "" {
		t.Error(d)
	}
	if got := places(newRelease(all, nil).unmanaged()); got != nil {
		t.Errorf("while Helm replaces its hooks, these are declared: %v", got)
	}
}

func TestOnlyCRDsInTheFolderAreDeclared(t *testing.T) {
	crd := func(version, name string) []byte {
		return fmt.Appendf(nil, "{apiVersion: apiextensions.k8s.io/%s, kind: CustomResourceDefinition, metadata: {name: %s}}", version, name)
	}
	all := records("1:deployed")
	all[0].setContent(newContent(shop, helmrecord.Release{Name: "shop", Chart: helmrecord.Chart{Files: []helmrecord.File{
		{Name: "crds/sub/a.YML", Data: crd("v1", "a")}, {Name: "crds/old.yaml", Data: crd("v1beta1", "old")},
		{Name: "crds/README.md", Data: crd("v1", "prose")}, {Name: "files/b.yaml", Data: crd("v1", "b")},
		{Name: "crds/other.yaml", Data: []byte(configMap("c", ""))}, {Name: "crds/broken.yaml", Data: []byte("a: [")},
		{Name: "crds/empty.yaml"},
	}}}.Encode(), documentFilter{}))
	r := newRelease(all, nil)
	if d := cmp.Diff([]string{"a helm:apps/shop/crds/sub/a.YML:1"}, places(r.unmanaged())); d != "" {
		t.Error(d)
	}
	if len(r.crds.Skipped) != 1 || len(r.manifests.Errors) > 0 {
		t.Errorf("a broken file gives the skips %v and the errors %v", r.crds.Skipped, r.manifests.Errors)
	}
}

func TestOtherDeployer(t *testing.T) {
	// Each manager is followed by the fields that it owns.
	for owners, want := range map[string]string{
		"helm:group,versions":                           "",
		"helm-controller:group,versions":                "",
		"helm:group kubectl-edit:versions":              "",
		"helm:group,versions cainjector:caBundle":       "",
		"helm:group kubectl-replace:versions":           "kubectl-replace",
		"helm:group kubectl-client-side-apply:versions": "kubectl-client-side-apply",
		"helm:group operator:versions":                  "operator",
		"kubectl-create:group kubectl-edit:versions":    "kubectl-create",
	} {
		live := &object.Live{Body: []byte("{}")}
		for owner := range strings.FieldsSeq(owners) {
			name, owned, _ := strings.Cut(owner, ":")
			fields := `{"f:spec":{"f:` + strings.ReplaceAll(owned, ",", `":{},"f:`) + `":{}}}`
			live.Managers = append(live.Managers, object.Manager{Name: name, Operation: "Update", Fields: unique.Make(fields)})
		}
		if got := otherDeployer(live); got != want {
			t.Errorf("%s: got %q, want %q", owners, got, want)
		}
	}
}

func TestNarrowingKeepsLinesAndWhatMayBearOnANamedObject(t *testing.T) {
	text := []byte(configMap("web-2", "other") + configMap("web", "named") + configMap("z", "") + configMap("other", "web") +
		"--- {apiVersion: v1, kind: 'Secret', metadata: {name: password-of-the-database-which-must-stay-hidden-anywhere}}\n" +
		configMap("last", "other"))
	whole := places(parseManifest(shop, text, "apps").Objects)
	got := places(parseManifest(shop, newDocumentFilter([]string{"web"}).narrow(text), "apps").Objects)
	if d := cmp.Diff(whole[1:5], got); d != "" {
		t.Error(d)
	}
}
