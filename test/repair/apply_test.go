package repair_test

import (
	"fmt"
	"net/http"
	"path"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/driftd/driftd/test/harness"
	"github.com/driftd/driftd/test/proxy"
)

func clean(e *harness.Env, flags ...string) {
	e.Driftd(e.Reader, append([]string{"check", "manifests"}, flags...)...).Exits(0)
}

func TestApplyStartsFromNothingAndThenWritesNothing(t *testing.T) {
	e := parallel(t)
	p, via := through(t, e)
	fresh := e.Namespace + "-new"
	flags := append(via, "--namespace", fresh, "--set", "shop")
	e.Declare("a.yaml", widget(e, "gear", "teeth: 12"), configMap("settings"))
	e.Declare("z.yaml", definition(e, "teeth: {type: integer}"), "{apiVersion: v1, kind: Namespace, metadata: {name: "+fresh+"}}")

	apply(e, append(flags, "--dry-run")...).Exits(0).Says("settings would be created", "dry run: 4 created")
	equal(t, "the namespace exists after a dry run", false, e.Exists("Namespace/"+fresh))
	apply(e, flags...).Exits(0).Says("Widget "+fresh+"/gear created", "4 created")
	clean(e, "--namespace", fresh, "--set", "shop")

	sent := len(writes(p))
	apply(e, flags...).Exits(0).Says("4 unchanged")
	equal(t, "writes by the second apply", sent, len(writes(p)))

	// A field and its first use come in one change.
	e.Declare("a.yaml", widget(e, "gear", "teeth: 12, metal: brass"), configMap("settings"))
	e.Declare("z.yaml", definition(e, "teeth: {type: integer}, metal: {type: string}"))
	apply(e, flags...).Exits(0).Says("+ .spec.metal")
	clean(e, "--namespace", fresh)
}

func TestApplyShipsChangesInOneRollout(t *testing.T) {
	e := parallel(t)
	e.Declare("app.yaml", deployment("web:1"), strings.Replace(service, "spec:", "spec:\n  type: NodePort", 1))
	apply(e).Exits(0)
	next := strings.NewReplacer("replicas: 2", "replicas: 2\n  strategy: {type: Recreate}", "- {name: MODE, value: live}", "").Replace(deployment("web:2"))
	e.Declare("app.yaml", next, service)
	before := e.Get("Deployment/web").GetGeneration()
	apply(e, "--dry-run").Exits(0).Says("would be updated")
	apply(e).Exits(0).Says(`~ .spec.template.spec.containers[name="web"].image`, `- .spec.template.spec.containers[name="web"].env[name="MODE"]`)
	equal(t, "generations spent", 1, e.Get("Deployment/web").GetGeneration()-before)
	clean(e)
}

func TestApplyCreatesAllItemsThatShareAKey(t *testing.T) {
	e := parallel(t)
	manifest := `{apiVersion: apps/v1, kind: Deployment, metadata: {name: web}, spec: {selector: {matchLabels: {app: web}},
  template: {metadata: {labels: {app: web}}, spec: {containers: [{name: web, image: "web:1",
    ports: [{name: http, containerPort: 80}, {name: metrics, containerPort: 80}],
    env: [{name: A, value: a}, {name: A, value: $(A)b}]}]}}}}`
	stored := func() string {
		return e.Kubectl("get", "deployment/web", "-o", "jsonpath={.spec.template.spec.containers[0]['ports','env'][*].name}")
	}
	e.Declare("app.yaml", manifest)
	apply(e, "--dry-run").Exits(0).Says("would be created")
	equal(t, "exists after a dry run", false, e.Exists("Deployment/web"))
	apply(e, "--set", "shop").Exits(0).Says("1 created")
	equal(t, "items", "http metrics A A", stored())
	apply(e, "--set", "shop").Exits(0).Says("1 unchanged")

	e.Declare("app.yaml", strings.Replace(manifest, "web:1", "web:2", 1))
	apply(e, "--set", "shop").Exits(0).Says("1 updated")
	equal(t, "items after a release", "http metrics A A", stored())
	clean(e, "--set", "shop")
}

func TestAnIgnoredFieldCostsNoItemThatSharesItsKey(t *testing.T) {
	e := parallel(t)
	e.Declare("app.yaml", `{apiVersion: apps/v1, kind: Deployment,
  metadata: {name: web, annotations: {driftd.io/ignore-paths: ".spec.template.spec.containers[*].ports[*].hostIP"}},
  spec: {selector: {matchLabels: {app: web}}, template: {metadata: {labels: {app: web}}, spec: {containers: [{name: web, image: "web:1",
    ports: [{name: http, containerPort: 80}, {name: metrics, containerPort: 80}]}]}}}}`)
	apply(e).Exits(0)
	e.Kubectl("patch", "deployment/web", "--type=json", "--patch", `[
  {"op":"add","path":"/spec/template/spec/containers/0/ports/0/name","value":"admin"},
  {"op":"add","path":"/spec/template/spec/containers/0/ports/0/hostIP","value":"10.0.0.2"},
  {"op":"add","path":"/spec/template/spec/containers/0/ports/1/hostIP","value":"10.0.0.1"}]`)
	apply(e).Exits(0).Says("1 updated")
	equal(t, "ports", "http=10.0.0.2 metrics=10.0.0.1 ",
		e.Kubectl("get", "deployment/web", "-o", "jsonpath={range .spec.template.spec.containers[0].ports[*]}{.name}={.hostIP} {end}"))
}

