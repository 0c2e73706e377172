package compare_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/driftd/driftd/internal/knowntools"
	"github.com/driftd/driftd/pkg/compare"
	"github.com/driftd/driftd/pkg/object"
)

const widget = "apiVersion: example.com/v1\nkind: Widget\n"

func TestExtrasInsideAnAtomicList(t *testing.T) {
	const declared = "[{name: a, args: [x], weight: 1}, {name: b}]"
	for name, c := range map[string]struct {
		live, who string
		strict    bool
		drift     bool
	}{
		"items around the declared":  {live: "[{name: z}, {name: a, args: [x], weight: 1}, {name: c}, {name: b}]", who: "operator"},
		"a field in an item":         {live: "[{name: a, args: [x], weight: 1}, {name: b, port: 80}]", who: "operator"},
		"strict":                     {live: "[{name: a, args: [x], weight: 1}, {name: b, port: 80}]", who: "operator", strict: true, drift: true},
		"by a person":                {live: "[{name: a, args: [x], weight: 1}, {name: b, port: 80}]", who: "k9s", drift: true},
		"by a deployer":              {live: "[{name: a, args: [x], weight: 1}, {name: b}, {name: c}]", who: "helm", drift: true},
		"out of order":               {live: "[{name: b}, {name: a, args: [x], weight: 1}, {name: c}]", who: "operator", drift: true},
		"beside a change":            {live: "[{name: a, args: [x], weight: 2}, {name: b}, {name: c}]", who: "operator", drift: true},
		"another scalar":             {live: "[{name: a, args: [x, z], weight: 1}, {name: b}]", who: "operator", drift: true},
		"privilege":                  {live: "[{name: a, args: [x], weight: 1}, {name: b, command: [sh]}]", who: "operator", drift: true},
		"what a controller changes":  {live: "[{name: a, args: [x], weight: 1, rollouts-pod-template-hash: c}, {name: b, resources: {}}]", who: "rollouts-controller"},
		"what it only writes back":   {live: "[{name: a, args: [z], weight: 1}, {name: b}]", who: "rollouts-controller", drift: true},
		"a leftover that it carries": {live: "[{name: a, args: [x], weight: 1}, {name: b}, {name: c}]", who: "rollouts-controller", drift: true},
	} {
		t.Run(name, func(t *testing.T) {
			in := pair(widget+"spec: {containers: "+declared+"}", "spec: {containers: "+c.live+"}", entry(c.who, `f:spec: {"f:containers": {}}`))
			// A kind with no schema may have defaults that nobody publishes, so give it one.
			in.Schema = widgetSchema
			var want []string
			if c.drift {
				want = append(want, "modified .spec.containers "+c.who)
			}
			result := judge(t, compare.Options{Strict: c.strict}, in, want...)
			if unlisted := slices.ContainsFunc(result.Tolerated, func(t compare.Tolerated) bool { return t.Unlisted }); unlisted != (c.who == "operator" && !c.drift) {
				t.Errorf("tolerated %+v", result.Tolerated)
			}
		})
	}
}

func TestRolloutsShiftsOnlyTheWeightsOfRoutes(t *testing.T) {
	for spec, drift := range map[string]bool{
		"http: [{route: [{weight: %d}]}]":                                    false,
		"tls: [{route: [{weight: %d}]}]":                                     false,
		"rules: [{backendRefs: [{weight: %d}]}]":                             false,
		"routes: [{weight: %d, timeout: 1s}]":                                false,
		"routes: [{backends: [{weight: %d}]}]":                               false,
		"routes: [{grpcRoute: {action: {weightedTargets: [{weight: %d}]}}}]": false,
		"backends: [{weight: %d}]":                                           false,
		"weighted: {services: [{weight: %d}]}":                               false,
		"to: {weight: %d}":                                                   false,
		"weight: %d":                                                         true,
		"strategy: {canary: {steps: [{experiment: {weight: %d}}]}}":          true,
		"template: {spec: {affinity: {nodeAffinity: [{weight: %d}]}}}":       true,
	} {
		field, _, _ := strings.Cut(spec, ":")
		owned := map[string]string{
			"weighted": `{"f:services": {}}`, "to": `{"f:weight": {}}`, "strategy": `{"f:canary": {"f:steps": {}}}`,
			"template": `{"f:spec": {"f:affinity": {"f:nodeAffinity": {}}}}`,
		}[field]
		if owned == "" {
			owned = "{}"
		}
		body := "spec: {" + spec + "}"
		in := pair(widget+fmt.Sprintf(body, 100), fmt.Sprintf(body, 80), entry("rollouts-controller", `f:spec: {"f:`+field+`": `+owned+`}`))
		in.Schema = widgetSchema
		if got := findings(must(compare.New(compare.Options{}).Compare(in))); (len(got) > 0) != drift {
			t.Errorf("%s: got %q", spec, got)
		}
	}
}

