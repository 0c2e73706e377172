package repair_test

import (
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/driftd/driftd/test/harness"
)

func claimIn(namespace string) string {
	return `{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data, namespace: ` + namespace + `},
  spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}`
}

func configMapIn(namespace, name string) string { return configMap(name + ", namespace: " + namespace) }

// undeleted requires that objects exist and are not being deleted.
func undeleted(t *testing.T, e *harness.Env, refs ...string) {
	t.Helper()
	for _, ref := range refs {
		equal(t, ref+" is being deleted", false, e.Get(ref).GetDeletionTimestamp() != nil)
	}
}

func setOwner(e *harness.Env, ref, owner string) {
	o := e.Get(owner)
	e.Patch(ref, "an-operator", fmt.Sprintf("metadata: {ownerReferences: [{apiVersion: %s, kind: %s, name: %s, uid: %s}]}",
		o.GetAPIVersion(), o.GetKind(), o.GetName(), o.GetUID()))
}

func TestPruneRefusesAnotherEnvironmentsManifests(t *testing.T) {
	e := parallel(t)
	production, staging := e.NewNamespace(), e.NewNamespace()
	shared := "{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: " + e.Namespace + "}}"
	e.Declare("app.yaml", configMapIn(production, "settings"), shared)
	prune(e).Exits(0)
	e.Declare("app.yaml", configMapIn(staging, "settings"), shared)
	for range 2 { // a pipeline's retry must not get through
		prune(e).Exits(2).Says("nothing was applied", "--prune-all")
	}
	// Nor may an apply that does not prune clear the way.
	apply(e, "--set", "shop").Exits(2).Says("nothing was applied: these manifests use none")
	exist(t, e, false, staging+"/ConfigMap/settings")

	// A set that was given both environments keeps them apart by a mark.
	e.Declare("old.yaml", configMapIn(production, "settings"))
	apply(e, "--set", "shop").Exits(0)
	e.Undeclare("old.yaml")
	e.Patch(parent, "driftd-lock", `metadata: {annotations: {driftd.io/mixed-environments: "1"}}`)
	prune(e).Exits(2).Says("members in " + production + " from another apply")
	exist(t, e, true, production+"/ConfigMap/settings")

	prune(e, "--prune-all").Exits(0).Says("1 pruned")
	exist(t, e, false, production+"/ConfigMap/settings")
	equal(t, "the mark", "", e.Get(parent).GetAnnotations()["driftd.io/mixed-environments"])
}

func TestPruneTakesANamespaceOnlyWithAllThatItHolds(t *testing.T) {
	e := parallel(t)
	old, other := e.NewNamespace(), e.NewNamespace()
	e.Declare("app.yaml", configMap("stays"))
	e.Declare("old.yaml", "{apiVersion: v1, kind: Namespace, metadata: {name: "+old+"}}", claimIn(old), claimIn(other))
	apply(e, "--set", "shop").Exits(0)
	e.Undeclare("old.yaml")
	e.Create("kubectl-create", configMapIn(old, "by-hand, labels: {kustomize.toolkit.fluxcd.io/prune: Disabled}"))

	namespace, claim := "--prune-also=Namespace/"+old, "--prune-also="+old+"/PersistentVolumeClaim/data"
	prune(e, namespace, "--prune-also=PersistentVolumeClaim/data").Exits(2).Says("fits 2 objects")
	prune(e, namespace).Exits(0).Says("by-hand, which is marked")
	e.Patch(old+"/ConfigMap/by-hand", "kubectl-edit", "metadata: {labels: null}")
	prune(e, namespace).Exits(0).Says("data, which is kept")
	prune(e, namespace, claim, "--prune-limit=2").Exits(2).Says("would take 1 more")
	undeleted(t, e, "Namespace/"+old, old+"/PersistentVolumeClaim/data")

	prune(e, namespace, claim).Exits(0).Says("2 pruned", "with ConfigMap "+old+"/by-hand")
	undeleted(t, e, other+"/PersistentVolumeClaim/data")
}

