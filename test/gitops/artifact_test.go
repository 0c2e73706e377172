package gitops_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/driftd/driftd/internal/output/history"
	"github.com/driftd/driftd/internal/report"
	"github.com/driftd/driftd/test/fluxstorage"
	"github.com/driftd/driftd/test/harness"
)

// liveFlux is a source and a Kustomization of which there is no checkout. Its user sees only their namespace.
type liveFlux struct {
	*harness.Env
	storage *fluxstorage.Server
	user    harness.Identity
	name    string
	flags   []string
}

func newLiveFlux(t *testing.T) *liveFlux {
	f := &liveFlux{Env: newEnv(t), storage: fluxstorage.New()}
	t.Cleanup(f.storage.Close)
	f.name, f.flags = "flux:"+f.Namespace+"/apps", []string{"--gitops", "--flux-storage=" + f.storage.URL}
	// As in the chart, it may not get.
	read, write := harness.Read("*", "*"), harness.Read("", "configmaps", "events")
	read.Verbs, write.Verbs = []string{"list", "watch"}, []string{"get", "patch", "create"}
	f.user = f.Identity()
	f.Grant(f.user, f.Namespace, read, write)
	f.Apply(flux, "{apiVersion: source.toolkit.fluxcd.io/v1, kind: GitRepository, metadata: {name: fleet}, spec: {}}")
	f.Apply(flux, `{apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomization, metadata: {name: apps},
  spec: {path: ./apps, sourceRef: {kind: GitRepository, name: fleet}}}`)
	return f
}

// commit has the source offer ConfigMaps of one colour.
func (f *liveFlux) commit(n int, colour string, names ...string) {
	files := map[string]string{}
	for _, name := range names {
		files["apps/"+name+".yaml"] = "---\n" + configMap(name, "colour: "+colour)
	}
	f.Patch("GitRepository/fleet", "source-controller", "status: "+f.storage.Publish("fleet", n, files))
}

func (f *liveFlux) apply(name, colour string) {
	f.Apply(flux, configMap(fmt.Sprintf("%s, labels: {kustomize.toolkit.fluxcd.io/name: apps, kustomize.toolkit.fluxcd.io/namespace: %s}",
		name, f.Namespace), "colour: "+colour))
}

func (f *liveFlux) release(n int, colour string, names ...string) {
	var entries []string
	for _, name := range names {
		f.apply(name, colour)
		entries = append(entries, fmt.Sprintf("{id: %s_%s__ConfigMap}", f.Namespace, name))
	}
	f.setStatus(fmt.Sprintf(`lastAppliedRevision: %[1]q, lastAttemptedRevision: %[1]q, inventory: {entries: [%s]},
  conditions: [{type: Ready, status: "True"}]`, fluxstorage.Revision(n), strings.Join(entries, ",")))
}

func (f *liveFlux) setStatus(status string) {
	f.Patch("Kustomization/apps", flux, "status: {"+status+"}")
}

func (f *liveFlux) colour() any {
	return f.Get("ConfigMap/web").Object["data"].(map[string]any)["colour"]
}

func TestTheAppliedRevisionOutlastsItsArtifact(t *testing.T) {
	f := newLiveFlux(t)
	f.commit(1, "blue", "web")
	f.release(1, "blue", "web")
	d := f.Daemon(f.user, append(f.flags, "--remediate=edits", "--grace=0s")...)
	d.WaitState("ConfigMap/web", report.InSync)

	f.commit(2, "green", "web")
	f.setStatus(fmt.Sprintf(`lastAttemptedRevision: %q, conditions: [{type: Ready, status: "False", reason: BuildFailed}]`, fluxstorage.Revision(2)))
	waitReportSays(t, d, `"behind": "BuildFailed"`)
	f.Patch("ConfigMap/web", "kubectl-edit", "data: {colour: red}")
	waitReportSays(t, d, "is not ready (BuildFailed)")
	harness.EventuallyEqual(t, "the requests", 2, f.storage.Requests.Load)
	f.Driftd(f.user, append([]string{"check"}, f.flags...)...).Exits(1).Says("its source no longer has it")

	f.release(2, "green", "web")
	d.WaitState("ConfigMap/web", report.InSync)
	f.Patch("ConfigMap/web", "kubectl-edit", "data: {colour: red}")
	harness.EventuallyEqual[any](t, "the repaired colour", "green", f.colour)
	if got := f.storage.Requests.Load(); got != 2 {
		t.Errorf("%d requests for two artifacts", got)
	}
}

