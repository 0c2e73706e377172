package install

import (
	"fmt"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	authorizationv1 "k8s.io/api/authorization/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/driftd/driftd/internal/report"
	"github.com/driftd/driftd/test/harness"
)

// release is the chart, installed in a namespace of its own that enforces restricted Pod Security.
type release struct {
	t *testing.T
	e *harness.Env
	// name is that of the release and its main objects.
	name, namespace string
}

func chart(t *testing.T) string { return filepath.Join(harness.Root(t), "deploy", "chart") }

func newRelease(t *testing.T, e *harness.Env) *release {
	namespace := e.NewNamespace()
	e.Patch("Namespace/"+namespace, "test", `metadata: {labels: {pod-security.kubernetes.io/enforce: restricted, pod-security.kubernetes.io/warn: restricted}}`)
	return &release{t, e, "driftd", namespace}
}

// upgrade installs or upgrades with these values and the image, and returns the notes.
func (r *release) upgrade(values string) string {
	r.t.Helper()
	helm := r.e.Spawn(r.e.Command(r.e.Admin, r.e.Cluster.Binaries.Helm, "upgrade", "--install", r.name, chart(r.t), "--namespace", r.namespace,
		"--set", "image.repository=registry.example.com/driftd,image.tag=v1", "--values", r.e.Write("values.yaml", values))).Exits(0)
	if helm.Stderr() != "" {
		r.t.Errorf("helm warns: %s", helm.Stderr())
	}
	return helm.Stdout()
}

func (r *release) identity() harness.Identity { return r.e.ServiceAccount(r.namespace, r.name) }

func (r *release) requireInSync() {
	r.t.Helper()
	r.e.WaitAllowed(r.identity(), authorizationv1.ResourceAttributes{Verb: "list", Resource: "secrets"}, true)
	check := r.e.Driftd(r.identity(), "check", "--strict", "--verbose", "--helm-releases="+r.namespace+"/"+r.name)
	check.Exits(0).Says("in 1 application")
	if strings.Contains(check.Stdout(), "unused ignore rule") {
		r.t.Errorf("the release has a rule that matches nothing:\n%s", check.Stdout())
	}
}

func (r *release) data(kind, suffix string) string {
	r.t.Helper()
	return fmt.Sprint(r.e.Get(r.namespace + "/" + kind + "/" + r.name + suffix).Object["data"])
}

func TestChartLints(t *testing.T) {
	t.Parallel()
	e := harness.New(t)
	e.Helm("lint", "--strict", chart(t))
	for values, want := range map[string]string{
		"scan.enable=true":             "enable",
		"remediation.mode=everything":  "remediation/mode",
		"webhook.token=short":          "webhook/token",
		"git.repositories[0].ref=main": "url",
		"statusPage.url=example.com":   "statusPage/url",
		"helmReleases.enabled=false":   "nothing to watch",
		"gitops.flux.networkPolicy=no": "networkPolicy",

		"webhook.rules[0].resources[0]=services": "apiGroups",
		"webhook.enabled=true,webhook.port=8081": "webhook.port is in use",
		`podLabels.app\.kubernetes\.io/name=x`:   "podLabels",
	} {
		e.Spawn(e.Command(e.Admin, e.Cluster.Binaries.Helm, "template", chart(t), "--set", values)).Exits(1).Says(want)
	}
	e.Spawn(e.Command(e.Admin, e.Cluster.Binaries.Helm, "template", chart(t), "--values",
		e.Write("no-path.yaml", "{helmReleases: {enabled: false}, git: {repositories: [{url: a, paths: []}]}}"))).Exits(1).Says("nothing to watch")
	if got := e.Helm("template", chart(t), "--values", e.Write("tag.yaml", "image: {tag: 20260131}")); !strings.Contains(got, "image: driftd:20260131\n") {
		t.Errorf("a tag that is a number gives\n%s", got)
	}
}

// The other tests install releases of one name in different namespaces.
func TestChartTakesAnyReleaseName(t *testing.T) {
	t.Parallel()
	e := harness.New(t)
	long := strings.Repeat("a", 52)
	for _, name := range []string{"1.prod", long + "x", long + "y"} {
		e.Helm("install", name, chart(t), "--values", e.Write("values.yaml", "webhook: {enabled: true, "+noObjects+"}"))
	}
}

// noObjects keeps the API server from calling a webhook that no driftd serves.
const noObjects = "objectSelector: {matchLabels: {observed: never}}"

