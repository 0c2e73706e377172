package helm

import (
	"strings"
	"testing"

	"github.com/driftd/driftd/internal/source"
	"github.com/driftd/driftd/test/helmrecord"
)

func TestOnlyReleasesThatMayDeployToTheNamespaceAreParsed(t *testing.T) {
	elsewhere := configMap("a", "")
	there := elsewhere + "---\napiVersion: v1\nkind: Secret\nmetadata: {name: b, namespace: blog}\n"
	named, err := ParsePatterns([]string{shop.String()})
	if err != nil {
		t.Fatal(err)
	}
	for name, c := range map[string]struct {
		asked, target, manifest string
		status                  status
		patterns                []Pattern
		want                    int
	}{
		"no namespace is asked for":   {"", "", elsewhere, deployed, nil, 1},
		"it deploys elsewhere":        {"blog", "", elsewhere, deployed, nil, 0},
		"one object is there":         {"blog", "", there, deployed, nil, 2},
		"its name is escaped":         {"blog", "", strings.Replace(there, "blog", `"bl\x6fg"`, 1), deployed, nil, 2},
		"its record is there":         {shop.namespace, "other", elsewhere, deployed, nil, 1},
		"its objects default to it":   {"blog", "blog", elsewhere, deployed, nil, 1},
		"a pattern names it":          {"blog", "", elsewhere, deployed, named, 1},
		"an older revision may count": {"blog", "", elsewhere, failed, nil, 1},
	} {
		options := &Options{Scope: source.Scope{Namespace: c.asked}, Patterns: c.patterns}
		filter := documentFilter{}.forRecord(record{release: shop, status: c.status}, options)
		encoded := helmrecord.Release{Name: shop.name, Namespace: c.target, Manifest: c.manifest}.Encode()
		if got := len(newContent(shop, encoded, filter).manifest().Objects); got != c.want {
			t.Errorf("%s: got %d objects, want %d", name, got, c.want)
		}
	}
}

func TestAChartsCRDsAreReadOnlyIfOneMayBeNamed(t *testing.T) {
	const crd = "{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: webs.example.com}}"
	release := helmrecord.Release{Name: shop.name, Manifest: configMap("a", "")}
	release.Chart.Files = []helmrecord.File{{Name: "crds/web.yaml", Data: []byte(crd)}}
	for names, want := range map[string]int{"": 1, "webs": 0, "a webs.example.com": 1, "others.example.com": 0} {
		filter := newDocumentFilter(strings.Fields(names))
		if got := len(newContent(shop, release.Encode(), filter).crds().Objects); got != want {
			t.Errorf("%q: got %d CRDs, want %d", names, got, want)
		}
	}
}
