package engine

import (
	"maps"
	"testing"

	"github.com/driftd/driftd/pkg/manifest"
)

func TestALabelFromASecretIsNotCopied(t *testing.T) {
	m := &manifest.Object{}
	m.SetJSON([]byte(`{"metadata":{"labels":{"team":"shop","tenant":"hunter2"}}}`))
	got := chosenLabels(m, []string{"team", "tenant"}, [][]string{{"metadata", "labels", "tenant"}})
	if want := map[string]string{"team": "shop"}; !maps.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
