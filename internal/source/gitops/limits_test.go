package gitops_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/driftd/driftd/internal/source"
	"github.com/driftd/driftd/internal/source/gitops"
)

func TestCostlyExpressionsAreRefused(t *testing.T) {
	argo := func(spec, source string) string {
		return "{apiVersion: argoproj.io/v1alpha1, kind: Application, metadata: {name: a}, spec: {" + spec +
			" destination: {name: in-cluster}, source: {repoURL: 'https://git.example/fleet', " + source + "}}}"
	}
	jq := func(expression string) string {
		return argo(fmt.Sprintf("ignoreDifferences: [{kind: ConfigMap, jqPathExpressions: [%q]}],", expression), "path: app")
	}
	nested := func(n int, open, middle, end string) string {
		return strings.Repeat(open, n) + middle + strings.Repeat(end, n)
	}
	flux := "{apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomization, metadata: {name: a}, spec: {path: app," +
		" sourceRef: {kind: GitRepository, name: flux-system}, postBuild: {substitute: {X: " + strings.Repeat("a", 200) + "}}}}"
	for _, c := range []struct{ application, value, want string }{
		{argo("", "path: app, directory: {include: 'a.yaml{}', exclude: '{,}*{'}"), "", "directory.include: it crashed"},
		{argo("", "path: chart, helm: {valueFiles: ['*"+strings.Repeat("{,}", 40)+"b']}"), "", "did not finish within"},
		{jq(`select(reduce range(40) as $i ("x"; . + .))`), "", "evaluate jqPathExpressions: it needs more than 512 MiB"},
		{flux, nested(6, "${X//a/", "b", "}"), "substitute the variables: it "},
	} {
		dir := newRepository(t)
		write(t, dir, "entry/a.yaml", c.application)
		write(t, dir, "app/a.yaml", configMap("a", c.value))
		write(t, dir, "chart/Chart.yaml", "{apiVersion: v2, name: a, version: 1.0.0}")
		snapshot, err := source.Load(t.Context(), follow(t, dir, gitops.Options{Once: true}))
		if err != nil {
			t.Fatal(err)
		}
		if got := describe(t, snapshot); !strings.Contains(got, c.want) {
			t.Errorf("%.200s: want %q in:\n%.500s", c.application, c.want, got)
		}
	}
}
