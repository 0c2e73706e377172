package compare_test

import (
	"encoding/base64"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"sigs.k8s.io/yaml"

	"github.com/driftd/driftd/pkg/compare"
)

func encoded(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) }

func TestSecretValuesAreMasked(t *testing.T) {
	value := encoded("hush")
	for _, desired := range []string{
		"data: {changed: " + value + ", gone: " + value + "}",
		"stringData: {changed: hush, gone: hush}",
		"stringData: hush",
		"data: [hush]",
		"data: {changed: {nested: hush}}",
		"stringdata: {changed: hush}",
		"metadata: {annotations: {copy: hush}}",
		"metadata: hush",
	} {
		in := pair(secret+desired, fmt.Sprintf("metadata: {annotations: {copy: hush-live}}\ndata: {changed: %s, new: %s}", encoded("hush-live"), value))
		for _, schema := range []*compare.Schema{in.Schema, nil} {
			in.Schema = schema
			result := must(compare.New(compare.Options{Strict: true}).Compare(in))
			text := fmt.Sprint(result.Problems, result.Tolerated)
			for _, f := range result.Findings {
				text += fmt.Sprintf("%s %s %s %s", f.Path, f.Desired, f.Live, f.Hint)
			}
			if len(result.Findings) == 0 || strings.Contains(text, "hush") || strings.Contains(text, value[:5]) {
				t.Errorf("%s gives %s", desired, text)
			}
		}
	}
}

func TestSumsTellMaskedValuesApart(t *testing.T) {
	finding := func(live string) compare.Finding {
		return judge(t, compare.Options{}, pair(secret+"stringData: {a: x}", "data: {a: "+encoded(live)+"}"), "modified .data.a").Findings[0]
	}
	if one, two := finding("one"), finding("two"); one.LiveSum == two.LiveSum || one.DesiredSum != two.DesiredSum {
		t.Errorf("got %+v and %+v", one, two)
	}
}

func TestRedact(t *testing.T) {
	in := pair(secret+"stringData: {pin: hush}", "{}")
	invalid := apierrors.NewInvalid(schema.GroupKind{Kind: "Secret"}, "login", field.ErrorList{
		field.Invalid(field.NewPath("data").Key("pin"), "an old hush", "hush is too short"),
		field.Invalid(field.NewPath("hush"), "", ""),
	})
	denied := &apierrors.StatusError{ErrStatus: metav1.Status{Code: 400, Reason: "hush", Message: `admission webhook "a" denied the request: hush`}}
	for err, want := range map[error]string{
		invalid:                          "status 422 Invalid, field data[pin], is invalid, Invalid value (",
		fmt.Errorf("apply: %w", denied):  "status 400, admission webhook, denied the request (",
		errors.New("hush: no such host"): "no such host (",
		errors.New("hush"):               "the message is withheld",
	} {
		if got := compare.RedactError(err, in); !strings.HasPrefix(got, want) || strings.Contains(got, "hush") {
			t.Errorf("%v became %q, want %q", err, got, want)
		}
	}
	plain := pair(configMap+"data: {color: blue}", "{}")
	if got := compare.Redact("blue", plain); got != "blue" {
		t.Errorf("a ConfigMap's value became %q", got)
	}
	named := pair(deployment+"spec: {env: [{name: DB_PASSWORD, value: hush}]}", `spec: {env: [{name: DB_PASSWORD, value: 'hush"old'}]}`)
	if got := compare.Redact(`Invalid value: EnvVar{Value:"hush\"old"}, not hush`, named); got != `Invalid value: EnvVar{Value:"(hidden)"}, not (hidden)` {
		t.Errorf("a message that quotes a credential without its name became %q", got)
	}
	if plain.Sensitive = [][]string{{"data", "color"}}; strings.Contains(compare.Redact("blue", plain), "blue") {
		t.Error("a sensitive value was kept")
	}
}

