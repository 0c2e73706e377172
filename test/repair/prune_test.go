package repair_test

import (
	"net/http"
	"sync"
	"testing"

	"github.com/driftd/driftd/internal/cluster/membership"
	"github.com/driftd/driftd/internal/report"
	"github.com/driftd/driftd/test/harness"
)

func prune(e *harness.Env, flags ...string) *harness.Process {
	return apply(e, append([]string{"--set", "shop", "--prune"}, flags...)...)
}

func exist(t *testing.T, e *harness.Env, want bool, refs ...string) {
	t.Helper()
	for _, ref := range refs {
		equal(t, ref+" exists", want, e.Exists(ref))
	}
}

func TestPruneDeletesOnlyUndeclaredMembers(t *testing.T) {
	e := parallel(t)
	e.Deploy("adopted.yaml", configMap("adopted"))
	e.Declare("bare.yaml", "{apiVersion: v1, kind: ServiceAccount, metadata: {name: bare}}")
	e.Kubectl("create", "serviceaccount", "bare")
	// The declared Endpoints put that kind on record, and the Service's inherit the label.
	e.Declare("app.yaml", service, "{apiVersion: v1, kind: Endpoints, metadata: {name: external}}")
	e.Declare("excluded.yaml", configMap("excluded"))
	e.Declare("hook.yaml", configMap("hook"))
	e.Declare("kept.yaml", "{apiVersion: v1, kind: ConfigMap, metadata: {name: kept, annotations: {helm.sh/resource-policy: keep}}}")
	apply(e, "--set", "shop").Exits(0).Says("2 adopted")
	label := e.Get("Service/web").GetLabels()[membership.MemberLabel]
	harness.EventuallyEqual(t, "the Endpoints carry the label", true, func() bool {
		return e.Exists("Endpoints/web") && e.Get("Endpoints/web").GetLabels()[membership.MemberLabel] == label
	})
	e.Create("kubectl-create", "{apiVersion: v1, kind: ConfigMap, metadata: {name: copy, labels: {"+membership.MemberLabel+": "+label+"}}}")

	// A member stays one through an apply that names no set, and is not given up to another.
	paint(e, "adopted", "kubectl-edit")
	apply(e).Exits(0)
	apply(e, "--set", "other").Exits(2).Says("belongs to another set")

	for _, file := range []string{"adopted.yaml", "bare.yaml", "kept.yaml"} {
		e.Undeclare(file)
	}
	e.Declare("hook.yaml", "{apiVersion: v1, kind: ConfigMap, metadata: {name: hook, annotations: {helm.sh/hook: pre-install}}}")
	equal(t, "orphans", 3, e.Check("--set", "shop", "--exclude", "excluded.yaml").Counts()[report.Orphaned])
	prune(e, "--exclude", "excluded.yaml", "--dry-run").Exits(0).Says("adopted would be pruned")
	exist(t, e, true, "ConfigMap/adopted")
	prune(e, "--exclude", "excluded.yaml").Exits(0).Says("2 pruned", "helm.sh/resource-policy")
	exist(t, e, false, "ConfigMap/adopted", "ServiceAccount/bare")
	exist(t, e, true, "Endpoints/web", "ConfigMap/excluded", "ConfigMap/hook", "ConfigMap/copy", "ConfigMap/kept")
}

func TestPruneOfASelectionLeavesTheRestInReach(t *testing.T) {
	e := parallel(t)
	e.Declare("app.yaml", configMap("stays"))
	e.Declare("old.yaml", configMap("old"), service)
	apply(e, "--set", "shop").Exits(0)
	e.Undeclare("old.yaml")
	prune(e, "--only", "ConfigMap/old").Exits(0).Says("1 pruned")
	exist(t, e, true, "ConfigMap/stays", "Service/web")
	prune(e).Exits(0).Says("web pruned")
}

func TestPruneGuards(t *testing.T) {
	e := parallel(t)
	claim := `{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}`
	e.Declare("app.yaml", configMap("kept"))
	e.Declare("old.yaml", configMap("a"), configMap("b"), claim, definition(e, ""), "{apiVersion: v1, kind: Namespace, metadata: {name: "+e.Namespace+"}}")
	apply(e, "--set", "shop").Exits(0)

	e.Write("empty/README.md", "nothing here")
	e.Driftd(e.Admin, "apply", "empty", "--set", "shop", "--prune").Exits(2)
	e.Declare("old.yaml", "kind: [never closed")
	prune(e).Exits(2).Says("old.yaml", "not pruning")
	prune(e, "--exclude", "old.yaml").Exits(2).Says("old.yaml", "nothing was pruned")
	e.Declare("old.yaml", configMap("Not_a_name"))
	prune(e).Exits(2).Says("not pruning")
	e.Undeclare("old.yaml")
	prune(e, "--prune-limit", "1").Exits(2).Says("--prune-limit is 1")
	exist(t, e, true, "ConfigMap/a", "ConfigMap/b")

	crd := "CustomResourceDefinition/widgets." + group(e)
	prune(e).Exits(0).Says("2 pruned", "--prune-also PersistentVolumeClaim/data", "--prune-also "+crd)
	exist(t, e, true, "PersistentVolumeClaim/data", crd)
	prune(e, "--prune-also", "persistentvolumeclaim/data", "--prune-also", "Namespace/"+e.Namespace).Exits(0).Says("data pruned", "still has objects in it")
	exist(t, e, true, crd)
}

func TestPruneSparesAnObjectThatTookAMembersName(t *testing.T) {
	e := parallel(t)
	e.Declare("app.yaml", configMap("kept"), configMap("old"))
	apply(e, "--set", "shop").Exits(0)
	e.Declare("app.yaml", configMap("kept"))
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
	e.Delete("ConfigMap/old")
	e.Create("kubectl-create", configMap("old"))
	close(raced)
	run.Exits(0).Says("old kept")
	exist(t, e, true, "ConfigMap/old")
}
