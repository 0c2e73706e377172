// Package ignore turns Argo CD's ignoreDifferences into rules for the comparison.
package ignore

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/yaml"

	"github.com/driftd/driftd/internal/fields"
	"github.com/driftd/driftd/internal/source/gitops/argocd/app"
	"github.com/driftd/driftd/internal/source/gitops/build"
	"github.com/driftd/driftd/internal/source/jq"
	"github.com/driftd/driftd/pkg/compare"
	"github.com/driftd/driftd/pkg/manifest"
)

// Add gives a result the rules for one entry of ignoreDifferences. A part that cannot be applied makes it uncovered.
func Add(ctx context.Context, r *build.Result, rule app.IgnoreDifference, reason string, at manifest.Source) {
	var contents [][]byte
	selected := slices.DeleteFunc(slices.Clone(r.Manifests.Objects), func(o *manifest.Object) bool {
		return !rule.Selects(o.IDIn(r.Namespace))
	})
	var kinds []schema.GroupKind
	for _, o := range selected {
		contents = append(contents, o.JSON())
		if kind := o.GroupVersionKind().GroupKind(); !slices.Contains(kinds, kind) {
			kinds = append(kinds, kind)
		}
	}

	var pointed [][]string
	for _, pointer := range rule.JSONPointers {
		if steps, err := fields.ParsePointer(pointer); err == nil { // Argo CD passes over any other
			pointed = append(pointed, steps)
		}
	}
	found, err := jq.Paths(ctx, rule.JQPathExpressions, contents)
	if err != nil {
		failure := manifest.Errorf(at.Line, manifest.ReasonLimit, "evaluate jqPathExpressions: %w", err)
		r.Manifests.Errors = append(r.Manifests.Errors, failure.In(at.File))
		return
	}
	for _, problem := range found.Invalid {
		r.Uncover("a jqPathExpression at %s is not applied: %s", at, problem)
	}
	for i, o := range selected {
		r.Ignore(o, slices.Concat(pointed, found.Fields[i]), reason, at.String())
	}

	live := liveFields{pointed: slices.DeleteFunc(pointed, hasNoIndex), expressions: rule.JQPathExpressions}
	for _, kind := range kinds {
		ofKind := compare.Rule{
			Group: cmp.Or(kind.Group, "core"), Kind: kind.Kind, Namespace: rule.Namespace, Name: rule.Name,
			Reason: reason, Source: at.String(),
		}
		if len(rule.ManagedFieldsManagers) > 0 {
			byManager := ofKind
			byManager.Managers = rule.ManagedFieldsManagers
			r.Rules = append(r.Rules, byManager)
		}
		if len(live.pointed)+len(live.expressions) > 0 {
			ofKind.LiveFields = live
			r.Rules = append(r.Rules, ofKind)
		}
	}
}

func hasNoIndex(steps []string) bool {
	return !slices.ContainsFunc(steps, func(step string) bool { return strings.Trim(step, "0123456789") == "" })
}

// liveFields finds a rule's fields in the live object. Argo CD looks both there
// and in the manifest, and a list's items may differ between the two.
type liveFields struct {
	pointed     [][]string
	expressions []string
}

// In implements compare.FieldSelector. An expression that reaches a limit selects nothing, as in Argo CD.
func (l liveFields) In(live []byte) [][]string {
	// The worker has a time limit of its own.
	found, err := jq.Paths(context.Background(), l.expressions, [][]byte{live})
	if err != nil {
		return l.pointed
	}
	return slices.Concat(l.pointed, found.Fields[0])
}

// AddSetting is Add for a rule of argocd-cm, which is YAML and is for the kind that its key names.
func AddSetting(ctx context.Context, r *build.Result, kind schema.GroupKind, text string, at manifest.Source) {
	var rule app.IgnoreDifference
	if manifest.CheckLimits(at.File, []byte(text)) != nil || yaml.Unmarshal([]byte(text), &rule) != nil {
		r.Uncover("the ignoreDifferences for %s in argocd-cm is not a rule, and is not applied", kind)
		return
	}
	rule.Group, rule.Kind = kind.Group, kind.Kind
	// The status is never compared, and Argo CD's rule for it would select every object.
	rule.JSONPointers = slices.DeleteFunc(rule.JSONPointers, func(pointer string) bool { return pointer == "/status" })
	Add(ctx, r, rule, "ignoreDifferences of argocd-cm", at)
}

// Kind reads GROUP and KIND around a separator, a KIND of the core group, or "all".
func Kind(text, separator string) schema.GroupKind {
	if text == "all" {
		return schema.GroupKind{Group: "*", Kind: "*"}
	}
	if group, kind, ok := strings.Cut(text, separator); ok {
		return schema.GroupKind{Group: group, Kind: kind}
	}
	return schema.GroupKind{Kind: text}
}
