package install

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	authorizationv1 "k8s.io/api/authorization/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"sigs.k8s.io/yaml"

	"github.com/driftd/driftd/internal/report"
	"github.com/driftd/driftd/test/harness"
)

// leastIdentity returns a ServiceAccount that holds exactly what `driftd rbac` prints with these flags.
func leastIdentity(t *testing.T, e *harness.Env, flags ...string) harness.Identity {
	t.Helper()
	id := e.Identity()
	// It is printed by an identity with no rights of its own.
	printed := e.Driftd(id, append([]string{"rbac", "manifests", "--service-account", accountOf(e, id), "--name", e.Namespace}, flags...)...).Exits(0).Stdout()
	grant(t, e, id, printed)
	return id
}

func accountOf(e *harness.Env, id harness.Identity) string {
	return e.Namespace + "/" + id.User[strings.LastIndex(id.User, ":")+1:]
}

// grant applies printed roles, and returns once they are in force.
func grant(t *testing.T, e *harness.Env, id harness.Identity, printed string) {
	t.Helper()
	e.Kubectl("apply", "--filename", e.Write("rbac.yaml", printed))
	for _, role := range roles(t, printed) {
		rule := role.Rules[0]
		action := authorizationv1.ResourceAttributes{Namespace: role.Namespace, Group: rule.APIGroups[0], Resource: rule.Resources[0], Verb: rule.Verbs[0]}
		if len(rule.ResourceNames) > 0 {
			action.Name = rule.ResourceNames[0]
		}
		e.WaitAllowed(id, action, true)
	}
}

func roles(t *testing.T, printed string) (found []rbacv1.Role) {
	t.Helper()
	for document := range strings.SplitSeq(printed, "---\n") {
		var role rbacv1.Role
		must(t, yaml.Unmarshal([]byte(document), &role))
		if strings.HasSuffix(role.Kind, "Role") {
			found = append(found, role)
		}
	}
	return found
}

func waitAllInSync(t *testing.T, d *harness.Daemon, count int) {
	t.Helper()
	harness.Eventually(t, func() error {
		if r := d.Report(); r.Counts()[report.InSync] != count || len(r.Errors) > 0 {
			return fmt.Errorf("want %d objects in sync, got %v with the errors %v", count, harness.States(r), r.Errors)
		}
		return nil
	})
}

func TestRBACIsNoMoreThanNeeded(t *testing.T) {
	t.Parallel()
	e := harness.New(t)
	e.Declare("all.yaml", service, deployment,
		`{apiVersion: v1, kind: Secret, metadata: {name: db, namespace: data}}`,
		`{apiVersion: v1, kind: Namespace, metadata: {name: data, namespace: ignored}}`)
	reads := []string{
		": namespaces get,list,watch",
		"data: secrets get,list,watch",
		"shop: services get,list,watch",
		"shop: deployments get,list,watch",
		"shop: horizontalpodautoscalers list,watch",
	}
	for flag, want := range map[string][]string{
		"--remediate=off": reads,
		"--remediate": {
			": namespaces get,list,watch",
			": namespaces patch data",
			"data: events create,patch",
			"data: secrets get,list,watch",
			"data: configmaps get,list,watch driftd-pauses",
			"data: secrets patch db",
			"default: events create,patch",
			"driftd: configmaps get,list,watch driftd-pauses",
			"shop: events create,patch",
			"shop: services get,list,watch",
			"shop: configmaps get,list,watch driftd-pauses",
			"shop: services patch web",
			"shop: deployments get,list,watch",
			"shop: deployments patch web",
			"shop: horizontalpodautoscalers list,watch",
		},
	} {
		var got []string
		for _, role := range roles(t, e.Driftd(e.Reader, "rbac", flag, "manifests", "--namespace=shop").Exits(0).Says("every Secret").Stdout()) {
			for _, rule := range role.Rules {
				got = append(got, strings.TrimSpace(fmt.Sprintf("%s: %s %s %s", role.Namespace,
					strings.Join(rule.Resources, ","), strings.Join(rule.Verbs, ","), strings.Join(rule.ResourceNames, ","))))
			}
		}
		if d := cmp.Diff(want, got); d != "" {
			t.Errorf("rules with %s (-want +got):\n%s", flag, d)
		}
	}
}

