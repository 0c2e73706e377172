package argocd

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/yaml"

	"github.com/driftd/driftd/internal/source/gitops/argocd/app"
	"github.com/driftd/driftd/internal/source/gitops/argocd/ignore"
	"github.com/driftd/driftd/pkg/manifest"
)

const customizationsKey = "resource.customizations"

// parseSetting reads a key of argocd-cm that holds YAML.
func parseSetting(settings map[string]string, key string, into any) error {
	text := []byte(settings[key])
	if manifest.CheckLimits(key, text) != nil || yaml.Unmarshal(text, into) != nil {
		return fmt.Errorf("%s in %s cannot be read", key, settingsName)
	}
	return nil
}

func (b *builder) setting(key string, into any) {
	if err := parseSetting(b.argo.settings, key, into); err != nil {
		b.Result.Uncover("%v, and is not applied", err)
	}
}

// addGlobalRules adds the ignoreDifferences of argocd-cm.
func (b *builder) addGlobalRules(ctx context.Context) {
	// A rule is under a key of its own, which wins, or with the others under one key.
	type rule struct{ key, text string }
	rules := map[schema.GroupKind]rule{}
	var together map[string]struct {
		IgnoreDifferences string `json:"ignoreDifferences"`
	}
	b.setting(customizationsKey, &together)
	for kind, customization := range together {
		rules[ignore.Kind(kind, "/")] = rule{customizationsKey, customization.IgnoreDifferences}
	}
	for key, text := range b.argo.settings {
		if kind, isRule := strings.CutPrefix(key, customizationsKey+".ignoreDifferences."); isRule {
			rules[ignore.Kind(kind, "_")] = rule{key, text}
		}
	}
	byName := func(a, b schema.GroupKind) int { return cmp.Compare(a.String(), b.String()) }
	for _, kind := range slices.SortedFunc(maps.Keys(rules), byName) {
		ignore.AddSetting(ctx, b.Result, kind, rules[kind].text, b.argo.locate(rules[kind].key))
	}
}

// kindFilter is an entry of resource.exclusions or resource.inclusions. An empty list matches all.
type kindFilter struct {
	APIGroups []string `json:"apiGroups"`
	Kinds     []string `json:"kinds"`
	Clusters  []string `json:"clusters"`
}

// alwaysExcluded has what Argo CD excludes whatever its settings.
var alwaysExcluded = []kindFilter{
	{APIGroups: []string{"events.k8s.io", "metrics.k8s.io"}},
	{APIGroups: []string{""}, Kinds: []string{"Event"}},
	{APIGroups: []string{"coordination.k8s.io"}, Kinds: []string{"Lease"}},
}

// filters returns the entries of a setting that hold for a cluster's URL.
func (b *builder) filters(key, server string) (filters []kindFilter) {
	b.setting(key, &filters)
	isForOthers := func(f kindFilter) bool { return len(f.Clusters) > 0 && !app.MatchAny(f.Clusters, server) }
	return slices.DeleteFunc(filters, isForOthers)
}

// skipExcluded leaves out the objects of the kinds that Argo CD never applies.
func (b *builder) skipExcluded(server string) {
	excluded := slices.Concat(alwaysExcluded, b.filters("resource.exclusions", server))
	included := b.filters("resource.inclusions", server)
	manifests := b.Result.Manifests
	manifests.Objects = slices.DeleteFunc(manifests.Objects, func(o *manifest.Object) bool {
		matches := func(f kindFilter) bool {
			return (len(f.APIGroups) == 0 || app.MatchAny(f.APIGroups, o.GroupVersionKind().Group)) &&
				(len(f.Kinds) == 0 || slices.Contains(f.Kinds, "*") || slices.Contains(f.Kinds, o.Kind))
		}
		if !slices.ContainsFunc(excluded, matches) && (len(included) == 0 || slices.ContainsFunc(included, matches)) {
			return false
		}
		manifests.Skipped = append(manifests.Skipped, o.Skip("Argo CD excludes its kind"))
		return true
	})
}