func TestTheLastObjectsStayWhileTheStorageIsDown(t *testing.T) {
	f := newLiveFlux(t)
	f.commit(1, "blue", "web")
	f.release(1, "blue", "web")
	d := f.Daemon(f.user, f.flags...)
	f.storage.Down.Store(true)
	f.commit(2, "green", "web")
	f.release(2, "green", "web")
	waitReportSays(t, d, "503 Service Unavailable")
	waitApplication(t, d, f.name, report.Failed)
	if o := d.WaitState("ConfigMap/web", report.Drifted); o.Cause != report.Release {
		t.Errorf("the release has the cause %s", o.Cause)
	}

	f.storage.Down.Store(false)
	waitApplication(t, d, f.name, report.Covered)
	d.WaitState("ConfigMap/web", report.InSync)
}

func TestWhatWasNotPrunedIsOrphaned(t *testing.T) {
	f := newLiveFlux(t)
	f.commit(1, "blue", "web", "old")
	f.release(1, "blue", "web", "old")
	d := f.Daemon(f.user, append(f.flags, "--scan="+f.Namespace)...)
	d.WaitState("ConfigMap/old", report.InSync)
	f.commit(2, "blue", "web")
	f.release(2, "blue", "web")
	if o := d.WaitState("ConfigMap/old", report.Orphaned); o.Application != f.name {
		t.Errorf("the orphan is of %q", o.Application)
	}
}

// begin has Flux start to apply a commit, and waits until the daemon holds a repair for it.
func (f *liveFlux) begin(t *testing.T, d *harness.Daemon, n int) {
	f.setStatus(fmt.Sprintf("lastAttemptedRevision: %q, conditions: [{type: Ready, status: Unknown}]", fluxstorage.Revision(n)))
	waitReportSays(t, d, "Flux is reconciling")
}

// eventsOf returns the type, cause and revision of each event of an object.
func eventsOf(t *testing.T, d *harness.Daemon, name string) (events []string) {
	var page history.Page
	if err := json.Unmarshal([]byte(d.Page("/api/v1/history?name="+name)), &page); err != nil {
		t.Fatal(err)
	}
	for _, e := range page.Events {
		if e.Name == name {
			events = append(events, fmt.Sprintf("%s %s %s", e.Type, e.Cause, strings.TrimLeft(e.Revision, "0")))
		}
	}
	return events
}

func TestAReleaseThatWipesOutAnEditNamesItsOwnRevision(t *testing.T) {
	f := newLiveFlux(t)
	f.commit(1, "blue", "web")
	f.release(1, "blue", "web")
	f.Patch("ConfigMap/web", "kubectl-edit", "data: {colour: red}")
	d := f.Daemon(f.user, append(f.flags, "--remediate=edits", "--dry-run")...)
	f.commit(2, "blue", "web")
	f.begin(t, d, 2)
	f.apply("web", "blue")
	harness.EventuallyEqual(t, "the events", []string{"opened edit 1", "closed edit 2", "release release 2"},
		func() []string { return eventsOf(t, d, "web") })
}

func TestWhatADeletedKustomizationPrunesIsARelease(t *testing.T) {
	f := newLiveFlux(t)
	f.commit(1, "blue", "web")
	f.release(1, "blue", "web")
	f.Patch("Kustomization/apps", flux, "metadata: {finalizers: [finalizers.fluxcd.io]}")
	f.Delete("Kustomization/apps")
	f.Delete("ConfigMap/web")
	f.Driftd(f.user, append([]string{"check"}, f.flags...)...).Says("missing (release)")
}

func TestUndoRestoresWhatFluxApplied(t *testing.T) {
	f := newLiveFlux(t)
	f.commit(1, "blue", "web")
	f.release(1, "blue", "web")
	f.Patch("ConfigMap/web", "kubectl-edit", "data: {colour: red}")
	undo := append([]string{"undo", "configmap/web"}, f.flags...)
	f.setStatus("conditions: [{type: Ready, status: Unknown}]")
	f.Driftd(f.user, undo...).Exits(2).Says("Flux is reconciling")
	f.setStatus(`conditions: [{type: Ready, status: "True"}]`)
	f.Driftd(f.user, undo...).Exits(0)
	if got := f.colour(); got != "blue" {
		t.Errorf("the colour is %s", got)
	}
}