func TestApplyReportsEveryFailureOnce(t *testing.T) {
	e := parallel(t)
	long := strings.Repeat("x", 300)
	e.Declare("a.yaml", configMap("first"), configMap(long), configMap("flaky"), configMap("cursed"))
	e.Declare("b.yaml", strings.Replace(service, "port: 80", "port: 70000", 1))
	e.Declare("c.yaml", "kind: [never closed")
	e.Declare("d.yaml", deployment("web:1"))
	e.Declare("e.yaml", configMap("typo")+"inmutable: true\n", configMap("a/b"))
	p, via := through(t, e)
	var flakes atomic.Int32
	p.Set(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if name := path.Base(r.URL.Path); stores(r) && (name == "cursed" || name == "flaky" && flakes.Add(1) <= 2) {
			proxy.Refuse(w, http.StatusInternalServerError, metav1.StatusReasonInternalError, "etcd is \x1b[31mon fire")
		} else {
			next.ServeHTTP(w, r)
		}
	})
	run := apply(e, via...).Exits(2)

	in := " " + e.Namespace + "/"
	want := [][]string{
		{"a.yaml:9: ConfigMap" + in + long, "no more than 253"},
		{"a.yaml:19: ConfigMap" + in + "cursed", `etcd is \x1b[31mon fire`},
		{"b.yaml:8: Service" + in + "web", "65535"},
		{"c.yaml:", "invalid YAML"},
		{"e.yaml:5: ConfigMap" + in + "typo", "inmutable"},
		{"e.yaml:8: ConfigMap" + in + "a/b", "may not contain"},
	}
	lines := strings.Split(strings.TrimSpace(run.Stderr()), "\n")
	equal(t, "lines of errors", len(want), len(lines))
	for i, parts := range want {
		for _, part := range parts {
			if !strings.Contains(lines[i], part) {
				t.Errorf("error %d lacks %q: %s", i, part, lines[i])
			}
		}
	}
	for _, ref := range []string{"ConfigMap/first", "ConfigMap/flaky", "Deployment/web"} {
		equal(t, ref+" exists", true, e.Exists(ref))
	}
}

func TestApplyAccountsForAllWhenTheTokenExpiresHalfway(t *testing.T) {
	e := parallel(t)
	const total, allowed = 40, 10
	var documents []string
	for i := range total {
		documents = append(documents, configMap(fmt.Sprint("part-", i)))
	}
	e.Declare("parts.yaml", documents...)
	p, via := through(t, e)
	var sent atomic.Int32
	p.Set(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if stores(r) && sent.Add(1) > allowed || !stores(r) && sent.Load() > allowed {
			proxy.Refuse(w, http.StatusUnauthorized, metav1.StatusReasonUnauthorized, "Unauthorized")
		} else {
			next.ServeHTTP(w, r)
		}
	})
	run := apply(e, via...).Exits(2).Says(fmt.Sprintf("%d created, %d errors", allowed, total-allowed))
	equal(t, "errors that give the cause", total-allowed, strings.Count(run.Stderr(), "Unauthorized"))
	apply(e).Exits(0).Says(fmt.Sprintf("%d created, %d unchanged", total-allowed, allowed))
}

func TestApplySurvivesLostResponsesAndWatches(t *testing.T) {
	e := parallel(t)
	e.Declare("app.yaml", configMap("settings"), deployment("web:1"), service)
	p, via := through(t, e)
	for _, says := range []string{"3 created", "1 updated, 1 pruned"} {
		var dropped sync.Map
		p.Set(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
			if _, again := dropped.LoadOrStore(fmt.Sprint(stores(r), r.Method, r.URL.Path), true); stores(r) && !again {
				defer p.Cut()
				proxy.DropResponse(r, next)
			}
			next.ServeHTTP(w, r)
		})
		apply(e, append(via, "--set", "shop", "--prune")...).Exits(0).Says(says)
		clean(e, "--set", "shop")
		e.Declare("app.yaml", configMap("settings"), deployment("web:2"))
	}
}

