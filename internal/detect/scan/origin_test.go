package scan

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/driftd/driftd/pkg/compare"
	"github.com/driftd/driftd/pkg/object"
)

var created = time.Date(2026, 1, 5, 9, 0, 0, 0, time.UTC)

// managed returns an entry of managedFields that was last written so many seconds
// after the creation. The manager may end in "/Apply", or in "/" and a subresource.
func managed(manager string, seconds int, fields string) string {
	name, subresource, _ := strings.Cut(manager, "/")
	operation := "Update"
	if subresource == "Apply" {
		operation, subresource = subresource, ""
	}
	return fmt.Sprintf(`{"manager": %q, "operation": %q, "subresource": %q, "apiVersion": "v1", "time": %q, "fieldsV1": %s}`,
		name, operation, subresource, created.Add(time.Duration(seconds)*time.Second).Format(time.RFC3339), fields)
}

func liveWith(t testing.TB, metadata string, entries ...string) *object.Live {
	t.Helper()
	live, err := object.ParseLive(fmt.Appendf(nil, `{"metadata": {"name": "web", "namespace": "shop", "uid": "u1", %s "creationTimestamp": %q, "managedFields": [%s]}}`,
		metadata, created.Format(time.RFC3339), strings.Join(entries, ",")))
	if err != nil {
		t.Fatal(err)
	}
	return live
}

const (
	whole     = `{"f:data": {".": {}, "f:a": {}, "f:b": {}}}`
	asApplied = `{"f:data": {"f:a": {}, "f:b": {}}}`
	oneKey    = `{"f:data": {"f:c": {}}}`
	manyKeys  = `{"f:data": {"f:c": {}, "f:d": {}, "f:e": {}, "f:f": {}}}`
	oneLabel  = `{"f:metadata": {"f:labels": {".": {}, "f:team": {}}}}`
	oldApply  = `{"f:data": {"f:a": {}}, "f:metadata": {"f:annotations": {"f:kubectl.kubernetes.io/last-applied-configuration": {}}}}`
	csa       = "kubectl-client-side-apply"
)

