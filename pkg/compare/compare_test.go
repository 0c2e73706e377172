package compare_test

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"unique"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/yaml"

	"github.com/driftd/driftd/pkg/compare"
	"github.com/driftd/driftd/pkg/object"
)

func toJSON(text string) []byte { return must(yaml.YAMLToJSON([]byte(text))) }

// entry makes an entry of managedFields from "NAME [Apply] [status]" and fieldsV1 as YAML.
func entry(who, fields string) object.Manager {
	words := strings.Fields(who)
	m := object.Manager{Name: words[0], Operation: "Update", Unix: 100, Fields: unique.Make(string(toJSON(fields)))}
	if slices.Contains(words, "Apply") {
		m.Operation = "Apply"
	}
	if slices.Contains(words, "status") {
		m.Subresource = "status"
	}
	return m
}

const (
	configMap  = "apiVersion: v1\nkind: ConfigMap\n"
	secret     = "apiVersion: v1\nkind: Secret\n"
	deployment = "apiVersion: apps/v1\nkind: Deployment\n"
	service    = "apiVersion: v1\nkind: Service\n"
)

// pair makes an Input from YAML.
func pair(desired, live string, managers ...object.Manager) compare.Input {
	in := input(toJSON(desired), toJSON(live))
	for _, m := range managers {
		m.APIVersion = in.APIVersion
		in.Live.Managers = append(in.Live.Managers, m)
	}
	return in
}

func judge(t *testing.T, options compare.Options, in compare.Input, want ...string) compare.Result {
	t.Helper()
	result := must(compare.New(options).Compare(in))
	if diff := cmp.Diff(append([]string{}, want...), findings(result)); diff != "" {
		t.Errorf("findings (-want +got):\n%s", diff)
	}
	return result
}

func TestOwnershipDecides(t *testing.T) {
	for _, c := range []struct {
		who                     string
		modified, added, strict bool
	}{
		{"kubectl-edit", true, true, true},
		{"helm", true, true, true},
		{"driftd-repair Apply", true, true, true},
		{"some-operator", true, false, true},
		{"before-first-apply", true, false, true},
		{"kube-controller-manager", true, false, false},
		{"some-operator status", false, false, false},
	} {
		for strict, added := range map[bool]bool{false: c.added, true: c.strict} {
			t.Run(fmt.Sprint(c.who, "/strict=", strict), func(t *testing.T) {
				in := pair(configMap+"data: {a: x}", "data: {a: z, b: z}", entry(c.who, `f:data: {"f:a": {}, "f:b": {}}`))
				name := strings.TrimPrefix(strings.Fields(c.who)[0], "before-first-apply")
				var want []string
				if c.modified {
					want = append(want, strings.TrimSpace("modified .data.a "+name))
				}
				if added {
					want = append(want, strings.TrimSpace("added .data.b "+name))
				}
				if result := judge(t, compare.Options{Strict: strict}, in, want...); len(result.Tolerated)+len(want) != 2 {
					t.Errorf("a difference is neither found nor tolerated: %+v", result)
				}
			})
		}
	}
}

func TestLatestOwnerIsNamed(t *testing.T) {
	early, late := entry("kubectl-edit", `f:data: {"f:a": {}}`), entry("helm Apply", `f:data: {"f:a": {}}`)
	judge(t, compare.Options{}, pair(configMap, "data: {a: x}", early, late), "added .data.a kubectl-edit")
	late.Unix++
	f := judge(t, compare.Options{}, pair(configMap, "data: {a: x}", early, late), "added .data.a helm").Findings[0]
	if f.Class != compare.Deployer || f.Time.Unix() != late.Unix || f.Desired != nil || string(f.Live) != `"x"` {
		t.Errorf("got %+v", f)
	}
}

func TestClassify(t *testing.T) {
	c := compare.New(compare.Options{Managers: compare.Managers{Controllers: []string{"agent", "mesh-*"}}})
	for who, want := range map[string]compare.Class{
		"kubectl": compare.Person, "kubectl Apply": compare.Deployer, "Headlamp 0.30": compare.Person,
		"pulumi-kubernetes-1a2b Apply": compare.Deployer, "helm status": compare.Controller,
		"agent": compare.Controller, "mesh-injector": compare.Controller,
		"kubectl.exe": compare.Person, "kubectl_v1.30": compare.Person, "helm.exe": compare.Deployer, "oc": compare.Person,
		"flux": compare.Person, "flux Apply": compare.Deployer, "kubectl-client-side-apply": compare.Deployer,
		"helmfile": compare.Unlisted, "ancient-changes": compare.Nobody,
	} {
		if got := c.Classify(entry(who, "{}")); got != want {
			t.Errorf("%s is %q, want %q", who, got, want)
		}
	}
}

