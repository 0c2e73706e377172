package helm_test

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/driftd/driftd/internal/report"
	"github.com/driftd/driftd/test/harness"
	"github.com/driftd/driftd/test/proxy"
)

type applicationStates = map[string]report.ApplicationState

func TestForgedRecords(t *testing.T) {
	t.Parallel()
	e := harness.New(t)
	tenant := e.NewNamespace()
	install(t, e, e.Namespace, "shop", canary)

	takeover := revision(e.Namespace, "shop", 9, "deployed", configMap("canary", "key: forged"), configMap("planted", ""))
	store(t, e, takeover.ConfigMap())
	misnamed := takeover.Secret()
	misnamed.Name = "forged"
	store(t, e, misnamed)
	takeover.Storage = tenant
	store(t, e, takeover.Secret())
	damaged := revision(tenant, "damaged", 1, "deployed").Secret()
	damaged.Data["release"] = []byte("hush-hush")
	store(t, e, damaged)

	flags := []string{releasesIn(e.Namespace), releasesIn(tenant), "--remediate=all", "--grace=0s"}
	d := e.Daemon(e.Admin, flags...)
	d.WaitStates(states{"ConfigMap/canary": report.InSync, "ConfigMap/planted": report.Missing})
	waitLeft(t, d, "ConfigMap/planted", "--helm-trust")
	repairCanary(t, e)
	want := applicationStates{
		"helm:" + e.Namespace + "/shop": report.Covered, "helm:" + tenant + "/shop": report.Covered, "helm:" + tenant + "/damaged": report.Failed,
	}
	if d := cmp.Diff(want, applications(d.Report())); d != "" {
		t.Error(d)
	}
	if e.Exists("ConfigMap/planted") || strings.Contains(d.Output()+d.Page("/api/v1/report"), "hush") {
		t.Error("a forged object was created, or a record's data was shown")
	}
	d.Stop()

	waitLeft(t, e.Daemon(e.Admin, append(flags, "--helm-trust="+tenant)...), "ConfigMap/planted", "never creates")
}

func TestNarrowIdentity(t *testing.T) {
	t.Parallel()
	e := harness.New(t)
	second, hidden := e.NewNamespace(), e.NewNamespace()
	for _, namespace := range []string{e.Namespace, second, hidden} {
		install(t, e, namespace, "narrow", canary)
	}
	id := e.Identity()
	check := func(status int, want applicationStates, patterns ...string) *report.Report {
		t.Helper()
		r := e.Driftd(id, append([]string{"check", "--output=json"}, patterns...)...).Exits(status).Report()
		if d := cmp.Diff(want, applications(r)); d != "" {
			t.Errorf("%v: %s", patterns, d)
		}
		return r
	}
	name := func(namespace string) string { return "helm:" + namespace + "/narrow" }
	check(2, applicationStates{}, "--helm-releases")

	e.Grant(id, e.Namespace, harness.Read("", "secrets", "configmaps"))
	revoke := e.Grant(id, second, harness.Read("", "secrets", "configmaps"))
	r := check(0, applicationStates{name(e.Namespace): report.Covered}, "--helm-releases")
	if notes := strings.Join(r.Notes, "\n"); !strings.Contains(notes, "only in "+e.Namespace) {
		t.Errorf("the notes do not say what was left out: %s", notes)
	}
	check(2, applicationStates{name(second): report.Covered}, releasesIn(second), releasesIn(hidden))
	check(2, applicationStates{}, "--helm-releases="+second+"/absent")

	e.Grant(id, "", harness.Read("", "namespaces"))
	check(0, applicationStates{name(e.Namespace): report.Covered, name(second): report.Covered}, "--helm-releases")

	// A release whose records can no longer be read is an error, and does not just go.
	p := proxy.Start(t, e.Admin.Config())
	d := e.Daemon(p.Identity(id), "--helm-releases=testnarrow*/*")
	revoke()
	p.Cut()
	harness.EventuallyEqual(t, "applications", applicationStates{name(e.Namespace): report.Covered, name(second): report.Failed},
		func() applicationStates { return applications(d.Report()) })
}

func TestRecordsAreWatchedWithoutTheirHistory(t *testing.T) {
	t.Parallel()
	e := harness.New(t)
	install(t, e, e.Namespace, "shop", canary)
	p := proxy.Start(t, e.Admin.Config())
	d := e.Daemon(p.Identity(e.Reader), releasesIn(e.Namespace))
	d.WaitState("ConfigMap/canary", report.InSync)
	atRest := len(p.Requests())

	store(t, e, revision(e.Namespace, "shop", 1, "superseded", canary).Secret())
	store(t, e, revision(e.Namespace, "shop", 2, "deployed", canary).Secret())
	waitRevision(t, e, d, "shop", 2)
	for i, r := range p.Requests() {
		ofSecrets := strings.HasSuffix(r.Path, "/secrets")
		if ofSecrets && !strings.Contains(r.Query.Get("labelSelector"), "status!=superseded") || ofSecrets && i >= atRest && !r.IsWatch() {
			t.Errorf("request %d: %s %s", i, r.Path, r.Query.Encode())
		}
	}
}

func TestLiveAnnotationsDecideAClusterScopedObject(t *testing.T) {
	t.Parallel()
	e := harness.New(t)
	tenant := e.NewNamespace()
	role := func(metadata, verb string) string {
		return "{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: " + e.Namespace + metadata +
			"}, rules: [{apiGroups: [''], resources: [pods], verbs: [" + verb + "]}]}"
	}
	e.Create("helm", role(", annotations: {meta.helm.sh/release-name: shop, meta.helm.sh/release-namespace: "+e.Namespace+"}", "delete"))
	store(t, e, revision(e.Namespace, "shop", 1, "deployed", role("", "get")).Secret())
	forged := revision(e.Namespace, "shop", 1, "deployed", role("", "delete"))
	forged.Storage = tenant
	store(t, e, forged.Secret())

	r := e.Driftd(e.Reader, "check", releasesIn(e.Namespace), releasesIn(tenant), "--output=json").Exits(1).Report()
	if o := harness.Find(r, "ClusterRole/"+e.Namespace); o.State != report.Drifted || o.Application != "helm:"+e.Namespace+"/shop" {
		t.Errorf("the verdict is %+v", o)
	}
}
