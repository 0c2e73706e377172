package helm

import (
	"fmt"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/driftd/driftd/pkg/manifest"
	"github.com/driftd/driftd/pkg/object"
	"github.com/driftd/driftd/test/helmrecord"
)

var shop = releaseID{"apps", "shop"}

func configMap(name, value string) string {
	return fmt.Sprintf("---\n# Source: shop/templates/%s.yaml\napiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: %[1]s\ndata:\n  key: %q\n", name, value)
}

func contentOf(text string) content {
	return newContent(shop, helmrecord.Release{Name: shop.name, Manifest: text}.Encode(), documentFilter{})
}

// records reads "1:deployed 2:failed". Revision N declares the ConfigMap vN, and one that ends in ! is damaged.
func records(text string) (all []record) {
	for word := range strings.FieldsSeq(text) {
		number, state, _ := strings.Cut(word, ":")
		state, damaged := strings.CutSuffix(state, "!")
		r := record{storage: secrets, name: "v" + number, resourceVersion: state, release: shop, status: status(state)}
		r.revision, _ = strconv.Atoi(number)
		if damaged {
			r.setContent(newContent(shop, nil, documentFilter{}))
		} else {
			r.setContent(contentOf(configMap(r.name, "")))
		}
		all = append(all, r)
	}
	return all
}

func describe(r *release) string {
	var words []string
	for _, o := range r.manifests.Objects {
		if words = append(words, o.Name); o.Stale {
			words = append(words, "stale")
		}
	}
	if r.upcoming != nil {
		for _, o := range r.upcoming.Objects {
			words = append(words, "+"+o.Name)
		}
	}
	for _, flag := range []struct {
		set  bool
		word string
	}{{len(r.manifests.Errors) > 0, "error"}, {r.readOnly != "", "read-only"}, {r.uncovered != "", "uncovered"}, {r.uninstalled, "gone"}} {
		if flag.set {
			words = append(words, flag.word)
		}
	}
	return strings.Join(words, " ")
}

// Each story has the records that Helm leaves after each of its writes, less the superseded ones.
func TestReleaseStories(t *testing.T) {
	for name, steps := range map[string][][2]string{
		"install and upgrade": {
			{"1:pending-install", "uncovered"},
			{"1:deployed", "v1"},
			{"1:deployed 2:pending-upgrade", "v1 +v2"},
			{"2:pending-upgrade", "v1 +v2 read-only"},
			{"2:deployed", "v2"},
		},
		"two failures and a rollback": {
			{"1:deployed 2:failed", "v1 +v2"},
			{"1:deployed 2:failed 3:failed 4:pending-rollback", "v1 +v2 +v3 +v4"},
			{"2:failed 3:failed 4:pending-rollback", "v1 +v2 +v3 +v4 read-only"},
			{"2:failed 3:failed 4:deployed", "v4"},
		},
		"a failed rollback leaves nothing deployed": {
			{"2:deployed 3:pending-rollback", "v2 +v3"},
			{"3:pending-rollback", "v2 +v3 read-only"},
			{"3:failed", "v3 read-only"},
			{"3:failed 4:pending-upgrade", "v3 +v4 read-only"},
			{"3:failed 4:failed", "v4 read-only"},
		},
		"a failed install": {{"1:failed", "v1 read-only"}, {"1:failed 2:deployed", "v2"}},
		"uninstall after a failure": {
			{"1:deployed 2:failed", "v1 +v2"},
			{"1:deployed 2:uninstalling", "uncovered"},
			{"1:deployed 2:uninstalled", "uncovered gone"},
			{"1:deployed 2:uninstalled 3:pending-install", "uncovered"},
		},
		"an uninstall and an install seen as one change": {{"3:deployed", "v3"}, {"1:pending-install", "uncovered"}},
		"two are deployed": {{"1:deployed 2:deployed", "v2"}},
		"damage keeps the last good objects": {
			{"1:deployed", "v1"},
			{"2:deployed!", "v1 stale error read-only"},
			{"2:deployed", "v2"},
		},
		"damage at first sight":   {{"1:deployed!", "error read-only"}},
		"a damaged newer record":  {{"1:deployed 2:failed!", "v1 error read-only"}, {"1:deployed", "v1"}},
		"a damaged older failure": {{"1:failed! 2:deployed", "v2"}},
	} {
		var r *release
		for _, step := range steps {
			if r = newRelease(records(step[0]), r); describe(r) != step[1] {
				t.Errorf("%s: %s gives %q, want %q", name, step[0], describe(r), step[1])
			}
		}
	}
}