func TestClassify(t *testing.T) {
	many := []string{".data.c", ".data.d", ".data.e", ".data.f"}
	env := func(item string) string { return `{"f:spec": {"f:env": {"k:{\"name\":\"A\"}": ` + item + `}}}` }
	for name, c := range map[string]struct {
		entries     []string
		metadata    string
		withSources bool
		origin      origin
		edits       []string
	}{
		"no managedFields":          {origin: other},
		"a controller's":            {entries: []string{managed("kube-controller-manager", 0, whole)}, origin: other},
		"an operator's":             {entries: []string{managed("operator", 0, whole)}, origin: other},
		"Helm's":                    {entries: []string{managed("helm", 0, whole)}, origin: deployed},
		"kubectl create":            {entries: []string{managed("kubectl-create", 0, whole), managed("kubectl-edit", 5, manyKeys)}, origin: byHand},
		"a console's, edited since": {entries: []string{managed("rancher", 60, whole), managed("operator", 0, oneLabel)}, origin: byHand},
		"a console's, filled in":    {entries: []string{managed("rancher", 0, `{"f:type": {}}`), managed("kube-controller-manager", 0, whole)}, origin: byHand},
		"by hand, with an owner":    {entries: []string{managed("kubectl-create", 0, whole)}, metadata: `"ownerReferences": [{"kind": "CronJob"}],`, origin: other},
		"by hand, then adopted":     {entries: []string{managed("kubectl-create", 0, whole), managed("helm/Apply", 9, oneKey)}, origin: deployed},
		"a console's, then adopted": {entries: []string{managed("node-fetch", 0, whole), managed("argocd-controller", 9, oneLabel)}, origin: deployed},

		"kubectl apply, with no manifests": {entries: []string{managed(csa, 0, whole)}, origin: deployed},
		"kubectl apply, with manifests":    {entries: []string{managed(csa, 0, whole)}, withSources: true, origin: byHand},
		"a server-side kubectl apply":      {entries: []string{managed("kubectl/Apply", 0, asApplied)}, withSources: true, origin: byHand},
		"kubectl apply, with a tool's mark": {entries: []string{managed(csa, 0, whole)}, withSources: true,
			metadata: `"annotations": {"argocd.argoproj.io/tracking-id": "x"},`, origin: deployed},
		"kubectl apply, then adopted":           {entries: []string{managed(csa, 30, whole), managed("helm/Apply", 60, `{"f:data": {"f:a": {}}}`)}, withSources: true, origin: deployed},
		"kubectl apply, that an operator fills": {entries: []string{managed(csa, 0, whole), managed("operator", 1, manyKeys)}, origin: deployed},
		"kubectl apply over Helm":               {entries: []string{managed("helm", 0, whole), managed(csa, 60, manyKeys)}, origin: deployed, edits: many},
		"GKE's add-on manager": {entries: []string{managed("kubectl-create", 0, whole)}, withSources: true,
			metadata: `"labels": {"addonmanager.kubernetes.io/mode": "EnsureExists"},`, origin: other},
		"an EKS add-on, edited": {entries: []string{managed(csa, 0, whole), managed("kubectl-edit", 60, oneKey)}, withSources: true,
			metadata: `"labels": {"eks.amazonaws.com/component": "coredns"},`, origin: other, edits: []string{".data.c"}},
		"AKS's add-on manager, with an old kubectl": {entries: []string{managed("kubectl", 60, oldApply)}, withSources: true,
			metadata: `"labels": {"addonmanager.kubernetes.io/mode": "Reconcile"},`, origin: other},
		"an old kubectl's apply":  {entries: []string{managed("kubectl", 60, oldApply)}, origin: deployed},
		"an old kubectl's create": {entries: []string{managed("kubectl", 0, whole)}, origin: byHand},
		"kubectl rollout undo":    {entries: []string{managed("operator", 90, oneKey), managed("kubectl", 60, manyKeys)}, origin: other, edits: many},
		"a label copied from an add-on": {entries: []string{managed("kubectl-create", 0, whole)},
			metadata: `"labels": {"kubernetes.io/cluster-service": "true"},`, origin: byHand},
		"kubectl apply over a built-in object": {entries: []string{managed("kube-apiserver", 0, whole), managed(csa, 60, manyKeys)}, withSources: true,
			origin: other, edits: many},
		"the same, with no manifests": {entries: []string{managed("kube-apiserver", 0, whole), managed(csa, 60, manyKeys)}, origin: other},
		"Rancher's controllers":       {entries: []string{managed("rancher", 60, whole)}, metadata: `"labels": {"objectset.rio.cattle.io/hash": "x"},`, origin: other},

		"an edit":                         {entries: []string{managed("helm", 0, whole), managed("kubectl-edit", 5, oneKey)}, origin: deployed, edits: []string{".data.c"}},
		"a large edit in the same second": {entries: []string{managed("operator", 0, whole), managed("rancher", 0, manyKeys)}, origin: other, edits: many},
		"an edit that took every field":   {entries: []string{managed("kubectl-patch", 5, oneKey)}, origin: other, edits: []string{".data.c"}},
		"a console's label on a namespace": {entries: []string{managed("kube-apiserver", 0, `{"f:metadata": {"f:labels": {"f:name": {}}}}`), managed("rancher", 60, oneLabel)},
			origin: other, edits: []string{".metadata.labels.team"}},
		"a scaling": {entries: []string{managed("helm", 0, whole), managed("kubectl/scale", 5, `{"f:spec": {"f:replicas": {}}}`)}, origin: deployed, edits: []string{".spec.replicas"}},
		"a restart": {entries: []string{managed("helm", 0, whole), managed("kubectl-rollout", 5,
			`{"f:spec": {"f:template": {"f:metadata": {"f:annotations": {".": {}, "f:kubectl.kubernetes.io/restartedAt": {}}}}}}`)}, origin: deployed},
		"an edit that the deployer has since declared": {entries: []string{managed("helm/Apply", 9, oneKey), managed("kubectl-edit", 5, oneKey)}, origin: deployed},
		"a map whose keys have been taken":             {entries: []string{managed("helm", 9, asApplied), managed("kubectl-edit", 5, `{"f:data": {}}`)}, origin: deployed},
		"an added item": {entries: []string{managed("helm", 0, whole), managed("kubectl-set", 5, env(`{".": {}, "f:name": {}, "f:value": {}}`))},
			origin: deployed, edits: []string{`.spec.env[name="A"]`}},
		"an item whose value the deployer took": {entries: []string{managed("helm", 9, env(`{"f:value": {}}`)), managed("kubectl-set", 5, env(`{".": {}, "f:name": {}}`))}, origin: deployed},
	} {
		t.Run(name, func(t *testing.T) {
			v, err := classifier{compare.New(compare.Options{}), c.withSources}.classify(webID, liveWith(t, c.metadata, c.entries...))
			var edits []string
			for _, e := range v.edits {
				edits = append(edits, e.text)
			}
			if err != nil || v.origin != c.origin || !slices.Equal(edits, c.edits) {
				t.Errorf("origin %d, edits %q, error %v; want %d and %q", v.origin, edits, err, c.origin, c.edits)
			}
		})
	}
}