func TestAutoscalers(t *testing.T) {
	hpa := []compare.Autoscaler{{Kind: "HorizontalPodAutoscaler", Name: "web", Min: 2, Max: 5}}
	keda := []compare.Autoscaler{{Kind: "ScaledObject", Name: "web", Max: 8}}
	for name, c := range map[string]struct {
		count            int
		owner            string
		autoscalers      []compare.Autoscaler
		unreadable       bool
		drift, undecided bool
	}{
		"no autoscaler":                    {count: 4, drift: true},
		"at the lower bound":               {count: 2, autoscalers: hpa},
		"at the upper bound":               {count: 5, autoscalers: hpa, owner: "kubectl"},
		"above the bounds":                 {count: 6, autoscalers: hpa, drift: true},
		"zero":                             {count: 0, autoscalers: hpa, drift: true},
		"zero under KEDA":                  {count: 0, autoscalers: keda},
		"above KEDA's bounds":              {count: 9, autoscalers: keda, drift: true},
		"asleep under kube-green":          {count: 0, owner: "kube-green"},
		"unreadable":                       {count: 4, unreadable: true, undecided: true},
		"unreadable, person":               {count: 4, unreadable: true, owner: "kubectl", drift: true},
		"unreadable, controller":           {count: 4, unreadable: true, owner: "kube-controller-manager", undecided: true},
		"a controller, with no autoscaler": {count: 4, owner: "kube-controller-manager", drift: true},
		"a controller, under new bounds":   {count: 9, owner: "kube-controller-manager", autoscalers: hpa},
	} {
		for change, declared := range map[string]string{"modified": "spec: {replicas: 3}", "added": "spec: {}"} {
			t.Run(name+"/"+change, func(t *testing.T) {
				in := pair(deployment+declared, fmt.Sprintf("spec: {replicas: %d}", c.count))
				if c.owner != "" {
					in.Live.Managers = []object.Manager{entry(c.owner, `f:spec: {"f:replicas": {}}`)}
				}
				in.Autoscalers, in.AutoscalersUnreadable = c.autoscalers, c.unreadable
				var want []string
				if c.drift {
					want = append(want, strings.TrimSpace(change+" .spec.replicas "+c.owner))
				}
				if result := judge(t, compare.Options{}, in, want...); result.Undecided != c.undecided {
					t.Errorf("Undecided is %v", result.Undecided)
				}
			})
		}
	}
}

func TestNewerServer(t *testing.T) {
	// The schema of a server that has a field which client-go lacks.
	kind := schema.GroupVersionKind{Group: "apps", Version: "v1", Kind: "Deployment"}
	document := bytes.Replace(openAPI, []byte(`"subdomain":{`), []byte(`"novelty":{"type":"string"},"subdomain":{`), 1)
	newer := must(compare.ParseSchemas(document, []schema.GroupVersionKind{kind}))[kind]

	for name, c := range map[string]struct {
		field, value, who string
		minor             int
		tolerated         bool
	}{
		"a new field":                    {"novelty", "x", "helm", 99, true},
		"on a server that is no newer":   {"novelty", "x", "helm", 37, false},
		"owned by a person":              {"novelty", "x", "kubectl-edit", 99, false},
		"sent by an apply":               {"novelty", "x", "helm Apply", 99, false},
		"an old field with no default":   {"hostPID", "true", "helm", 99, false},
		"an old field with a default":    {"dnsPolicy", "None", "helm", 99, false},
		"an old field, one version past": {"hostNetwork", "true", "kubectl-client-side-apply", 35, false},
	} {
		t.Run(name, func(t *testing.T) {
			const pod = "spec: {selector: {}, template: {spec: {containers: []%s}}}"
			in := pair(deployment+fmt.Sprintf(pod, ""), fmt.Sprintf(pod, ", "+c.field+": "+c.value),
				entry(c.who, `{"f:spec": {"f:template": {"f:spec": {"f:`+c.field+`": {}}}}}`))
			in.Schema, in.ServerMinor = newer, c.minor
			var want []string
			if !c.tolerated {
				want = append(want, "added .spec.template.spec."+c.field+" "+strings.Fields(c.who)[0])
			}
			judge(t, compare.Options{}, in, want...)
		})
	}
}

