package adopt

import (
	"fmt"
	"strings"
	"testing"

	"github.com/driftd/driftd/internal/source/gitops/chart"
	"github.com/driftd/driftd/test/yamltest"
)

func TestGuessesOfAChartsValue(t *testing.T) {
	for _, c := range []struct{ field, declared, wanted, key, value, want string }{
		{"replicas", "1", "6", "replicaCount", "1", `[{[replicaCount] 6}]`},
		{"PORT", `"80"`, `"81"`, "port", "80", `[{[port] 81}]`},
		{"app.ini", `"a=1 level=info b=2"`, `"a=1 level=debug b=2"`, "level", "info", `[{[level] debug}]`},
		{"image", "r.io/web:1", "r.io/web:2", "image", "{repository: web, tag: ''}", `[{[image tag] 2}]`},
		{"image", "r.io/web:1", "s.io/fork:1", "image", "{registry: r.io, repository: web}",
			`[{[image registry] s.io} {[image repository] fork}]`},
		{"labels", "{app: web}", "{app: web, team: a}", "podLabels", "{}", `[{[podLabels team] a}]`},
		{"limits", "{cpu: 1, memory: 1Gi}", "{cpu: 1}", "limits", "{cpu: 1, memory: 1Gi}", `[{[limits memory] <nil>}]`},
		{"env", "[{name: A}]", "[{name: A}, {name: B, value: b}]", "extraEnv", "[]", `[{[extraEnv] [map[name:B value:b]]}]`},
		{"env", "[{name: A}]", "[{name: A}, {name: B, value: b}]", "env", "{}", `[{[env B] b}]`},
		{"args", "[run]", "[run, --v=3]", "extraArgs", "{}", `[{[extraArgs v] 3}]`},
		{"replicas", "1", "6", "colour", "blue", ""},
		{"labels", "{app: web}", "{app: web, team: a}", "affinity", "{}", ""},
	} {
		value := func(text string) any { return yamltest.Decode(t, "v: "+text)["v"] }
		var got []string
		for _, g := range (place{c.field, value(c.declared), value(c.wanted)}).guesses([]string{c.key}, value(c.value)) {
			got = append(got, fmt.Sprint(g.settings))
		}
		if strings.Join(got, " ") != c.want {
			t.Errorf("%s from %s to %s, by %s: got %v, want %s", c.field, c.declared, c.wanted, c.key, got, c.want)
		}
	}
}

func TestASettingKeepsTheRestOfAValuesFile(t *testing.T) {
	for _, c := range []struct {
		file string
		set  setting
		want string
	}{
		{"# none yet", setting{[]string{"a", "b"}, "x"}, "# none yet\na:\n  b: x\n"},
		{"own: 1 # why\nother: 2\n", setting{[]string{"other"}, nil}, "own: 1 # why\n"},
		{"own: 1\n", setting{[]string{"inherited"}, nil}, "own: 1\ninherited: null\n"},
	} {
		edited := Chart{Request: chart.Request{
			Files:  map[string][]byte{"Chart.yaml": []byte("{apiVersion: v2, name: c, version: 1.0.0}"), "values.yaml": []byte("inherited: 1")},
			Values: []chart.Values{{YAML: []byte(c.file)}},
		}}
		if got, err := edited.withSettings([]setting{c.set}); err != nil || string(got.YAML) != c.want {
			t.Errorf("%q: got %q, %v", c.file, got.YAML, err)
		}
	}
}

func TestAnObjectsOwnValueIsTheMostRelevant(t *testing.T) {
	context := wordsOf("Deployment kube-prometheus-stack-operator .spec.template.spec.containers.resources")
	own := relevance([]string{"prometheusOperator", "resources"}, context)
	for _, other := range [][]string{
		{"prometheus", "prometheusSpec", "resources"},
		{"prometheusOperator", "prometheusConfigReloader", "resources"},
		{"prometheusOperator", "admissionWebhooks", "deployment", "resources"},
	} {
		if score := relevance(other, context); score >= own {
			t.Errorf("%v scores %v, and the object's own value %v", other, score, own)
		}
	}
}