func TestUndoNamesTheApplicationsThatAreNotCovered(t *testing.T) {
	f := newLiveFlux(t)
	f.commit(1, "blue", "web")
	f.Driftd(f.user, append([]string{"undo", "configmap/web"}, f.flags...)...).Exits(2).
		Says("it may be in " + f.name + ", which is not covered: Flux has not applied it yet")
}

func TestAnApplicationWithNoInventoryCountsOnlyInItsTargetNamespace(t *testing.T) {
	f := newLiveFlux(t)
	check := append([]string{"check", "--namespace", f.Namespace, "--output=json"}, f.flags...)
	f.Driftd(f.Admin, check...).Says(f.name)
	f.Patch("Kustomization/apps", flux, "spec: {targetNamespace: elsewhere}")
	if got := f.Driftd(f.Admin, check...).Report().Applications; len(got) > 0 {
		t.Errorf("the applications are %+v, want none", got)
	}
}

func TestTheScanTakesASuspensionForNoEdit(t *testing.T) {
	f := newLiveFlux(t)
	f.commit(1, "blue", "web")
	f.release(1, "blue", "web")
	f.Patch("Kustomization/apps", "flux", "spec: {suspend: true}")
	scan := []string{"check", "--scan=" + f.Namespace}
	f.Driftd(f.user, append(scan, f.flags...)...).Exits(0)
	f.Driftd(f.user, scan...).Exits(1).Says(".spec.suspend")
}

func TestAFirstRevisionThatWasRefusedIsARelease(t *testing.T) {
	e := newEnv(t)
	deployKustomization(e, "")
	e.Write("apps/web.yaml", configMap("web", "colour: blue"))
	e.Patch("Kustomization/apps", flux, `status: {conditions: [{type: Ready, status: "False", reason: ReconciliationFailed}]}`)
	r := e.Driftd(e.Reader, "check", "manifests", "--gitops", "--output=json").Exits(1).Report()
	if o := harness.Find(r, "ConfigMap/web"); o == nil || o.State != report.Missing || o.Cause != report.Release {
		t.Errorf("got %+v, want it missing by a release", o)
	}
}

func TestAcceptAndRBACNeedNoCheckout(t *testing.T) {
	f := newLiveFlux(t)
	f.commit(1, "blue", "web")
	f.release(1, "blue", "web")
	f.Patch("ConfigMap/web", "kubectl-edit", "data: {colour: red}")
	run := func(args ...string) *harness.Process { return f.Driftd(f.user, append(args, f.flags...)...) }
	run("check").Exits(1).Says(".data.colour")
	run("accept", "configmap/web", "--reason=a test").Exits(0)
	run("check").Exits(0)
	run("rbac").Exits(0).Says("kustomizations", "gitrepositories", "source-controller", "configmaps")
}

func TestAServiceThatMayLeadAnywhereIsNotAsked(t *testing.T) {
	f := newLiveFlux(t)
	f.commit(1, "blue", "web")
	f.release(1, "blue", "web")
	f.Apply(flux, "{apiVersion: v1, kind: Service, metadata: {name: far}, spec: {type: ExternalName, externalName: localhost, ports: [{port: 80}]}}")
	f.Patch("GitRepository/fleet", "source-controller", "status: {artifact: {url: 'http://far."+f.Namespace+".svc/fleet/1.tar.gz'}}")
	f.Driftd(f.user, "check", "--gitops").Exits(1).Says("not that of a Service with pods", "--flux-storage")
}

func TestACheckoutAtAnotherCommitGivesOnlyReleases(t *testing.T) {
	e := newEnv(t)
	e.Write(".git/refs/heads/main", strings.Repeat("a", 40))
	deployKustomization(e, "")
	e.Apply(flux, configMap("web", "colour: blue"))
	e.Patch("Kustomization/apps", flux, fmt.Sprintf("status: {lastAppliedRevision: %q, inventory: {entries: [{id: %s_web__ConfigMap}]}}",
		fluxstorage.Revision(1), e.Namespace))
	e.Driftd(e.Reader, "check", "manifests", "--gitops").Exits(1).Says("the checkout is at aaaaaaa, but 0000000 was deployed")

	e.Write("apps/web.yaml", configMap("web", "colour: blue, size: large"))
	e.Write("apps/new.yaml", configMap("new", ""))
	r := e.Driftd(e.Reader, "check", "manifests", "--gitops", "--output=json").Exits(1).Report()
	for _, ref := range []string{"ConfigMap/web", "ConfigMap/new"} {
		if o := harness.Find(r, ref); o == nil || o.Cause != report.Release {
			t.Errorf("%s: got %+v, want a release", ref, o)
		}
	}
}