func TestPruneKeepsAnOwnerAndACRDOfWhatMustStay(t *testing.T) {
	e := parallel(t)
	crd := "CustomResourceDefinition/widgets." + group(e)
	e.Declare("app.yaml", configMap("declared"))
	e.Declare("old.yaml", definition(e, ""), widget(e, "owner", ""))
	apply(e, "--set", "shop").Exits(0)
	e.Undeclare("old.yaml")
	e.Create("an-operator", "{apiVersion: v1, kind: Secret, metadata: {name: between}}")
	setOwner(e, "Secret/between", "Widget."+group(e)+"/owner")
	setOwner(e, "ConfigMap/declared", "Secret/between")

	prune(e, "--prune-also", crd).Exits(0).Says("/declared, which is declared")
	undeleted(t, e, crd, "Widget."+group(e)+"/owner")

	e.Patch("ConfigMap/declared", "an-operator", "metadata: {ownerReferences: null}")
	e.Create("kubectl-create", widget(e, "marked, annotations: {helm.sh/resource-policy: keep}, namespace: "+e.NewNamespace(), ""))
	prune(e, "--prune-also", crd).Exits(0).Says("owner pruned", "with Secret", "/marked, which is marked")
	undeleted(t, e, crd)
}

func TestPruneKeepsWhatOldPodsStillUse(t *testing.T) {
	e := parallel(t)
	release := func(settings string) {
		e.Declare("app.yaml", configMap(settings), deployment("web:1")+"          envFrom: [{configMapRef: {name: "+settings+"}}]\n")
	}
	release("settings-1")
	prune(e).Exits(0)
	harness.EventuallyEqual(t, "there are pods", true, func() bool { return e.Kubectl("get", "pods", "--output=name") != "" })
	release("settings-2") // whose pods never become ready
	prune(e, "--dry-run").Exits(0).Says("a real run prunes it if")
	prune(e).Exits(0).Says("settings-1 kept", "still used by")

	// An identity that may not list pods goes by the rollout.
	id := e.Identity()
	e.Grant(id, e.Namespace, harness.Read("autoscaling", "horizontalpodautoscalers"), rbacv1.PolicyRule{
		APIGroups: []string{"", "apps"}, Resources: []string{"configmaps", "deployments"}, Verbs: []string{"get", "list", "watch", "create", "patch", "delete"},
	})
	e.Driftd(id, "apply", "manifests", "--set=shop", "--prune").Exits(2).Says("nothing was pruned", "--prune-unlisted")
	e.Driftd(id, "apply", "manifests", "--set=shop", "--prune", "--prune-unlisted").Exits(0).Says("may be used by old pods", "cannot be listed")

	e.Declare("app.yaml", configMap("other"))
	prune(e).Exits(0).Says("3 pruned", "with Pod")
}

func TestPruneReadsTheVersionThatItDeletes(t *testing.T) {
	e := parallel(t)
	e.Declare("app.yaml", configMap("stays"))
	e.Declare("old.yaml", configMap("settings"), deployment("web:1")+"          envFrom: [{configMapRef: {name: settings}}]\n")
	apply(e, "--set", "shop").Exits(0)
	e.Undeclare("old.yaml")
	p, via := through(t, e)
	arrived, raced := make(chan struct{}), make(chan struct{})
	hold := sync.OnceFunc(func() { close(arrived); <-raced })
	p.Set(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if r.Method == http.MethodDelete {
			hold()
		}
		next.ServeHTTP(w, r)
	})
	run := e.Start(e.Admin, append([]string{"apply", "manifests", "--set", "shop", "--prune"}, via...)...)
	<-arrived
	e.Kubectl("annotate", "deployment/web", "argocd.argoproj.io/sync-options=Validate=false,Prune=false")
	close(raced)
	run.Exits(0).Says("web kept", "settings kept")
	undeleted(t, e, "Deployment/web", "ConfigMap/settings")
}