func TestRBACIsEnoughToDetect(t *testing.T) {
	t.Parallel()
	e := harness.New(t)
	crd := definition(e.Namespace+".example.com", "Widget")
	objects := []string{service, deployment, fmt.Sprintf(`{apiVersion: %s.example.com/v1, kind: Widget, metadata: {name: one}}`, e.Namespace)}
	for range 4 { // enough namespaces that driftd first tries to watch them all at once
		objects = append(objects, fmt.Sprintf(`{apiVersion: v1, kind: ConfigMap, metadata: {name: settings, namespace: %s}}`, e.NewNamespace()))
	}
	e.Declare("all.yaml", append(objects, crd)...)
	id := leastIdentity(t, e) // before the CRD is installed
	for _, document := range append([]string{crd}, objects...) {
		e.Apply("helm", document)
	}

	d := e.Daemon(id, "manifests")
	waitAllInSync(t, d, len(objects)+1)
	e.Driftd(id, "check", "manifests").Exits(0)

	e.Kubectl("autoscale", "deployment", "web", "--min=1", "--max=5")
	e.Patch("Deployment/web", "kube-controller-manager", `spec: {replicas: 3}`)
	e.Patch("Service/web", "rancher", wrongPort)
	d.WaitState("Service/web", report.Drifted)
	harness.EventuallyEqual(t, "the autoscaled count is tolerated", true, func() bool {
		o := harness.Find(d.Report(), "Deployment/web")
		return o.State == report.InSync && len(o.Tolerated) > 0
	})
}

func TestRBACIsEnoughToRepair(t *testing.T) {
	t.Parallel()
	for _, mode := range []string{"edits", "all"} {
		t.Run(mode, func(t *testing.T) {
			t.Parallel()
			e := harness.New(t)
			rule := `[{apiGroups: [""], resources: [pods], verbs: [delete]}]`
			e.Deploy("all.yaml", service,
				`{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: `+e.Namespace+`-app}, rules: `+rule+`}`,
				`{apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {name: app}, rules: `+rule+`}`,
				`{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {name: app},
				  roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: edit},
				  subjects: [{apiGroup: rbac.authorization.k8s.io, kind: User, name: app}]}`)
			flags := []string{"--remediate=" + mode, "--events", "--leader-elect"}
			d := e.Daemon(leastIdentity(t, e, append(flags, "--escalate")...), append(flags, "manifests", "--grace=0s")...)

			e.Patch("Service/web", "rancher", wrongPort)
			e.Patch("ClusterRole/"+e.Namespace+"-app", "kubectl-edit", `rules: [{apiGroups: [""], resources: [pods], verbs: [get]}]`)
			e.Patch("Role/app", "kubectl-edit", `rules: [{apiGroups: [""], resources: [pods], verbs: [get]}]`)
			e.Patch("RoleBinding/app", "kubectl-edit", `subjects: [{kind: User, name: mallory}]`)
			d.WaitMetric(4, "driftd_remediations_total", "result=repaired")
			if mode == "all" {
				for _, ref := range []string{"Service/web", "Role/app", "RoleBinding/app"} {
					e.Delete(ref)
				}
				d.WaitMetric(7, "driftd_remediations_total", "result=repaired")
			}
			waitAllInSync(t, d, 4)
			for namespace, name := range map[string]string{e.Namespace: "web", "default": e.Namespace + "-app"} {
				harness.EventuallyEqual(t, "an Event on "+name, true, func() bool {
					return e.Kubectl("get", "events", "--namespace", namespace, "--field-selector=involvedObject.name="+name, "--output=name") != ""
				})
			}
		})
	}
}

func TestRBACIsEnoughForASetAndADryRun(t *testing.T) {
	t.Parallel()
	e := harness.New(t)
	e.Declare("web.yaml", service, fmt.Sprintf(`{apiVersion: v1, kind: ServiceAccount, metadata: {name: web, namespace: %s}}`, e.NewNamespace()))
	e.Declare("old.yaml", strings.Replace(service, "name: web", "name: old", 1))
	e.Driftd(e.Admin, "apply", "manifests", "--set=shop").Exits(0)
	e.Undeclare("old.yaml")
	e.Patch("Service/web", "helm", wrongPort)

	flags := []string{"--set=shop", "--confirm-with-dry-run"}
	r := e.Driftd(leastIdentity(t, e, flags...), append([]string{"check", "manifests", "--output=json"}, flags...)...).Exits(1).Report()
	want := map[string]report.State{"Service/web": report.Drifted, "Service/old": report.Orphaned, "ServiceAccount/web": report.InSync}
	if d := cmp.Diff(want, harness.States(r)); d != "" {
		t.Errorf("states (-want +got):\n%s", d)
	}
}

