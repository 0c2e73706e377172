package compare_test

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"sigs.k8s.io/structured-merge-diff/v4/fieldpath"

	"github.com/driftd/driftd/pkg/compare"
)

func paths(texts ...string) (patterns []compare.Pattern) {
	for _, text := range texts {
		patterns = append(patterns, must(compare.ParsePattern(text)))
	}
	return patterns
}

func TestPatternMatch(t *testing.T) {
	image := fieldpath.MakePathOrDie("spec", "containers", fieldpath.KeyByFields("name", "istio-proxy"), "image")
	label := fieldpath.MakePathOrDie("metadata", "labels", "app.kubernetes.io/name")
	port := fieldpath.MakePathOrDie("spec", "ports", fieldpath.KeyByFields("port", 80, "protocol", "TCP"), "nodePort")
	for pattern, want := range map[string][]fieldpath.Path{
		".spec":                                  {image, port},
		".spe":                                   nil,
		".*":                                     {image, label, port},
		".spec.containers[*].image":              {image},
		`.spec.containers[name="istio-*"]`:       {image},
		`.spec.containers[name="istio"]`:         nil,
		".spec.containers[*].image.tag":          nil,
		".spec.*[*].image":                       {image},
		".spec.*.image":                          nil,
		".metadata.labels.app":                   nil,
		".metadata.labels.app.kubernetes.io/*":   {label},
		".metadata.*.*/name":                     {label},
		".spec.ports[port=80,*]":                 {port},
		".spec.ports[port=8,*]":                  nil,
		`.spec.ports[port=*,protocol="TCP"].no*`: {port},
	} {
		for _, path := range []fieldpath.Path{image, label, port} {
			if got := paths(pattern)[0].Match(path); got != slices.ContainsFunc(want, path.Equals) {
				t.Errorf("%s matches %s: %v", pattern, path, got)
			}
		}
	}
}

func TestBadPatterns(t *testing.T) {
	for text, want := range map[string]string{
		"/spec/replicas":                  "start with a dot",
		"..image":                         "field name must follow",
		".spec.ports[port=80":             "not closed",
		".spec.ports]":                    "closes nothing",
		".spec.ports[]":                   "a list item is written",
		".containers[name=app]":           `needs double quotes: "app"`,
		`.containers[name="app]`:          "quoted value is not closed",
		`.containers[?(@.name=="app")]`:   "no spaces or filters",
		`.containers[*]image`:             "must follow ]",
		`.ports[protocol="TCP",port=80]`:  "port before protocol",
		".spec.replicas, .spec.suspended": "one path on each line",
	} {
		if _, err := compare.ParsePattern(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", text, err, want)
		}
	}
}

