package helm

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/resid"

	"github.com/driftd/driftd/internal/fields"
	"github.com/driftd/driftd/internal/source"
	"github.com/driftd/driftd/internal/source/helm/fluxrelease"
	"github.com/driftd/driftd/pkg/compare"
	"github.com/driftd/driftd/pkg/manifest"
	"github.com/driftd/driftd/pkg/object"
)

// optOutKey, as a label or an annotation with the value "disabled", has Flux leave an object out of drift detection.
const optOutKey = fluxrelease.Group + "/driftDetection"

// ignoreRules returns rules that let pass what Flux does, each for one object.
// An entry that is not valid gives an error and no rule.
func ignoreRules(terms source.HelmRelease, objects []*manifest.Object, namespace string) ([]compare.Rule, error) {
	var entries []ignoreEntry
	var failures []error
	for i, ignore := range terms.Ignore {
		where := fmt.Sprintf("%s: driftDetection.ignore[%d]", terms.Origin, i)
		entry, err := newIgnoreEntry(ignore, where)
		if err != nil {
			failures = append(failures, fmt.Errorf("%s: %w", where, err))
			continue
		}
		entries = append(entries, entry)
	}

	// A rule names a namespace only if it must, since a chart may give one to a kind that has none.
	uses := map[objectKey]int{}
	anywhere := func(key objectKey) objectKey { return objectKey{kind: key.kind, name: key.name} }
	for _, o := range objects {
		uses[anywhere(keyOf(o, namespace))]++
	}
	var rules []compare.Rule
	for _, o := range objects {
		key, meta := keyOf(o, namespace), object.DecodeMetadata(o.JSON)
		rule := compare.Rule{Group: cmp.Or(key.kind.Group, "core"), Kind: o.Kind, Name: o.Name, Reason: "Flux ignores it"}
		if uses[anywhere(key)] > 1 {
			rule.Namespace = key.namespace
		}
		if meta.Annotations[optOutKey] == "disabled" || meta.Labels[optOutKey] == "disabled" {
			rule.Source = optOutKey
			rules = append(rules, rule)
			continue
		}
		for _, entry := range entries {
			if entry.selects(o, key.namespace, meta) {
				rule.Source, rule.Fields = entry.source, entry.fields
				rules = append(rules, rule)
			}
		}
	}
	return rules, errors.Join(failures...)
}

// ignoreEntry is an entry of driftDetection.ignore, ready to match objects.
type ignoreEntry struct {
	source              string
	names               *types.SelectorRegex
	labels, annotations labels.Selector
	fields              [][]string // nil for the whole object
}

func newIgnoreEntry(ignore source.HelmIgnore, where string) (e ignoreEntry, err error) {
	e.source = where
	target := cmp.Or(ignore.Target, &types.Selector{})
	if e.names, err = types.NewSelectorRegex(target); err != nil {
		return e, err
	}
	if e.labels, err = labels.Parse(target.LabelSelector); err != nil {
		return e, err
	}
	if e.annotations, err = labels.Parse(target.AnnotationSelector); err != nil {
		return e, err
	}
	if len(ignore.Paths) == 0 {
		return e, errors.New("it has no paths")
	}
	if slices.Contains(ignore.Paths, "") {
		return e, nil
	}
	for _, pointer := range ignore.Paths {
		steps, err := fields.ParsePointer(pointer)
		if err != nil {
			return e, err
		}
		e.fields = append(e.fields, steps)
	}
	return e, nil
}

func (e ignoreEntry) selects(o *manifest.Object, namespace string, meta metav1.ObjectMeta) bool {
	gvk := o.GroupVersionKind()
	return e.names.MatchGvk(resid.Gvk{Group: gvk.Group, Version: gvk.Version, Kind: gvk.Kind}) &&
		e.names.MatchName(o.Name) && e.names.MatchNamespace(namespace) &&
		e.labels.Matches(labels.Set(meta.Labels)) && e.annotations.Matches(labels.Set(meta.Annotations))
}