func TestChartUpgradesThroughEachOption(t *testing.T) {
	t.Parallel()
	e := harness.New(t)
	e.Helm("version")
	installOperatorCRDs(e)
	r := newRelease(t, e)
	if notes := r.upgrade(""); !strings.Contains(notes, "every Helm release") || !strings.Contains(notes, "port-forward deployment/"+r.name) {
		t.Errorf("the notes are\n%s", notes)
	}
	admittedPods(t, e, r.namespace, 1)
	r.requireInSync()
	for _, verb := range []string{"create", "update", "patch", "delete"} {
		e.WaitAllowed(r.identity(), authorizationv1.ResourceAttributes{Namespace: r.namespace, Verb: verb, Group: "apps", Resource: "deployments"}, false)
	}

	for _, option := range []struct {
		values string
		// args are among the pod's, and objects, as KIND/SUFFIX, exist.
		args, objects []string
	}{
		{
			values: `git: {repositories: [{url: "https://git.example.com/a.git", paths: [x, z]}, {url: "git@git.example.com:b", paths: [], secretRef: {name: key}}]}, gitops: {enabled: true}`,
			args:   []string{"/manifests/current/x", "/manifests/current/z", "--gitops", "--repo=git@git.example.com:b=/manifests-1/current", "--add-user", "--http-bind=:8083"},
		},
		{
			values: `scan: {enabled: true, namespaces: ["team-*"]}, helmReleases: {only: ["shop/*"], trust: [flux-system]}, baseline: "version: 1"`,
			args:   []string{"--scan=team-*", "--helm-releases=shop/*", "--helm-trust=flux-system", "--baseline=/etc/driftd/baseline.yaml"},
		},
		{
			values:  `webhook: {enabled: true, ` + noObjects + `}, metrics: {users: true, labels: [team]}`,
			args:    []string{"--admission-listen=:8443", "--metric-users", "--metric-labels=team"},
			objects: []string{"Secret/-webhook-tls", "Secret/-webhook-token", "Service/-peers"},
		},
		{
			values:  `webhook: {enabled: true, certManager: {enabled: true}, ` + noObjects + `}, networkPolicy: {enabled: true}`,
			objects: []string{"Certificate/-webhook", "Issuer/-webhook", "NetworkPolicy/"},
		},
		{
			values:  `remediation: {enabled: true, mode: all}, replicas: 2, tolerations: [{operator: Exists}]`,
			args:    []string{"--remediate=all", "--leader-elect"},
			objects: []string{"PodDisruptionBudget/", "Role/-leader-election"},
		},
		{
			values:  `serviceMonitor: {enabled: true}, prometheusRule: {enabled: true}, dashboards: {enabled: true}, statusPage: {url: "https://example.com/", expose: true}`,
			args:    []string{"--status-listen=:8081"},
			objects: []string{"ServiceMonitor/", "PrometheusRule/", "ConfigMap/-dashboards"},
		},
	} {
		t.Log(option.values)
		r.upgrade("{" + option.values + "}")
		deployment, err := e.Client.AppsV1().Deployments(r.namespace).Get(t.Context(), r.name, metav1.GetOptions{})
		must(t, err)
		args := deployment.Spec.Template.Spec.Containers[0].Args
		requireKnownFlags(e, args)
		for _, sidecar := range deployment.Spec.Template.Spec.InitContainers {
			args = append(args, sidecar.Args...)
		}
		for _, want := range option.args {
			if !slices.Contains(args, want) {
				t.Errorf("%s is not among %q", want, args)
			}
		}
		for _, object := range option.objects {
			if !e.Exists(r.namespace + "/" + strings.Replace(object, "/", "/"+r.name, 1)) {
				t.Errorf("no %s", object)
			}
		}
		r.requireInSync()
	}

	r.upgrade("rbac: {readAll: false}")
	e.WaitAllowed(r.identity(), authorizationv1.ResourceAttributes{Verb: "list", Resource: "secrets"}, false)
}

// With --reuse-values, Helm gives the templates the earlier chart's defaults in place of this one's.
func TestChartUpgradesWithAnEarlierChartsValues(t *testing.T) {
	t.Parallel()
	e := harness.New(t)
	earlier := filepath.Join(e.Dir, "earlier")
	must(t, os.CopyFS(earlier, os.DirFS(chart(t))))
	defaults, err := os.ReadFile(filepath.Join(harness.Root(t), "test/compat/testdata/c0d1999/values.yaml"))
	must(t, err)
	must(t, os.WriteFile(filepath.Join(earlier, "values.yaml"), defaults, 0o600))
	e.Helm("install", "driftd", earlier)
	e.Helm("upgrade", "driftd", chart(t), "--reuse-values")

	everything := e.Write("values.yaml", `{
  gitops: {enabled: true, flux: {networkPolicy: true}, argocd: {server: "https://argocd"}}, scan: {enabled: true},
  persistence: {enabled: true}, networkPolicy: {enabled: true}, notifications: {receivers: [{type: slack, secretRef: {name: slack}}]},
  webhook: {enabled: true, token: abcdefghijklmnopqrstuvwxyz, certManager: {enabled: true}}}`)
	if d := cmp.Diff(e.Helm("template", chart(t), "--values", everything), e.Helm("template", earlier, "--values", everything)); d != "" {
		t.Errorf("an absent value is not taken for its default (-present +absent):\n%s", d)
	}
}

