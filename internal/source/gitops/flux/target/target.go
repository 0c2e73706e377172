// Package target selects the objects that an ignore rule of a Kustomization or a HelmRelease is for.
package target

import (
	"cmp"
	"errors"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/resid"

	"github.com/driftd/driftd/internal/fields"
	"github.com/driftd/driftd/pkg/manifest"
)

// Rule is an ignore rule, ready to match objects.
type Rule struct {
	// Fields has the steps to each field that it ignores. It is nil for the whole object.
	Fields [][]string

	names               *types.SelectorRegex
	labels, annotations labels.Selector
}

// Compile takes a rule's JSON pointers and its target.
// The empty pointer stands for the whole object, and a nil target selects every object.
func Compile(paths []string, target *types.Selector) (*Rule, error) {
	target = cmp.Or(target, &types.Selector{})
	names, namesErr := types.NewSelectorRegex(target)
	byLabel, labelErr := labels.Parse(target.LabelSelector)
	byAnnotation, annotationErr := labels.Parse(target.AnnotationSelector)
	ignored, pathsErr := parsePaths(paths)
	if err := cmp.Or(namesErr, labelErr, annotationErr, pathsErr); err != nil {
		return nil, err
	}
	return &Rule{Fields: ignored, names: names, labels: byLabel, annotations: byAnnotation}, nil
}

func parsePaths(paths []string) (all [][]string, _ error) {
	if len(paths) == 0 {
		return nil, errors.New("it has no paths")
	}
	for _, pointer := range paths {
		steps, err := fields.ParsePointer(pointer)
		if err != nil || len(steps) == 0 {
			return nil, err
		}
		all = append(all, steps)
	}
	return all, nil
}

// Selects reports whether the rule is for an object that is deployed to this namespace.
func (r *Rule) Selects(o *manifest.Object, namespace string, meta metav1.ObjectMeta) bool {
	gvk := o.GroupVersionKind()
	return r.names.MatchGvk(resid.Gvk{Group: gvk.Group, Version: gvk.Version, Kind: gvk.Kind}) &&
		r.names.MatchName(o.Name) && r.names.MatchNamespace(namespace) &&
		r.labels.Matches(labels.Set(meta.Labels)) && r.annotations.Matches(labels.Set(meta.Annotations))
}