func TestNoSchema(t *testing.T) {
	const desired = service + "spec: {publishNotReadyAddresses: false, ports: [{port: 80}]}"
	deployer := entry("helm", `f:spec: {"f:type": {}, "f:ports": {'k:{"port":80,"protocol":"TCP"}': {".": {}, "f:port": {}}}}`)
	in := pair(desired, "spec: {type: ClusterIP, ports: [{port: 80, protocol: TCP}]}", deployer)
	in.Schema = nil
	judge(t, compare.Options{}, in)

	editor := entry("k9s", `f:spec: {"f:ports": {'k:{"port":80,"protocol":"TCP"}': {"f:name": {}}}}`)
	in = pair(desired, "spec: {type: ClusterIP, ports: [{port: 80, protocol: TCP, name: web}]}", deployer, editor)
	in.Schema = nil
	judge(t, compare.Options{}, in, "modified .spec.ports k9s")
}

func TestQuantities(t *testing.T) {
	for _, c := range []struct {
		declared, live string
		same           bool
	}{
		{"0.5", "500m", true}, {"1e3", "1k", true}, {"'1e3'", "'1e3'", true}, {"1024Mi", "1Gi", true}, {"0.0001", "1m", true},
		{"1G", "1Gi", false}, {"100m", "101m", false}, {"lots", "'1'", false}, {"'1e999999999'", "'1'", false},
	} {
		const spec = "spec: {template: {spec: {overhead: {cpu: %s}}}}"
		result := must(compare.New(compare.Options{}).Compare(pair(deployment+fmt.Sprintf(spec, c.declared), fmt.Sprintf(spec, c.live))))
		if same := len(result.Findings) == 0; same != c.same {
			t.Errorf("%s and %s are the same: %v", c.declared, c.live, same)
		}
	}
}

func TestUnknownFields(t *testing.T) {
	const desired = deployment + "metadata: {lables: {a: b}}\nspec: {replcas: 2, wholly: new, template: {spec: {containers: [{name: a}, {name: b, Image: x}]}}}"
	want := []compare.Problem{
		{Reason: "UnknownField", Message: `unknown field .metadata.lables; did you mean "labels"?`, Steps: []string{"metadata", "lables"}},
		{Reason: "UnknownField", Message: `unknown field .spec.replcas; did you mean "replicas"?`, Steps: []string{"spec", "replcas"}},
		{
			Reason: "UnknownField", Message: `unknown field .spec.template.spec.containers[name="b"].Image; did you mean "image"?`,
			Steps: []string{"spec", "template", "spec", "containers", "1", "Image"},
		},
		{Reason: "UnknownField", Message: "unknown field .spec.wholly", Steps: []string{"spec", "wholly"}},
	}
	in := pair(desired, "spec: {template: {spec: {containers: [{name: a}, {name: b}]}}}")
	if diff := cmp.Diff(want, judge(t, compare.Options{}, in).Problems); diff != "" {
		t.Errorf("problems (-want +got):\n%s", diff)
	}

	// The server has the field, so it is the schema that is behind.
	in = pair(deployment+"spec: {wholly: new}", "spec: {wholly: other}")
	if problems := judge(t, compare.Options{}, in, "modified .spec.wholly").Problems; problems != nil {
		t.Errorf("got %v", problems)
	}
}

func TestDeclared(t *testing.T) {
	for desired, want := range map[string]string{
		secret + "data: {a: eA==, b: eA==}\nstringData: {b: z}\ntypo: 1":                secret + "data: {a: eA==, b: eg==}",
		service + "spec: {clusterIP: '', ports: [{port: 80, nodePort: 0}]}\nstatus: {}": service + "spec: {ports: [{port: 80, protocol: TCP}]}",
		deployment + "spec: {template: {spec: {containers: [{name: a, env: [{name: A, value: x}, {name: A, value: z}]}]}}}": deployment +
			"spec: {template: {spec: {containers: [{name: a, env: [{name: A, value: z}]}]}}}",
	} {
		if diff := cmp.Diff(must(object.Decode(toJSON(want))), must(compare.Declared(pair(desired, "{}")))); diff != "" {
			t.Errorf("%s\n(-want +got):\n%s", desired, diff)
		}
	}
}