func TestWeightsShiftBehindAManagedRoute(t *testing.T) {
	const route = "{route: [{destination: {host: stable}, weight: %d}, {destination: {host: canary}, weight: %d}]}"
	in := pair("apiVersion: networking.istio.io/v1\nkind: VirtualService\n"+fmt.Sprintf("spec: {http: ["+route+"]}", 100, 0),
		fmt.Sprintf("spec: {http: [{name: mirror, route: [{destination: {host: canary}}]}, "+route+"]}", 80, 20),
		entry("rollouts-controller", `f:spec: {"f:http": {}}`))
	in.Schema = widgetSchema
	judge(t, compare.Options{}, in, "modified .spec.http rollouts-controller")
	in.Handovers = []compare.Handover{{Target: in.ID, By: object.ID{Group: "argoproj.io", Kind: "Rollout"}, Tool: "Argo Rollouts", Item: "mirror"}}
	judge(t, compare.Options{}, in)
}

func TestAToolFromOptions(t *testing.T) {
	c := compare.New(compare.Options{Tools: []knowntools.Tool{{
		Name: "Tuner", Controllers: []string{"tuner"}, Hooks: []knowntools.Mark{{Key: "tuner/hook"}},
		Changes: []knowntools.Change{{Kinds: []string{"ConfigMap"}, Paths: []string{".data.a"}, When: []knowntools.Mark{{Key: "tuner/on"}}}},
	}}})
	compareWith := func(annotation string, handovers ...compare.Handover) compare.Result {
		metadata := "metadata: {annotations: {" + annotation + ": x}}\n"
		in := pair(configMap+metadata+"data: {a: x, b: x}", metadata+"data: {a: z, b: z}", entry("tuner", `f:data: {"f:a": {}, "f:b": {}}`))
		in.Handovers = handovers
		return must(c.Compare(in))
	}
	if r := compareWith("other"); len(r.Findings) != 2 || r.Findings[0].Class != compare.Controller {
		t.Errorf("with no mark, got %+v", r)
	}
	handovers := c.Handovers(object.ID{Kind: "Namespace", Name: "shop"}, declared("metadata: {annotations: {tuner/on: x}}"))
	for _, r := range []compare.Result{compareWith("tuner/on"), compareWith("other", handovers...)} {
		if !slices.Equal(findings(r), []string{"modified .data.b tuner"}) || !r.Tolerated[0].HandedOver {
			t.Errorf("with the mark, got %+v", r)
		}
	}
	if r := compareWith("tuner/hook"); len(r.Findings) > 0 || r.NoWrite == "" {
		t.Errorf("a hook gives %+v", r)
	}
}

func TestClaims(t *testing.T) {
	canary := object.ID{Group: "flagger.app", Kind: "Canary", Namespace: "shop", Name: "slow"}
	var got []string
	for _, handover := range compare.New(compare.Options{}).Handovers(canary, declared("spec: {targetRef: {name: web}, service: {name: front}}")) {
		got = append(got, handover.Target.String())
	}
	want := []string{"Deployment shop/web", "DaemonSet shop/web", "Service shop/front", "VirtualService shop/front", "HTTPRoute shop/front", "Service shop/web"}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("targets (-want +got):\n%s", diff)
	}
}

func TestAnAdditionToAPatchStaysDriftWhileARepairHoldsIt(t *testing.T) {
	const merge = "metadata: {annotations: {kustomize.toolkit.fluxcd.io/ssa: Merge}}\n"
	for who, want := range map[string][]string{"helm": nil, "driftd-repair": {"added .data.b driftd-repair"}} {
		in := pair(configMap+merge+"data: {a: x}", merge+"data: {a: x, b: x}", entry(who, `f:data: {"f:b": {}}`))
		judge(t, compare.Options{}, in, want...)
	}
}

