package engine

import (
	"maps"
	"testing"
)

func TestALabelFromASecretIsNotCopied(t *testing.T) {
	content := []byte(`{"metadata":{"labels":{"team":"shop","tenant":"hunter2"}}}`)
	got := chosenLabels(content, []string{"team", "tenant"}, [][]string{{"metadata", "labels", "tenant"}})
	if want := map[string]string{"team": "shop"}; !maps.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
