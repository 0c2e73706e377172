package adopt

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestWhichFilesAreAnEnvironmentsOwn(t *testing.T) {
	flux := func(path string) string {
		return "{apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomization, spec: {path: " + path + "}}"
	}
	top, _ := filepath.EvalSymlinks(t.TempDir())
	t.Chdir(top)
	for name, text := range map[string]string{
		"clusters/prod/sync.yaml":      flux("./clusters/prod"),
		"clusters/prod/all.yaml":       flux("./infra") + "\n---\n" + flux("./apps/prod"),
		"clusters/staging/all.yaml":    flux("./infra") + "\n---\n" + flux("./"),
		"infra/dns.yaml":               "",
		"apps/prod/kustomization.yaml": "resources: [web.yaml, ../base]", "apps/prod/web.yaml": "",
		"apps/base/kustomization.yaml": "resources: [db.yaml]", "apps/base/db.yaml": "",
		"clusters/staging/copy.yaml": `{apiVersion: source.extensions.fluxcd.io/v1beta1, kind: ArtifactGenerator,
  spec: {artifacts: [{copy: [{from: "@repo/copied/**"}]}]}}`,
		"copied/a.yaml":  "",
		"fleet/set.yaml": "{apiVersion: argoproj.io/v1alpha1, kind: ApplicationSet, spec: {template: {spec: {source: {path: addons}}}}}",
		"addons/a.yaml":  "", "plain/own.yaml": "", "plain/lent.yaml": "", "elsewhere/a.yaml": "",
		"plain/link.yaml": "-> ../elsewhere/a.yaml", "elsewhere/link.yaml": "-> ../plain/lent.yaml",
	} {
		err := os.MkdirAll(filepath.Dir(name), 0o755)
		if target, isLink := strings.CutPrefix(text, "-> "); err == nil && isLink {
			err = os.Symlink(target, name)
		} else if err == nil {
			err = os.WriteFile(name, []byte(text), 0o644)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	for _, c := range []struct{ path, built, file, want string }{
		{"clusters/prod", "apps/prod", "apps/prod/web.yaml", "<nil>"},
		{"clusters/prod", "infra", "infra/dns.yaml", "also deployed by clusters/staging/all.yaml"},
		{"clusters/prod", "copied", "copied/a.yaml", "also deployed by clusters/staging/copy.yaml"},
		{"infra", "", "infra/dns.yaml", "also deployed by clusters/"},
		{"apps/prod", "", "apps/prod/web.yaml", "<nil>"},
		{"apps/prod/web.yaml", "", "apps/prod/web.yaml", "<nil>"},
		{"apps/prod", "", "apps/base/db.yaml", "outside the paths"},
		{"apps/base", "", "apps/base/db.yaml", "also deployed by apps/prod/kustomization.yaml"},
		{"addons", "", "addons/a.yaml", "also deployed by fleet/set.yaml"},
		{"plain", "", "plain/own.yaml", "<nil>"},
		{"plain", "", "plain/lent.yaml", "also reached by the link elsewhere/link.yaml"},
		{"plain", "", "elsewhere/a.yaml", "outside the paths"},
		{"plain/link.yaml", "", "elsewhere/a.yaml", "outside the paths"},
	} {
		b, err := newBoundary([]string{c.path})
		if err != nil {
			t.Fatal(err)
		}
		if c.built != "" {
			b.built = []string{filepath.Join(top, c.built)}
		}
		if got := fmt.Sprint(b.check(filepath.Join(top, c.file))); !strings.Contains(got, c.want) {
			t.Errorf("%s under %s: got %s, want %s", c.file, c.path, got, c.want)
		}
	}
}