// shown is all of a verdict that some output prints.
func shown(result compare.Result, err error) string {
	text := fmt.Sprint(err, result.Tolerated, result.UnusedRules, result.NoWrite)
	for _, p := range result.Problems {
		text += p.Message
	}
	for _, f := range result.Findings {
		text += fmt.Sprintf(" %s %s %s %s", f.Path, f.Desired, f.Live, f.Hint)
	}
	return text
}

// TestBrokenSecretsShowNoValue makes the slips of a hand in a Secret's manifest.
func TestBrokenSecretsShowNoValue(t *testing.T) {
	const marker = "MARKER"
	whole := strings.Split(`metadata:
  name: login
  labels:
    team: shop
  annotations:
    driftd.io/ignore-paths: |
      .data.other
type: Opaque
stringData:
  password: MARKER
  config: |
    user: MARKER
    MARKER=1: x
  pin: MARKER MARKER
data:
  token: MARKER00`, "\n")
	slips := []func(line string) string{
		func(line string) string { return "  " + line },
		func(line string) string { return "    " + line },
		func(line string) string { return strings.TrimPrefix(line, "  ") },
		func(line string) string { return strings.TrimLeft(line, " ") },
		func(line string) string { return strings.Replace(line, ": ", ":", 1) },
		func(line string) string { return strings.Replace(line, ":", "", 1) },
		func(line string) string { return strings.Replace(line, "a", "A", 1) },
		func(line string) string { return strings.Replace(line, "  ", "  - ", 1) },
		func(string) string { return "" },
	}
	in := pair(secret, "metadata: {labels: {team: shop}}\ntype: Opaque\ndata: {password: MARKER11, extra: MARKER22}")
	random, compared := rand.New(rand.NewPCG(1, 2)), 0
	for range 3000 {
		lines := slices.Clone(whole)
		for range 1 + random.IntN(2) {
			slip, from := slips[random.IntN(len(slips))], random.IntN(len(lines))
			for i := from; i < min(len(lines), from+1+random.IntN(2)*random.IntN(8)); i++ {
				lines[i] = slip(lines[i])
			}
		}
		text := secret + strings.Join(lines, "\n")
		var err error
		if in.Desired, err = yaml.YAMLToJSON([]byte(text)); err != nil {
			continue
		}
		compared++
		if got := shown(compare.New(compare.Options{Strict: true}).Compare(in)); strings.Contains(got, marker) || strings.Contains(got, encoded(marker)) {
			t.Fatalf("%s\n\nshows %s", text, got)
		}
	}
	if compared < 500 {
		t.Errorf("only %d manifests were YAML", compared)
	}
}

func TestSensitiveValuesAreMasked(t *testing.T) {
	const pod = "spec: {template: {spec: {containers: [{name: a, image: %s, args: [x, %s], env: [{name: %s, value: v}, {name: B, value: %s}]}]}}}"
	container := []string{"spec", "template", "spec", "containers", "0"}
	in := pair(deployment+"metadata: {labels: {hush-key: a}}\n"+fmt.Sprintf(pod, "new", "hush", "hush", "hush"),
		"metadata: {labels: {hush-old: a}}\n"+fmt.Sprintf(pod, "old", "hush-old", "hush-old", "hush-old"))
	in.Sensitive = [][]string{
		slices.Concat(container, []string{"args", "1"}), slices.Concat(container, []string{"env", "0", "name"}),
		slices.Concat(container, []string{"env", "1", "value"}), {"metadata", "labels"},
	}
	const path = `modified .spec.template.spec.containers[name="a"]`
	result := judge(t, compare.Options{Strict: true}, in,
		"modified .metadata.labels", path+".args", path+`.env[name="B"].value`, path+".env[0]", path+".image")
	if text := shown(result, nil); strings.Contains(text, "hush") || !strings.Contains(text, `"new" "old"`) || result.NoWrite == "" {
		t.Errorf("got %s", text)
	}

	in.Sensitive = [][]string{{}}
	if text := shown(compare.New(compare.Options{}).Compare(in)); strings.Contains(text, `"hush`) || strings.Contains(text, `"new"`) {
		t.Errorf("with the whole object sensitive, got %s", text)
	}
}