func TestWhatMustNotBeWritten(t *testing.T) {
	const (
		createOnly = "metadata: {annotations: {kustomize.toolkit.fluxcd.io/ssa: IfNotPresent}}\n"
		cipher     = "'ENC[AES256_GCM,data:eA==]'"
		account    = "apiVersion: v1\nkind: Service\nspec: {externalName: key-%s}"
	)
	generated := secret + "data: {a: " + encoded("A=ENC[AES256_GCM,data:eA==]") + "}"
	for name, c := range map[string]struct {
		desired, live string
		want          []string
		noWrite       bool
	}{
		"create-only, absent":     {configMap + createOnly, "null", []string{"missing"}, false},
		"create-only, changed":    {configMap + createOnly + "data: {a: x, b: x}", createOnly + "data: {a: z}", nil, true},
		"encrypted, absent":       {secret + "data: {a: " + cipher + "}\nsops: {mac: x}", "null", []string{"missing"}, true},
		"encrypted, present":      {secret + "data: {a: " + cipher + "}\nsops: {mac: x}", "data: {a: eA==}", nil, true},
		"generated from a cipher": {generated, "data: {a: eA==}", nil, true},
		"its name, another hash":  {fmt.Sprintf(account, "2222222222"), "spec: {externalName: key-4444444444}", nil, false},
		"its name, another name":  {fmt.Sprintf(account, "2222222222"), "spec: {externalName: own-4444444444}", []string{"modified .spec.externalName"}, true},
		"its name, absent":        {fmt.Sprintf(account, "2222222222"), "null", []string{"missing"}, true},
		"a plain Secret's name":   {fmt.Sprintf(account, "5555555555"), "spec: {externalName: key-4444444444}", []string{"modified .spec.externalName"}, false},
	} {
		t.Run(name, func(t *testing.T) {
			in := pair(c.desired, c.live)
			in.EncryptedSecrets = []string{"key-2222222222"}
			if result := judge(t, compare.Options{}, in, c.want...); (result.NoWrite != "") != c.noWrite || len(result.Problems) > 0 {
				t.Errorf("got %+v", result)
			}
			if _, err := compare.Declared(in); (err != nil) != (compare.IsEncrypted(in.Desired) && in.Live == nil) {
				t.Errorf("Declared gives %v", err)
			}
		})
	}
}

func TestSteps(t *testing.T) {
	const pod = "spec: {template: {spec: {containers: [%s]}}}"
	for _, c := range []struct {
		desired, live string
		want          []string
	}{
		{deployment + fmt.Sprintf(pod, "{name: a}, {name: b, image: x}"), fmt.Sprintf(pod, "{name: b, image: z}, {name: a}"), []string{"spec/template/spec/containers/1/image"}},
		{deployment + fmt.Sprintf(pod, "{name: a}"), fmt.Sprintf(pod, "{name: b}, {name: a, tty: true}"), []string{"spec/template/spec/containers/0", "spec/template/spec/containers"}},
		{secret + "data: {a: eA==}\nstringData: {b: x}", "data: {c: eA==}", []string{"data/a", "stringData/b", "data"}},
		{secret + "stringData: {b: x}", "data: {b: eA==, c: eA==}", []string{"stringData"}},
	} {
		var got []string
		for _, f := range must(compare.New(compare.Options{Strict: true}).Compare(pair(c.desired, c.live))).Findings {
			got = append(got, strings.Join(f.Steps, "/"))
		}
		if !slices.Equal(got, c.want) {
			t.Errorf("%s: got %q, want %q", c.desired, got, c.want)
		}
	}
}

func TestRuleFields(t *testing.T) {
	const pod = "spec: {%s template: {spec: {containers: [%s]}}}"
	in := pair(deployment+fmt.Sprintf(pod, "", "{name: a, image: x, args: [p, q]}, {name: b, image: x, args: [p, q]}"),
		fmt.Sprintf(pod, "replicas: 3,", "{name: b, image: z, args: [z, z]}, {name: a, image: z, args: [p, z]}"))
	const containers = "spec/template/spec/containers/"
	var rule compare.Rule
	for _, steps := range []string{"spec/replicas", containers + "0/image", containers + "0/args/1", containers + "1/args/1", containers + "7"} {
		rule.Fields = append(rule.Fields, strings.Split(steps, "/"))
	}
	in.Rules = []compare.Rule{rule}
	judge(t, compare.Options{}, in,
		`modified .spec.template.spec.containers[name="b"].args`, `modified .spec.template.spec.containers[name="b"].image`)
	in.Live = nil
	judge(t, compare.Options{}, in, "missing")
}

func TestPullPolicyAfterAReplace(t *testing.T) {
	const pod = "spec: {template: {spec: {containers: [{name: a, image: 'app:1'%s}]}}}"
	owns := func(field string) string {
		return `f:spec: {f:template: {f:spec: {f:containers: {'k:{"name":"a"}': {"f:` + field + `": {}}}}}}`
	}
	release, replace := entry("helm", owns("image")), entry("kubectl-replace", owns("imagePullPolicy"))
	input := func() compare.Input {
		return pair(deployment+fmt.Sprintf(pod, ""), fmt.Sprintf(pod, ", imagePullPolicy: Always"), release, replace)
	}
	judge(t, compare.Options{}, input(), `added .spec.template.spec.containers[name="a"].imagePullPolicy kubectl-replace`)
	release.Unix++ // The image has been set since, so the policy may be the default of a replaced :latest.
	judge(t, compare.Options{}, input())
}

