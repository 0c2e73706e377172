package argocd

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"

	"github.com/driftd/driftd/internal/source/gitops/build"
	"github.com/driftd/driftd/internal/source/jq"
	"github.com/driftd/driftd/pkg/compare"
	"github.com/driftd/driftd/pkg/manifest"
	"github.com/driftd/driftd/pkg/object"
)

type ignoreDifference struct {
	Group     string `json:"group"`
	Kind      string `json:"kind"`
	Name      string `json:"name"`
	Namespace string `json:"namespace"`

	JSONPointers          []string `json:"jsonPointers"`
	JQPathExpressions     []string `json:"jqPathExpressions"`
	ManagedFieldsManagers []string `json:"managedFieldsManagers"`
}

func (b *builder) addIgnoreRules(ctx context.Context) {
	for i, rule := range b.spec.IgnoreDifferences {
		b.ignore(ctx, rule, b.declared, "spec", "ignoreDifferences", strconv.Itoa(i))
	}
	b.applySettings(ctx)
}

// ignore adds the rule that d has at steps.
func (b *builder) ignore(ctx context.Context, rule ignoreDifference, d *build.Declared, steps ...string) {
	reason, source := fmt.Sprintf("ignoreDifferences of the %s", d.ID), d.Locate(steps).String()
	if len(rule.ManagedFieldsManagers) > 0 {
		b.result.Rules = append(b.result.Rules, compare.Rule{
			Group: cmp.Or(rule.Group, "core"), Kind: rule.Kind, Namespace: rule.Namespace, Name: rule.Name,
			Managers: rule.ManagedFieldsManagers, Reason: reason, Source: source,
		})
	}
	var pointed [][]string
	for _, pointer := range rule.JSONPointers {
		pointed = append(pointed, build.PointerSteps(pointer))
	}
	var selected []*manifest.Object
	var contents [][]byte
	for _, o := range b.result.Manifests.Objects {
		if rule.selects(build.IDOf(o, b.result.Namespace)) {
			selected, contents = append(selected, o), append(contents, o.JSON)
		}
	}
	found, err := jq.Paths(ctx, rule.JQPathExpressions, contents)
	if err != nil {
		b.result.Fail(b.declared, d.Errorf(manifest.ReasonLimit, steps, "%s: evaluate jqPathExpressions: %w", d.ID, err))
		found.Fields = make([][][]string, len(selected))
	}
	for _, problem := range found.Invalid {
		b.result.Fail(b.declared, build.Uncoveredf("a jqPathExpression at %s is not applied: %s", source, problem))
	}
	for i, o := range selected {
		b.result.Ignore(o, slices.Concat(pointed, found.Fields[i]), reason, source)
	}
}

func (rule ignoreDifference) selects(id object.ID) bool {
	matches := func(pattern, text string) bool {
		if pattern == text || pattern == "" {
			return pattern == text
		}
		compiled, err := compileGlob(pattern)
		return err == nil && compiled.Match(text)
	}
	return matches(rule.Kind, id.Kind) && matches(rule.Group, id.Group) &&
		(rule.Name == "" || rule.Name == id.Name) && (rule.Namespace == "" || rule.Namespace == id.Namespace)
}