func TestWhatAPlatformInstallsIsKnownByKindNameAndMaker(t *testing.T) {
	for _, c := range []struct {
		kind, namespace, name, maker string
		want                         origin
	}{
		{"DaemonSet", "kube-system", "kindnet", "kubectl-create", other},
		{"ClusterRoleBinding", "", "local-path-provisioner-bind", csa, other},
		{"ClusterRoleBinding", "", "eks:node-manager", csa, other},
		{"RoleBinding", "kube-system", "eks-vpc-resource-controller-rolebinding", csa, other},
		{"CSIDriver", "", "efs.csi.aws.com", csa, other},
		{"ClusterRoleBinding", "", "cattle-admin-binding", csa, other},
		{"Secret", "cattle-system", "serving-cert", "agent", other},

		{"ClusterRoleBinding", "", "eks-admin", csa, byHand},
		{"ServiceAccount", "kube-system", "eks-admin", csa, byHand},
		{"ClusterRoleBinding", "", "eks:shortcut", "kubectl-create", byHand},
		{"Secret", "cattle-system", "mine", "kubectl-create", byHand},
		{"Deployment", "cattle-system", "mine", "rancher", byHand},
	} {
		id := object.ID{Kind: c.kind, Namespace: c.namespace, Name: c.name}
		v, err := classifier{compare.New(compare.Options{}), true}.classify(id, liveWith(t, "", managed(c.maker, 0, whole)))
		if err != nil || v.origin != c.want {
			t.Errorf("%s by %s: origin %d, error %v; want %d", id, c.maker, v.origin, err, c.want)
		}
	}
}

func TestWhatAPlatformWroteAtTheStartIsNoEdit(t *testing.T) {
	id := object.ID{Group: "argoproj.io", Kind: "AppProject", Namespace: "argocd", Name: "default"}
	live := liveWith(t, "",
		managed("argocd-server", 30, `{"f:spec": {".": {}, "f:destinations": {}, "f:sourceRepos": {}}}`),
		managed("argocd-application-controller", 1, `{"f:status": {"f:jwtTokensByRole": {}}}`),
		managed("kubectl-edit", 60, `{"f:spec": {"f:description": {}}}`))
	v, err := classifier{compare.New(compare.Options{}), true}.classify(id, live)
	if err != nil || len(v.edits) != 1 || v.edits[0].text != ".spec.description" {
		t.Errorf("edits %v, error %v; want only the description", v.edits, err)
	}
}

var webID = object.ID{Kind: "ConfigMap", Namespace: "shop", Name: "web"}