func TestAnIgnoredFieldOfARepeatedItem(t *testing.T) {
	aliases := "spec: {template: {spec: {hostAliases: [{ip: a, hostnames: [%s]}, {ip: a, hostnames: [cache]}]}}}"
	in := pair(deployment+fmt.Sprintf(aliases, "db"), fmt.Sprintf(aliases, "bank"))
	judge(t, compare.Options{}, in, `modified .spec.template.spec.hostAliases[ip="a"]`)
	rule := compare.Rule{Paths: []compare.Pattern{must(compare.ParsePattern(`.spec.template.spec.hostAliases[ip="a"].hostnames`))}}
	judge(t, compare.Options{Rules: []compare.Rule{rule}}, in)
}

func TestDryRun(t *testing.T) {
	in := pair(configMap+"data: {rewritten: a, stale: a, stripped: a}", "data: {rewritten: b, stale: b, extra: b}",
		entry("helm", `f:data: {"f:rewritten": {}, "f:stale": {}, "f:extra": {}}`))
	if !judge(t, compare.Options{}, in,
		"added .data.extra helm", "modified .data.rewritten helm", "modified .data.stale helm", "removed .data.stripped").Confirmable {
		t.Error("not Confirmable")
	}
	in.DryRun = must(object.ParseLive(toJSON("data: {rewritten: b, stale: a, extra: b}")))
	judge(t, compare.Options{}, in, "added .data.extra helm", "modified .data.stale helm")
}

func TestAnObjectThatIsBeingDeletedIsMissing(t *testing.T) {
	const deleted = `metadata: {deletionTimestamp: "2026-01-05T09:30:00Z"}`
	result := judge(t, compare.Options{}, pair(configMap+"data: {a: x}", deleted), "missing")
	if len(result.Tolerated) != 1 || result.Tolerated[0].Path.String() != ".metadata.deletionTimestamp" {
		t.Errorf("tolerated %v", result.Tolerated)
	}
	judge(t, compare.Options{}, pair("apiVersion: batch/v1\nkind: Job\nspec: {ttlSecondsAfterFinished: 1}", deleted))
}

func TestCountUnderAnotherName(t *testing.T) {
	scaler := entry("kubectl", `f:spec: {"f:size": {}}`)
	scaler.Subresource = "scale"
	in := pair("apiVersion: example.com/v1\nkind: Pool\nspec: {size: 1}", "spec: {size: 3}", scaler)
	judge(t, compare.Options{}, in, "modified .spec.size kubectl")
	in.Autoscalers = []compare.Autoscaler{{Min: 1, Max: 5}}
	judge(t, compare.Options{}, in)
}

func TestUnreadableOwnershipIsAnError(t *testing.T) {
	_, err := compare.New(compare.Options{}).Compare(pair(configMap, "data: {a: x}", entry("helm", `'k:{': {}`)))
	if failure, ok := errors.AsType[*compare.Error](err); !ok || failure.Reason != "UnreadableObject" {
		t.Errorf("got %v", err)
	}
}

// FuzzCompare requires a verdict or an error, never a panic, whatever the shapes on the two sides.
func FuzzCompare(f *testing.F) {
	inputs, _ := recording("typical-application")
	for i, in := range inputs {
		f.Add(uint8(i), in.Desired, in.Live.Body)
	}
	f.Add(uint8(0), []byte(`{"metadata":[],"spec":{"template":{"spec":{"containers":[null,7,{"name":{}}],"volumes":{}}}}}`), inputs[0].Live.Body)
	f.Fuzz(func(_ *testing.T, i uint8, desired, body []byte) {
		in := inputs[int(i)%len(inputs)]
		in.Desired, in.Live = desired, &object.Live{Body: body, Managers: in.Live.Managers}
		_, _ = compare.New(compare.Options{Strict: true}).Compare(in)
		_, _ = compare.Declared(in)
	})
}

func TestAChangedTrackingLabel(t *testing.T) {
	const key = "app.kubernetes.io/managed-by"
	for _, c := range []struct {
		manager, noWrite string
		want             int
	}{{"kubectl-label", "", 1}, {"kubectl-label", "a hook", 0}, {"some-operator", "", 0}, {"helm", "", 0}} {
		in := pair(configMap+"metadata: {name: a}", configMap+"metadata: {name: a, labels: {"+key+": me}}",
			entry(c.manager, "f:metadata: {f:labels: {f:"+key+": {}}}"))
		in.Tracking.Labels, in.NoWrite = map[string]string{key: "Helm"}, c.noWrite
		got := slices.DeleteFunc(must(compare.New(compare.Options{}).Compare(in)).Findings, func(f compare.Finding) bool {
			return !f.Tracking || string(f.Desired) != `"Helm"`
		})
		if len(got) != c.want {
			t.Errorf("%+v: got %v", c, got)
		}
	}
}