func TestCreationThatLosesARaceSparesWhatIsIgnored(t *testing.T) {
	e := parallel(t)
	e.Declare("app.yaml", strings.Replace(configMap("settings"), "name:", "annotations: {driftd.io/ignore-paths: .data.colour}, name:", 1))
	p, via := through(t, e)
	arrived, raced := make(chan struct{}), make(chan struct{})
	hold := sync.OnceFunc(func() { close(arrived); <-raced })
	p.Set(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if stores(r) {
			hold()
		}
		next.ServeHTTP(w, r)
	})
	run := e.Start(e.Admin, append([]string{"apply", "manifests"}, via...)...)
	<-arrived
	e.Create("kubectl-create", configMapWith("settings", "colour: red"))
	close(raced)
	run.Exits(0)
	equal[any](t, "the data", map[string]any{"colour": "red", "shape": "round"}, field(e, "ConfigMap/settings", "data"))
}

func TestApplyRunsNoHook(t *testing.T) {
	e := parallel(t)
	e.Declare("app.yaml", configMap("settings"), job("teardown, annotations: {argocd.argoproj.io/hook: PostDelete}", ""))
	apply(e).Exits(0).Says("skipped: app.yaml", "1 created")
	exist(t, e, false, "Job/teardown")
}

func TestDryRunAllowsForWhatAPodNeedsFirst(t *testing.T) {
	e := parallel(t)
	pod := func(name, spec string) string {
		return "{apiVersion: v1, kind: Pod, metadata: {name: " + name + "}, spec: {containers: [{name: c, image: c}], " + spec + "}}"
	}
	e.Create("kubectl-create", "{apiVersion: v1, kind: ServiceAccount, metadata: {name: old}}")
	e.Declare("app.yaml", "{apiVersion: v1, kind: ServiceAccount, metadata: {name: new}}",
		"{apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: "+e.Namespace+"}, value: 1}",
		pod("account", "serviceAccountName: new"), pod("priority", "serviceAccountName: old, priorityClassName: "+e.Namespace),
		pod("typo", "serviceAccountName: old, priorityClassName: absent"))
	apply(e, "--dry-run").Exits(2).Says("dry run: 4 created, 1 error", "/typo: ")
}

func TestApplySaysWhatItLeavesAndDoesNotWaitForIt(t *testing.T) {
	e := parallel(t)
	secret := func(user string) string {
		return "{apiVersion: v1, kind: Secret, metadata: {name: db}, stringData: {user: " + user + ", password: CHANGEME}}"
	}
	e.Declare("app.yaml", secret("shop"))
	apply(e).Exits(0)
	e.Patch("Secret/db", "kubectl-edit", "stringData: {password: real}")
	e.Declare("app.yaml", secret("store"))
	apply(e, "--wait").Exits(0).Says("~ .data.user", "left .data.password: ")
	apply(e, "--wait").Exits(0).Says("left .data.password: ", "1 unchanged")
	equal[any](t, "the password", "cmVhbA==", field(e, "Secret/db", "data", "password"))
}

func TestADroppedReplicaCountIsKeptAndInSync(t *testing.T) {
	t.Parallel()
	for _, deployer := range []harness.Deployer{"driftd", harness.ClientSide, harness.ServerSide} {
		t.Run(string(deployer), func(t *testing.T) {
			e := parallel(t)
			release := func(manifest string) {
				if e.Declare("app.yaml", manifest); deployer == "driftd" {
					apply(e).Exits(0)
				} else {
					e.Release(deployer, manifest)
				}
			}
			keeps := func(count int64, manifest string) {
				e.Declare("app.yaml", strings.Replace(manifest, "replicas: 2", "", 1))
				apply(e).Exits(0)
				clean(e)
				equal[any](t, "replicas", count, field(e, "Deployment/web", "spec", "replicas"))
			}
			release(deployment("web:1"))
			keeps(2, deployment("web:2"))
			release(strings.Replace(deployment("web:3"), "replicas: 2", "replicas: 3", 1)) // which must meet no conflict
			keeps(3, deployment("web:3"))

			e.Kubectl("scale", "deployment/web", "--replicas=5")
			e.Driftd(e.Reader, "check", "manifests").Exits(1).Says(".spec.replicas")
		})
	}
}

func TestApplyLeavesACanarysWeightsWithTheirController(t *testing.T) {
	e := parallel(t)
	routes := func(weight int, timeout string) string {
		return fmt.Sprintf("routes: [{weight: %d, timeout: %s}]", weight, timeout)
	}
	e.Declare("crd.yaml", definition(e, "routes: {type: array, items: {type: object, x-kubernetes-preserve-unknown-fields: true}}"))
	e.Declare("app.yaml", widget(e, "split", routes(100, "1s")))
	apply(e).Exits(0)
	e.Kubectl("patch", "widgets."+group(e), "split", "--field-manager=rollouts-controller", "--type=merge", "--patch", "spec: {"+routes(80, "1s")+"}")
	e.Declare("app.yaml", widget(e, "split", routes(100, "2s")))
	apply(e, "--dry-run").Exits(0)
	apply(e).Exits(0).Says("1 updated")
	apply(e).Exits(0).Says("2 unchanged")
	equal(t, "the route", "80 2s", e.Kubectl("get", "widgets."+group(e), "split", "-o", "jsonpath={.spec.routes[0]['weight','timeout']}"))
}