func TestPruningAnAutoscalerAppliesTheDeclaredCount(t *testing.T) {
	e := parallel(t)
	e.Declare("app.yaml", deployment("web:1"), `{apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler, metadata: {name: web},
  spec: {minReplicas: 2, maxReplicas: 4, scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}}}`)
	prune(e).Exits(0)
	e.Patch("Deployment/web", "kube-controller-manager", "spec: {replicas: 3}")
	e.Declare("app.yaml", strings.Replace(deployment("web:1"), "replicas: 2", "replicas: 5", 1))
	prune(e).Exits(0).Says("left .spec.replicas", "1 updated, 1 pruned")
	equal[any](t, "replicas", int64(5), field(e, "Deployment/web", "spec", "replicas"))
}

func TestASelectionLetsNoOtherEnvironmentIn(t *testing.T) {
	t.Parallel()
	for _, flags := range [][]string{{"--only=cm/flags"}, {"--only=cm/flags", "--prune"}} {
		t.Run(strings.Join(flags, " "), func(t *testing.T) {
			e := parallel(t)
			e.Declare("app.yaml", configMap("settings"))
			prune(e).Exits(0)
			e.Declare("app.yaml", configMapIn(e.NewNamespace(), "flags"))
			apply(e, append(flags, "--set=shop")...).Exits(2).Says("another environment")
			prune(e).Exits(2).Says("--prune-all")
			undeleted(t, e, "ConfigMap/settings")
		})
	}
}

func TestABaselineLetsNoOtherEnvironmentIn(t *testing.T) {
	e := parallel(t)
	e.Declare("app.yaml", configMap("settings"), configMap("old"))
	prune(e).Exits(0)
	e.Declare("app.yaml", configMap("settings"))
	e.Driftd(e.Admin, "accept", "manifests", "--set=shop", "--baseline=accepted.yaml", "--reason=still needed").Exits(0)
	e.Declare("app.yaml", configMapIn(e.NewNamespace(), "settings"))
	prune(e, "--baseline=accepted.yaml").Exits(2).Says("nothing was applied")
	undeleted(t, e, "ConfigMap/settings", "ConfigMap/old")
}

func TestPruneKeepsWhatMovedToAnotherDeployer(t *testing.T) {
	e := parallel(t)
	e.Apply("helm", configMap("adopted"))
	e.Declare("app.yaml", configMap("settings"), configMap("adopted"), configMap("moved"), configMap("by-kubectl"))
	prune(e).Exits(0)
	applied := e.Get("ConfigMap/moved").GetManagedFields()[0].Time
	harness.EventuallyEqual(t, "a later second has begun", true, func() bool { return time.Now().Unix() > applied.Unix() })
	e.Apply("kustomize-controller", configMap("moved, labels: {kustomize.toolkit.fluxcd.io/name: apps}"))
	e.Apply("kubectl", configMapWith("by-kubectl", "colour: red"))
	e.Declare("app.yaml", configMap("settings"))
	prune(e).Exits(0).Says("kustomize-controller has deployed it", "kubectl has deployed it", "1 pruned")
	undeleted(t, e, "ConfigMap/moved", "ConfigMap/by-kubectl")
}

func TestPruneStopsForAFileThatAFailedRenderLeft(t *testing.T) {
	e := parallel(t)
	e.Declare("app.yaml", configMap("settings"))
	e.Declare("rendered.yaml", configMap("rendered"))
	prune(e).Exits(0)
	for _, content := range []string{"", "404: Not Found"} {
		e.Declare("rendered.yaml", content)
		e.Driftd(e.Reader, "check", "manifests").Exits(0).Says("skipped: rendered.yaml")
		prune(e).Exits(2).Says("rendered.yaml", "nothing was pruned")
		undeleted(t, e, "ConfigMap/rendered")
	}
	prune(e, "--exclude=rendered.yaml").Exits(0).Says("1 pruned")
	prune(e).Exits(0) // with nothing to delete, the file is harmless
}
