package helm

import (
	"bytes"
	"encoding/base64"
	"strings"
	"testing"

	"github.com/driftd/driftd/test/helmrecord"
)

const marker = "hush-hush"

func sampleRecord() []byte {
	return helmrecord.Release{
		Name: "shop", Namespace: "apps", Manifest: configMap("a", "é\\n"), Config: map[string]string{"manifest": marker},
	}.Encode()
}

func TestDecodeKeepsOnlyTheManifest(t *testing.T) {
	plain := base64.StdEncoding.AppendEncode(nil, []byte(`{"hooks":[{"manifest":"x"}],"name":"shop","namespace":"apps","manifest":"a: b"}`))
	for encoded, want := range map[string]string{string(sampleRecord()): configMap("a", "é\\n"), string(plain): "a: b"} {
		c, err := decode([]byte(encoded), true)
		if err != nil || c.Name != "shop" || c.Namespace != "apps" || string(c.Manifest) != want {
			t.Errorf("got %+v and %v, want the manifest %q", c, err, want)
		}
	}
}

func TestDecodeExplainsDamage(t *testing.T) {
	pack := func(text string) []byte { return helmrecord.Pack([]byte(text)) }
	packed, _ := base64.StdEncoding.AppendDecode(nil, sampleRecord())
	wrongSum := bytes.Clone(packed)
	wrongSum[len(wrongSum)-5] ^= 1
	for name, c := range map[string]struct {
		encoded []byte
		want    string
	}{
		"empty":           {nil, `no key "release"`},
		"not base64":      {[]byte(marker + " !"), "not valid base64"},
		"cut short":       {base64.StdEncoding.AppendEncode(nil, packed[:len(packed)/2]), "cut short"},
		"wrong checksum":  {base64.StdEncoding.AppendEncode(nil, wrongSum), "gzip data is damaged"},
		"not JSON":        {pack(`{"config": ` + marker), "does not hold a release"},
		"a list":          {pack(`[]`), "does not hold a release"},
		"two values":      {pack(`{} {}`), "does not hold a release"},
		"a wrong type":    {pack(`{"manifest": {"` + marker + `": 1}}`), "does not hold a release"},
		"deep nesting":    {pack(`{"config":` + strings.Repeat("[", 100_000)), "does not hold a release"},
		"a bad namespace": {pack(`{"namespace": "../` + marker + `"}`), "not a valid name"},
		"a huge chart":    {pack(`{"chart":` + strings.Repeat(" ", maxUnpacked) + `{}}`), "unpacks to more than"},
		"a huge manifest": {pack(`{"manifest":"` + strings.Repeat(" ", maxManifest+1) + `"}`), "manifest is larger than"},
	} {
		if _, err := decode(c.encoded, true); err == nil || !strings.Contains(err.Error(), c.want) || strings.Contains(err.Error(), marker) {
			t.Errorf("%s: the error is %v, want one that says %q and quotes nothing", name, err, c.want)
		}
	}
}

// FuzzRecord tries its input both as a record's data and as the JSON inside that.
func FuzzRecord(f *testing.F) {
	f.Add(sampleRecord())
	f.Add([]byte(`{"name":"shop","manifest":"apiVersion: v1\nkind: A\nmetadata: {name: a, labels: {app.kubernetes.io/managed-by: x}}"}`))
	f.Add([]byte(`{"name":"shop","manifest":"kind: A\na: &a [*a]","namespace":null}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		for _, encoded := range [][]byte{data, base64.StdEncoding.AppendEncode(nil, data)} {
			r := record{storage: secrets, release: shop, revision: 1, status: deployed}
			r.setContent(newContent(shop, encoded, documentFilter{}))
			got := newRelease([]record{r}, nil)
			if r.err != nil && (len(got.manifests.Errors) == 0 || len(got.manifests.Objects) > 0 || got.readOnly == "") {
				t.Errorf("a record that fails with %q gives %s", r.err, describe(got))
			}
			for _, o := range got.manifests.Objects {
				if o.Name == "" || o.Kind == "" || o.Source.File != shop.application() {
					t.Errorf("an object lacks a name, a kind or its source: %+v", o)
				}
			}
		}
	})
}
