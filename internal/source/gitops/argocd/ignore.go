package argocd

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/itchyny/gojq"

	"github.com/driftd/driftd/internal/source/gitops/build"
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
	var queries []*gojq.Code
	for _, expression := range rule.JQPathExpressions {
		if query, err := compilePath(expression); err != nil {
			b.result.Fail(b.declared, build.Uncoveredf("a jqPathExpression at %s is not applied: %v", source, err))
		} else {
			queries = append(queries, query)
		}
	}
	for _, o := range b.result.Manifests.Objects {
		if rule.selects(build.IDOf(o, b.result.Namespace)) {
			b.result.Ignore(o, slices.Concat(pointed, findPaths(ctx, queries, o)), reason, source)
		}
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

var (
	// jqData matches the parts of an expression that are not code: strings that interpolate nothing, and field names.
	jqData = regexp.MustCompile(`"(\\[^(]|[^"\\])*"|\.[A-Za-z_]\w*`)
	// jqSelection matches code that only selects. Anything else could build a value that exhausts memory.
	jqSelection = regexp.MustCompile(`^([\s\d.\[\]()|,;:?-]|[=!]=|[<>]=?|//|\b(select|and|or|not|any|all|has|in|IN|contains|inside|index|test|startswith|endswith|` +
		`ascii_downcase|type|length|keys|objects|arrays|strings|if|then|elif|else|end|try|empty|null|true|false)\b)*$`)
)

// Limits on an expression. Its parser recurses, and nothing interrupts the comparison of two values.
const (
	maxJQLength = 16 << 10
	maxJQGrowth = 1 << 16
)

// growth bounds how many values jq code can make of one: the commas of each stage multiply those before.
func growth(code string) float64 {
	factor := 1.0
	for stage := range strings.SplitSeq(code, "|") {
		factor *= float64(1 + strings.Count(stage, ","))
	}
	return factor
}

func compilePath(expression string) (*gojq.Code, error) {
	if len(expression) > maxJQLength {
		return nil, fmt.Errorf("it is longer than %d KiB", maxJQLength>>10)
	}
	switch code := jqData.ReplaceAllString(expression, " "); {
	case !jqSelection.MatchString(code):
		return nil, errors.New("driftd evaluates only paths, select and comparisons")
	case growth(code) > maxJQGrowth:
		return nil, errors.New("it multiplies its input too often")
	}
	query, err := gojq.Parse("path(" + expression + ")")
	if err != nil {
		return nil, err
	}
	return gojq.Compile(query)
}

// findPaths returns the steps to the fields that the queries select. One that fails selects no more, as in Argo CD.
func findPaths(ctx context.Context, queries []*gojq.Code, o *manifest.Object) (fields [][]string) {
	const maxFields = 10_000
	var content any
	if len(queries) == 0 || json.Unmarshal(o.JSON, &content) != nil {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	for _, query := range queries {
		for results := query.RunWithContext(ctx, content); len(fields) < maxFields; {
			result, _ := results.Next()
			path, ok := result.([]any)
			if !ok {
				break
			}
			steps := make([]string, len(path))
			for i, step := range path {
				steps[i] = fmt.Sprint(step)
			}
			fields = append(fields, steps)
		}
	}
	return fields
}
