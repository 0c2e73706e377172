package informer

import (
	"slices"
	"testing"

	"k8s.io/apimachinery/pkg/util/sets"
)

func TestNamespacesToWatch(t *testing.T) {
	few, many, cluster := []string{"a", "b", "c"}, []string{"a", "b", "c", "d"}, []string{""}
	for name, c := range map[string]struct {
		selected, watched, want []string
		namespacedOnly          bool
	}{
		"a few namespaces are watched one by one":   {selected: few, want: few},
		"more share one watch":                      {selected: many, watched: few, want: cluster},
		"that watch stays when the selection falls": {selected: few, watched: cluster, want: cluster},
		"and ends with the last namespace":          {watched: cluster},
		"an identity that may not list the cluster": {selected: many, watched: cluster, namespacedOnly: true, want: many},
		"all namespaces cannot be named one by one": {selected: []string{AllNamespaces}, namespacedOnly: true, want: cluster},
	} {
		i := &Informer{caches: map[string]*namespaceCache{}, watchers: map[string]*watcher{}, namespacedOnly: c.namespacedOnly}
		for _, namespace := range c.selected {
			i.caches[namespace] = &namespaceCache{}
		}
		for _, namespace := range c.watched {
			i.watchers[namespace] = &watcher{}
		}
		if got := sets.List(i.namespacesToWatch()); !slices.Equal(got, c.want) {
			t.Errorf("%s: watches %q, want %q", name, got, c.want)
		}
	}
}