func TestUnchangedObjectsKeepTheirPointers(t *testing.T) {
	first, second := records("1:deployed"), records("2:deployed")
	second[0].setContent(contentOf(configMap("v1", "") + configMap("more", "")))
	before := newRelease(first, nil)
	after := newRelease(second, before)
	if after.manifests.Objects[0] != before.manifests.Objects[0] || after.manifests.Revision != "2" {
		t.Errorf("the object has a new pointer, or the revision is %q", after.manifests.Revision)
	}
}

func TestManifestIsReadAsHelmSendsIt(t *testing.T) {
	text := configMap("twice", "first") + configMap("twice", "last") + `---
apiVersion: v1
kind: ConfigMap
metadata:
  name: marked
  labels: {app.kubernetes.io/managed-by: operator}
  annotations: {meta.helm.sh/release-name: other}
big: 9007199254740993
`
	got := map[string]string{}
	for _, o := range parseManifest(shop, []byte(text), "apps").Objects {
		got[o.Locate([]string{"metadata", "name"}).String()] = string(o.JSON())
	}
	want := map[string]string{
		"helm:apps/shop:14": `{"apiVersion":"v1","data":{"key":"last"},"kind":"ConfigMap","metadata":{"name":"twice"}}`,
		"helm:apps/shop:21": `{"apiVersion":"v1","big":9007199254740993,"kind":"ConfigMap","metadata":{"annotations":` +
			`{"meta.helm.sh/release-name":"shop"},"labels":{"app.kubernetes.io/managed-by":"Helm"},"name":"marked"}}`,
	}
	if d := cmp.Diff(want, got); d != "" {
		t.Error(d)
	}
}

func TestOnlyHelmsNamesAreRecords(t *testing.T) {
	for name, want := range map[string]bool{"sh.helm.release.v1.shop.v7": true, "sh.helm.release.v1.other.v7": false, "sh.helm.release.v1.shop.v8": false} {
		if _, ok := identify(&metav1.ObjectMeta{Name: name, Labels: map[string]string{"name": "shop", "version": "7"}}); ok != want {
			t.Errorf("%s is a record: %t, want %t", name, ok, want)
		}
	}
}

func TestOutranking(t *testing.T) {
	recorded := func(storedIn, namespace, name string, in *storage) *release {
		return &release{id: releaseID{storedIn, name}, storage: in, namespace: namespace, manifests: manifest.Parse(name, []byte(configMap("a", name)))}
	}
	genuine := recorded("apps", "apps", "shop", secrets)
	for name, c := range map[string]struct {
		winner, other *release
		clusterScoped bool
		owner         releaseID
		outranks      bool
	}{
		"from another namespace":    {recorded("apps", "apps", "shop", configMaps), recorded("tenant", "apps", "shop", secrets), false, shop, true},
		"a ConfigMap beside it":     {genuine, recorded("apps", "apps", "forged", configMaps), false, releaseID{}, true},
		"a trusted namespace":       {recorded("flux-system", "apps", "shop", secrets), recorded("tenant", "tenant", "x", secrets), true, releaseID{}, true},
		"the object has moved":      {genuine, recorded("apps", "apps", "old", secrets), false, shop, true},
		"a cluster-scoped object":   {genuine, recorded("tenant", "tenant", "shop", secrets), true, shop, true},
		"under its owner's name":    {genuine, recorded("tenant", "apps", "shop", secrets), true, shop, true},
		"nothing tells them apart":  {genuine, recorded("apps", "apps", "web", secrets), false, releaseID{}, false},
		"only the name is the same": {genuine, recorded("tenant", "tenant", "shop", secrets), false, shop, false},
	} {
		shared := sharedNames([]*release{c.other, c.winner}, (*release).managed).byNamespace(func(schema.GroupKind) bool { return c.clusterScoped })
		owners := map[object.ID]releaseID{}
		for key := range shared {
			owners[key] = c.owner
		}
		lost := shared.outranked((&Options{Trust: []string{"flux-*"}}).trusts, owners)
		rest := without(c.other.manifests, lost[c.other.id])
		if len(lost[c.winner.id]) > 0 || (len(rest.Objects) == 0 && len(rest.Skipped) == 1) != c.outranks {
			t.Errorf("%s: outranked are %v", name, lost)
		}
	}
}

func TestPatterns(t *testing.T) {
	for text, want := range map[string]string{
		"*": "match", "*/*": "match", "ap*/sh?p": "match", "apps/shop": "match", "apps/web": "miss", "app/*": "miss",
		"shop": "error", "": "error", "/shop": "error", "a/b/c": "error", "[/x": "error", "Apps/x": "error",
	} {
		patterns, err := ParsePatterns([]string{text})
		got := "miss"
		if err != nil {
			got = "error"
		} else if anyMatches(patterns, shop) {
			got = "match"
		}
		if got != want {
			t.Errorf("%q: %s, want %s", text, got, want)
		}
	}
}