func TestRBACIsEnoughToApplyAndPrune(t *testing.T) {
	t.Parallel()
	e := harness.New(t)
	// Server-side apply refuses ports that share a key, so this one is created by a POST.
	e.Declare("web.yaml", `{apiVersion: apps/v1, kind: Deployment, metadata: {name: web}, spec: {selector: {matchLabels: {app: web}},
  template: {metadata: {labels: {app: web}}, spec: {containers: [{name: web, image: web, ports: [{name: a, containerPort: 80}, {name: b, containerPort: 80}]}]}}}}`)
	e.Declare("old.yaml", service)
	flags := []string{"--set=shop", "--prune"}
	id, apply := leastIdentity(t, e, flags...), append([]string{"apply", "manifests"}, flags...)
	e.Driftd(id, apply...).Exits(0).Says("2 created")
	e.Undeclare("old.yaml")
	// Rules that are printed again must still cover the kind that was dropped.
	id = e.Identity()
	printed := e.Driftd(e.Admin, append([]string{"rbac", "manifests", "--service-account", accountOf(e, id), "--name", "again"}, flags...)...)
	grant(t, e, id, printed.Exits(0).Says("also covers services").Stdout())
	e.Driftd(id, apply...).Exits(0).Says("1 pruned")
}

func TestRBACIsEnoughForHelmInOneNamespace(t *testing.T) {
	t.Parallel()
	e := harness.New(t)
	e.Release(harness.Helm, service)
	id, releases := e.Identity(), "--helm-releases="+e.Namespace+"/*"
	printed := e.Driftd(e.Reader, "rbac", releases, "--service-account", accountOf(e, id)).Exits(0).Stdout()
	if strings.Contains(printed, "ClusterRole") {
		t.Errorf("it grants more than the namespace:\n%s", printed)
	}
	grant(t, e, id, printed)
	e.Driftd(id, "check", releases).Exits(0)
	e.Driftd(id, "wait", releases).Exits(0).Says("1 of 1 object rolled out")
	e.Driftd(e.Admin, "apply", releases).Exits(2).Says("another controller deploys")
}

func TestRBACReportsWhatItLeavesOut(t *testing.T) {
	t.Parallel()
	e := harness.New(t)
	e.Declare("web.yaml", service)
	e.Declare("broken.yaml", "kind: [")
	e.Declare("typo.yaml", `{apiVersion: v1, kind: Servise, metadata: {name: web}}`)
	e.Driftd(e.Reader, "rbac", "manifests").Exits(2).Says("- services", "broken.yaml:1", "typo.yaml:1: no rules for Servise web")

	e.Driftd(e.Reader, "rbac", "manifests", "--service-account=driftd").Exits(2).Says("NAMESPACE/NAME")
	e.Driftd(e.Reader, "rbac", "manifests", "--remediate=some").Exits(2).Says("off, edits or all")
	e.Driftd(e.Reader, "rbac", "manifests", "--remediate", "all").Exits(2).Says("--remediate=all")
}

func TestGoingWithoutSecrets(t *testing.T) {
	t.Parallel()
	e := harness.New(t)
	e.Deploy("web.yaml", service)
	e.Deploy("db-secret.yaml", `{apiVersion: v1, kind: Secret, metadata: {name: db}}`)
	const exclude = "--exclude=*secret*.yaml"
	id := leastIdentity(t, e, exclude)
	e.Driftd(id, "check", "manifests", exclude).Exits(0)
	e.Driftd(id, "check", "manifests").Exits(2).Says("1 in sync", "1 unknown", "Forbidden")

	e.Declare("kustomization.yaml", "resources: [web.yaml, db-secret.yaml]")
	e.Driftd(id, "check", "manifests", exclude).Exits(0)
}
