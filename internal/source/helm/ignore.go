package helm

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/driftd/driftd/internal/source"
	"github.com/driftd/driftd/internal/source/gitops/flux/target"
	"github.com/driftd/driftd/internal/source/helm/fluxrelease"
	"github.com/driftd/driftd/pkg/compare"
	"github.com/driftd/driftd/pkg/manifest"
	"github.com/driftd/driftd/pkg/object"
)

// optOutKey, as a label or an annotation with the value "disabled", has Flux leave an object out of drift detection.
const optOutKey = fluxrelease.Group + "/driftDetection"

// ignoreRules returns rules that let pass what Flux does, each for one object.
// An entry that is not valid gives an error and no rule.
func ignoreRules(helmRelease source.HelmRelease, objects []*manifest.Object, namespace string) ([]compare.Rule, error) {
	var entries []ignoreEntry
	var failures []error
	for i, ignore := range helmRelease.Ignore {
		where := fmt.Sprintf("%s: driftDetection.ignore[%d]", helmRelease.Origin, i)
		rule, err := target.Compile(ignore.Paths, ignore.Target)
		if err != nil {
			failures = append(failures, fmt.Errorf("%s: %w", where, err))
			continue
		}
		entries = append(entries, ignoreEntry{rule, where})
	}

	// A rule names a namespace only if it must, since a chart may give one to a kind that has none.
	uses := map[object.ID]int{}
	for _, o := range objects {
		uses[o.IDIn(namespace).WithoutNamespace()]++
	}
	var rules []compare.Rule
	for _, o := range objects {
		key, meta := o.IDIn(namespace), o.Metadata()
		rule := compare.Rule{
			Group: cmp.Or(key.Group, "core"), Kind: o.Kind, Name: o.Name, Reason: "Flux ignores it",
		}
		if uses[key.WithoutNamespace()] > 1 {
			rule.Namespace = key.Namespace
		}
		if meta.Annotations[optOutKey] == "disabled" || meta.Labels[optOutKey] == "disabled" {
			rule.Source = optOutKey
			rules = append(rules, rule)
			continue
		}
		for _, entry := range entries {
			if entry.Selects(o, key.Namespace, meta) {
				rule.Source, rule.Fields = entry.source, entry.Fields
				rules = append(rules, rule)
			}
		}
	}
	return rules, errors.Join(failures...)
}

// ignoreEntry is an entry of driftDetection.ignore, ready to match objects.
type ignoreEntry struct {
	*target.Rule
	source string
}