func TestTolerationMergedByARuntimeClass(t *testing.T) {
	const pod, declared = "apiVersion: v1\nkind: Pod\n", "spec: {runtimeClassName: a, tolerations: [{key: gpu, value: big}]}"
	judge(t, compare.Options{}, pair(pod+declared, "spec: {runtimeClassName: a, tolerations: [{key: gpu, operator: Exists}]}"))
	judge(t, compare.Options{}, pair(pod+declared, "spec: {runtimeClassName: a, tolerations: [{key: arm, operator: Exists}]}"), "modified .spec.tolerations")
}

var widgetSchema = func() *compare.Schema {
	kind := schema.GroupVersionKind{Group: "example.com", Version: "v1", Kind: "Widget"}
	return must(compare.ParseSchemas(toJSON(`components: {schemas: {com.example.v1.Widget: {
		type: object, x-kubernetes-preserve-unknown-fields: true,
		x-kubernetes-group-version-kind: [{group: example.com, version: v1, kind: Widget}]}}}`), []schema.GroupVersionKind{kind}))[kind]
}()

func TestKnativesWebhookFillsInAContainer(t *testing.T) {
	const (
		kind     = "apiVersion: serving.knative.dev/v1\nkind: Service\n"
		pod      = "spec: {template: {spec: {containers: [{image: a%s}]}}}"
		defaults = ", name: user-container, resources: {}, readinessProbe: {successThreshold: 1, tcpSocket: {port: 0}}"
	)
	for extra, drift := range map[string]bool{"": false, ", args: [old]": true} {
		in := pair(kind+fmt.Sprintf(pod, ""), fmt.Sprintf(pod, defaults+extra), entry("helm Apply", `f:spec: {f:template: {f:spec: {f:containers: {}}}}`))
		in.Schema = widgetSchema
		if got := findings(must(compare.New(compare.Options{}).Compare(in))); (len(got) > 0) != drift {
			t.Errorf("with %q, got %q", extra, got)
		}
	}
}

func TestStepsInALongList(t *testing.T) {
	var ports []string
	for i := range 40 {
		ports = append(ports, fmt.Sprintf("{port: %d, protocol: TCP, name: p}", i+1))
	}
	declared := "spec: {ports: [" + strings.Join(ports, ", ") + "]}"
	in := pair(service+declared, strings.Replace(declared, "30, protocol: TCP, name: p", "30, protocol: TCP, name: q", 1))
	f := judge(t, compare.Options{}, in, `modified .spec.ports[port=30,protocol="TCP"].name`).Findings[0]
	if got := strings.Join(f.Steps, "/"); got != "spec/ports/29/name" {
		t.Errorf("got %s", got)
	}
}

func TestImageUpdaterNeedsItsAnnotation(t *testing.T) {
	const application = "apiVersion: argoproj.io/v1alpha1\nkind: Application\n"
	updater := entry("argocd-image-updater", `f:spec: {"f:source": {"f:kustomize": {"f:images": {}}}}`)
	for key, want := range map[string][]string{
		"argocd-image-updater.argoproj.io/image-list": nil,
		"team": {"modified .spec.source.kustomize.images argocd-image-updater"},
	} {
		body := "metadata: {annotations: {" + key + ": app}}\nspec: {source: {kustomize: {images: [app:%d]}}}"
		judge(t, compare.Options{}, pair(application+fmt.Sprintf(body, 1), fmt.Sprintf(body, 2), updater), want...)
	}
}

func TestClaimsOnListItems(t *testing.T) {
	rollout := object.ID{Group: "argoproj.io", Kind: "Rollout", Namespace: "shop", Name: "web"}
	const services = "istio: {virtualServices: [{name: in}, {name: out}]}"
	for routing, want := range map[string][]string{
		services: nil,
		services + ", managedRoutes: [{name: a}, {name: b}]":              {"in a", "in b", "out a", "out b"},
		"istio: {virtualService: {name: in}}, managedRoutes: [{name: a}]": {"in a"},
		"istio: [7, null], managedRoutes: text":                           nil,
	} {
		var got []string
		for _, handover := range compare.New(compare.Options{}).Handovers(rollout, declared("spec: {strategy: {canary: {trafficRouting: {"+routing+"}}}}")) {
			got = append(got, handover.Target.Name+" "+handover.Item)
		}
		if !slices.Equal(got, want) {
			t.Errorf("%s: got %q, want %q", routing, got, want)
		}
	}
}

func TestARolloutNamesAVirtualServiceInAnotherNamespace(t *testing.T) {
	rollout := object.ID{Group: "argoproj.io", Kind: "Rollout", Namespace: "shop", Name: "web"}
	got := compare.New(compare.Options{}).Handovers(rollout,
		declared("spec: {strategy: {canary: {trafficRouting: {managedRoutes: [{name: beta}], istio: {virtualService: {name: web.mesh}}}}}}"))
	if len(got) != 1 || got[0].Target.String() != "VirtualService mesh/web" {
		t.Errorf("got %+v", got)
	}
}

func declared(text string) func() []byte { return func() []byte { return toJSON(text) } }
