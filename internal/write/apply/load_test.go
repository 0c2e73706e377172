package apply

import (
	"strings"
	"testing"

	"github.com/driftd/driftd/internal/detect/selection"
	"github.com/driftd/driftd/internal/source"
	"github.com/driftd/driftd/pkg/manifest"
)

func TestAWaitIsHeldOnlyByReleasesOfWhatItSelects(t *testing.T) {
	declare := func(metadata string) *manifest.Snapshot {
		return new(manifest.Parser).Parse("a.yaml", []byte("{apiVersion: v1, kind: ConfigMap, metadata: "+metadata+"}"))
	}
	releasing := &source.Application{
		Manifests: declare("{name: old}"),
		Policy:    &source.Policy{Namespace: "shop", Upcoming: declare("{name: new, labels: {tier: front}}")},
	}
	for _, c := range []struct {
		only, selector string
		want           bool
	}{
		{"", "", true},
		{"cm/old", "", true},
		{"shop/cm/n*", "", true},
		{"", "tier=front", true},
		{"cm/other", "", false},
		{"blog/cm/old", "", false},
		{"", "tier=back", false},
	} {
		chosen, err := selection.Parse(strings.Fields(c.only), c.selector)
		if err != nil {
			t.Fatal(err)
		}
		if got := (&releaseGate{chosen: chosen}).waitsFor(releasing); got != c.want {
			t.Errorf("%+v: got %t", c, got)
		}
	}
}