// FuzzPattern requires that no text causes a panic, and that a printed path matches itself whatever its key holds.
func FuzzPattern(f *testing.F) {
	for _, text := range []string{`.a[name="b"].c`, `.a[="\x"]`, `.a[*][0]`, `a]"*,\`, ".a[b=1,c=true]", ""} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		path := fieldpath.MakePathOrDie("env", fieldpath.KeyByFields("name", text), "value")
		if pattern, err := compare.ParsePattern(text); err == nil {
			pattern.Match(path)
		}
		if pattern, err := compare.ParsePattern(path.String()); err != nil || !pattern.Match(path) {
			t.Errorf("%s does not match itself: %v", path, err)
		}
	})
}

func TestRuleConditions(t *testing.T) {
	in := pair(configMap+"metadata: {name: web, labels: {team: shop}}\ndata: {a: x}", "metadata: {labels: {team: shop, live: only}}\ndata: {a: z}",
		entry("kubectl-edit", `f:data: {"f:a": {}}`))
	for _, c := range []struct {
		meets, misses compare.Rule
	}{
		{compare.Rule{Group: "core"}, compare.Rule{Group: "apps"}},
		{compare.Rule{Kind: "Config*"}, compare.Rule{Kind: "Config"}},
		{compare.Rule{Namespace: "shop", Name: "w*b"}, compare.Rule{Namespace: "shop", Name: "db"}},
		{compare.Rule{Name: "web"}, compare.Rule{Namespace: "other"}},
		{compare.Rule{Labels: map[string]string{"team": "*"}}, compare.Rule{Labels: map[string]string{"live": "*"}}},
		{compare.Rule{Managers: []string{"k9s", "kubectl-*"}}, compare.Rule{Managers: []string{"k9s"}, Paths: paths(".data")}},
		{compare.Rule{Paths: paths(".spec", ".data")}, compare.Rule{Paths: paths(".data.b")}},
	} {
		judge(t, compare.Options{Rules: []compare.Rule{c.misses}}, in, "modified .data.a kubectl-edit")
		c.meets.Source, c.meets.Reason = "driftd.yaml:3", "why"
		got := judge(t, compare.Options{Rules: []compare.Rule{c.misses, c.meets}}, in).Tolerated[0]
		if got.Path.String() != ".data.a" || got.Rule != "driftd.yaml:3" || got.Reason != "ignored: why" {
			t.Errorf("got %+v", got)
		}
	}
}

func TestOnlyAWholeObjectRuleIgnoresAbsence(t *testing.T) {
	in := pair(configMap, "null")
	judge(t, compare.Options{Rules: []compare.Rule{{Paths: paths(".*")}, {Managers: []string{"*"}}}}, in, "missing")
	judge(t, compare.Options{Rules: []compare.Rule{{Kind: "ConfigMap"}}}, in)
}

func TestRuleInsideAtomicValue(t *testing.T) {
	options := compare.Options{Rules: []compare.Rule{{Paths: paths(".spec.template.spec.tolerations[*].value")}}}
	withToleration := func(live string) compare.Input {
		return pair(deployment+"spec: {template: {spec: {tolerations: [{key: a, value: x}]}}}", "spec: {template: {spec: {tolerations: ["+live+"]}}}")
	}
	if got := judge(t, options, withToleration("{key: a, value: z}")).Tolerated[0].Path.String(); got != ".spec.template.spec.tolerations[0].value" {
		t.Errorf("tolerated %s", got)
	}
	if got := judge(t, options, withToleration("{key: b, value: z}"), "modified .spec.template.spec.tolerations").Tolerated; len(got) != 1 {
		t.Errorf("beside drift in the same list, tolerated %v", got)
	}
}

func TestAnnotatedRules(t *testing.T) {
	annotated := func(annotation string) compare.Input {
		return pair(configMap+"metadata: {annotations: {"+annotation+"}}\ndata: {a: x, b: x}", "data: {a: z, b: z}", entry("k9s", `f:data: {"f:a": {}}`))
	}
	judge(t, compare.Options{}, annotated(`driftd.io/ignore: "true"`))
	judge(t, compare.Options{}, annotated(`driftd.io/ignore: "false"`), "modified .data.a k9s", "modified .data.b")
	judge(t, compare.Options{}, annotated(`driftd.io/ignore-managers: "curl, k9s"`), "modified .data.b")
	result := judge(t, compare.Options{}, annotated(`driftd.io/ignore-paths: "# why\n.data.b\n\n.data.c\n"`), "modified .data.a k9s")
	if want := []string{"driftd.io/ignore-paths: .data.c"}; !slices.Equal(result.UnusedRules, want) {
		t.Errorf("unused rules are %q", result.UnusedRules)
	}

	for _, bad := range []string{`driftd.io/ignore: "yes"`, `driftd.io/ignore: true`, `driftd.io/ignore-paths: data`, `driftd.io/ignore-path: .data`} {
		_, err := compare.New(compare.Options{}).Compare(annotated(bad))
		key, _, _ := strings.Cut(bad, ":")
		if failure, ok := errors.AsType[*compare.Error](err); !ok || failure.Reason != "BadIgnoreRule" ||
			!slices.Equal(failure.Steps, []string{"metadata", "annotations", key}) {
			t.Errorf("%s: got %v", bad, err)
		}
	}
}