func testChartDefaultsRun(t *testing.T, img image) {
	e := harness.New(t)
	e.Release(harness.Helm, service)
	r := newRelease(t, e)
	r.upgrade("")
	r.requireInSync()
	pod := admittedPods(t, e, r.namespace, 1)[0]
	c := prepare(t, e, img, pod)
	c.start(t, e, img, pod)
	e.Patch("Service/web", "rancher", wrongPort)
	c.WaitMetric(1, "driftd_field_drift", "application=helm:"+e.Namespace+"/shop", "name=web", "manager=rancher")

	t.Log("The state is saved, is no drift, and outlives an upgrade.")
	saved := func() string {
		state, err := e.Client.CoreV1().ConfigMaps(r.namespace).Get(t.Context(), r.name+"-state", metav1.GetOptions{})
		must(t, err)
		if len(state.Data)+len(state.BinaryData) == 0 {
			return ""
		}
		return fmt.Sprint(state.Data, state.BinaryData)
	}
	harness.EventuallyEqual(t, "the state is saved", true, func() bool { return saved() != "" })
	c.Stop()
	r.requireInSync()
	before := saved()
	r.upgrade("podLabels: {upgraded: again}")
	if after := saved(); after != before {
		t.Errorf("the state was %s, and is %s", before, after)
	}
}

func testChartOptionsRun(t *testing.T, img image) {
	e := harness.New(t)
	r, address := newRelease(t, e), e.Address()
	_, port, err := net.SplitHostPort(address)
	must(t, err)
	values := fmt.Sprintf(`
helmReleases: {enabled: false}
git:
  defaultNamespace: %[1]s
  repositories: [{url: "https://git.example.com/a.git", paths: [shop]}, {url: "https://git.example.com/b.git"}]
gitops: {enabled: true}
scan: {enabled: true, namespaces: [%[1]s]}
webhook:
  enabled: true
  port: %[2]s
  rules: [{apiGroups: [""], resources: [configmaps]}]
  namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: %[1]s}}
  objectSelector: {matchLabels: {observed: "yes"}}
remediation: {enabled: true, grace: 0s}
replicas: 2
config: {ignore: [{kind: Deployment, paths: [.spec.replicas]}]}
extraArgs: ["--admission-listen=%[3]s"]`, e.Namespace, port, address)
	r.upgrade(values)
	webhook := "validatingwebhookconfiguration/" + r.name + "." + r.namespace
	defer e.Kubectl("delete", "--ignore-not-found", webhook)
	if rules := e.Kubectl("get", webhook, "--output=jsonpath={.webhooks[*].rules[*].resources}"); rules != `["configmaps"]` {
		t.Errorf("the webhook is called for %s", rules)
	}

	credentials := func() string { return r.data("Secret", "-webhook-tls") + r.data("Secret", "-webhook-token") }
	before := credentials()
	if r.upgrade(values); credentials() != before {
		t.Error("an upgrade replaced the webhook's certificate or token")
	}

	// The cluster has no pod network and no DNS, so the Service leads to loopback, and the one replica that runs has no peers.
	e.Patch(r.namespace+"/Service/"+r.name+"-webhook", "test", `spec: {type: ExternalName, externalName: localhost}`)
	pod := admittedPods(t, e, r.namespace, 2)[0]
	pod.Spec.Containers[0].Args = slices.DeleteFunc(pod.Spec.Containers[0].Args, func(arg string) bool { return strings.HasPrefix(arg, "--admission-peers") })
	e.WaitAllowed(r.identity(), authorizationv1.ResourceAttributes{Verb: "patch", Resource: "services"}, true)
	e.Release(harness.ClientSide, service, deployment)
	c := prepare(t, e, img, pod)
	publish(t, e, pod, 0, strings.Repeat("a", 40), service)
	publish(t, e, pod, 1, strings.Repeat("b", 40), strings.Replace(deployment, "replicas: 1", "replicas: 2", 1))
	c.start(t, e, img, pod)
	c.WaitStates(map[string]report.State{"Service/web": report.InSync, "Deployment/web": report.InSync})

	e.Patch("Service/web", "rancher", wrongPort)
	waitRepaired(t, e)
	e.Create("kubectl-create", `{apiVersion: v1, kind: ConfigMap, metadata: {name: by-hand, labels: {observed: "yes"}}}`)
	harness.EventuallyEqual(t, "the user who made an undeclared object", e.Admin.User, func() string {
		for _, o := range c.Report().Objects {
			if o.State == report.Undeclared {
				return o.User
			}
		}
		return ""
	})
	if errs := c.Report().Errors; len(errs) > 0 {
		t.Errorf("errors: %v", errs)
	}

	e.Driftd(e.Admin, "pause", "--all", "--driftd-namespace", r.namespace).Exits(0)
	c.Stop()
	r.requireDocumentedLeftovers()
}

func TestChartNamesEachRepositoryToPrometheus(t *testing.T) {
	t.Parallel()
	e := harness.New(t)
	monitor := e.Helm("template", chart(t), "--show-only=templates/servicemonitor.yaml",
		"--set=serviceMonitor.enabled=true,git.repositories[0].url=https://user:pass/word@git.example.com/a.git")
	if !strings.Contains(monitor, `targetLabel: repository, replacement: "https://git.example.com/a.git"`) {
		t.Errorf("the ServiceMonitor is\n%s", monitor)
	}
}
