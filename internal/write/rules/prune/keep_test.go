package prune

import (
	"fmt"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/yaml"

	"github.com/driftd/driftd/internal/cluster/membership"
	"github.com/driftd/driftd/pkg/informer"
	"github.com/driftd/driftd/pkg/object"
)

var testSet = membership.Set{Namespace: "home", Name: "shop"}

// testGraph builds a graph from lines of "ROLE KIND [NAMESPACE/]NAME [METADATA | REST]". The role is
// declared, orphan or other, and an object's uid is its name, with its namespace unless that is "a".
func testGraph(t *testing.T, also string, lines []string) *Graph {
	t.Helper()
	var declared []object.ID
	var members, others []*Node
	for _, line := range lines {
		words := append(strings.SplitN(line, " ", 4), "")
		kind := schema.ParseGroupKind(words[1])
		id := object.ID{Group: kind.Group, Kind: kind.Kind, Name: words[2]}
		if namespace, name, ok := strings.Cut(words[2], "/"); ok {
			id.Namespace, id.Name = namespace, name
		}
		metadata, rest, _ := strings.Cut(words[3], "|")
		live, err := object.ParseLive(encode(t, fmt.Sprintf("{metadata: {uid: %s, %s}, %s}", strings.TrimPrefix(words[2], "a/"), metadata, rest)))
		if err != nil {
			t.Fatal(err)
		}
		live.Namespace, live.Name = id.Namespace, id.Name
		resource := schema.GroupVersionResource{Group: id.Group, Version: "v1", Resource: strings.ToLower(id.Kind) + "s"}
		n := (&Graph{set: testSet}).NewNode(informer.Resource{GroupVersionResource: resource, Kind: id.Kind}, live)
		n.member = words[0] != "other"
		if n.member {
			members = append(members, n)
		} else {
			others = append(others, n)
		}
		if words[0] == "declared" {
			declared = append(declared, id)
		}
	}
	g := NewGraph(testSet, &Served{}, Options{Declared: declared, Also: strings.Fields(also)})
	g.AddMembers(members)
	for _, n := range others {
		g.add(n)
	}
	return g
}

func TestWhatAPruneKeeps(t *testing.T) {
	const (
		ownedByX = "ownerReferences: [{uid: x}]"
		mountsC  = "|spec: {volumes: [{configMap: {name: c}}]}"
		crd      = "orphan " + crdKind + " widgets.example.com"
	)
	for _, c := range []struct {
		name, also string
		objects    []string
		// kept has the end of the reason for each orphan that stays.
		kept map[string]string
	}{
		{"nothing in the way", "", []string{"orphan ConfigMap a/x", "other Secret a/s " + ownedByX}, nil},
		{"a declared dependent, at any depth", "",
			[]string{"orphan ConfigMap a/x", "other Secret a/s " + ownedByX, "declared Secret a/d ownerReferences: [{uid: s}]"},
			map[string]string{"x": "Secret a/d, which is declared"}},
		{"a dependent with another owner", "",
			[]string{"orphan ConfigMap a/x", "other ConfigMap a/z", "declared Secret a/d ownerReferences: [{uid: x}, {uid: z}]"}, nil},
		{"a dependent whose other owner is gone", "",
			[]string{"orphan ConfigMap a/x", "declared Secret a/d ownerReferences: [{uid: x}, {uid: z}]"}, map[string]string{"x": "is declared"}},
		{"a dependent that a pod uses", "",
			[]string{"orphan Widget.example.com a/x", "other ConfigMap a/c " + ownedByX, "other Pod a/p " + mountsC}, map[string]string{"x": "used by Pod a/p"}},
		{"a StatefulSet's claim", "",
			[]string{"orphan StatefulSet.apps a/x", "other PersistentVolumeClaim a/data " + ownedByX},
			map[string]string{"x": "needs --prune-also a/PersistentVolumeClaim/data"}},
		{"a StatefulSet's claim, named", "persistentvolumeclaim/data",
			[]string{"orphan StatefulSet.apps a/x", "other PersistentVolumeClaim a/data " + ownedByX}, nil},
		{"a pod's ephemeral volume", "",
			[]string{"orphan Pod a/x", "other PersistentVolumeClaim a/tmp ownerReferences: [{uid: x, kind: Pod, controller: true}]"}, nil},
		{"a declared volume that its claim would delete", "PersistentVolumeClaim/x",
			[]string{"orphan PersistentVolumeClaim a/x", "declared PersistentVolume v |spec: {claimRef: {uid: x}, persistentVolumeReclaimPolicy: Delete}"},
			map[string]string{"x": "is declared"}},
		{"an account's token", "",
			[]string{"orphan ServiceAccount a/x", "declared Secret a/s annotations: {kubernetes.io/service-account.uid: x}"}, map[string]string{"x": "is declared"}},
		{"another set in a Namespace", "Namespace/b",
			[]string{"orphan Namespace b", "other Secret b/s labels: {" + membership.MemberLabel + ": theirs}"}, map[string]string{"b": "another set"}},
		{"the parent's Namespace", "Namespace/home", []string{"orphan Namespace home"}, map[string]string{"home": "objects in it"}},
		{"a CRD's marked object", "CustomResourceDefinition/widgets.example.com",
			[]string{crd, "other Widget.example.com b/w annotations: {helm.sh/resource-policy: keep}"}, map[string]string{"widgets.example.com": "keep"}},
		{"what would uninstall an application", "",
			[]string{"orphan Application.argoproj.io a/x finalizers: [resources-finalizer.argocd.argoproj.io]"}, map[string]string{"x": "--prune-also a/Application/x"}},
		{"an account's pull secret", "", []string{"orphan Secret a/c", "other ServiceAccount a/s |imagePullSecrets: [{name: c}]"}, map[string]string{"c": "ServiceAccount a/s"}},
		{"a finished pod", "", []string{"orphan ConfigMap a/c", "other Pod a/p " + mountsC + ", status: {phase: Succeeded}"}, nil},
		{"a pod of another namespace", "", []string{"orphan ConfigMap a/c", "other Pod b/p " + mountsC}, nil},
		{"a ReplicaSet of an earlier release", "", []string{"orphan ConfigMap a/c", "other ReplicaSet.apps a/r " + ownedByX + mountsC}, nil},
		{"a CronJob between runs", "", []string{"orphan ConfigMap a/c", "declared CronJob.batch a/j " + mountsC}, map[string]string{"c": "CronJob a/j"}},
		{"a workload that goes too", "", []string{"orphan ConfigMap a/c", "orphan Deployment.apps a/x " + mountsC, "other Pod a/p " + ownedByX + mountsC}, nil},
		{"a workload that is kept in turn", "",
			[]string{"orphan ConfigMap a/c", "orphan Deployment.apps a/x " + mountsC, "declared Secret a/d " + ownedByX},
			map[string]string{"x": "is declared", "c": "Deployment a/x"}},
	} {
		t.Run(c.name, func(t *testing.T) {
			g := testGraph(t, c.also, c.objects)
			g.Decide()
			for _, n := range g.Orphans {
				if want := c.kept[n.ID.Name]; (want == "") != (n.Err == nil) || !strings.HasSuffix(fmt.Sprint(n.Err), want) {
					t.Errorf("%s: got %v, want %q", n.ID, n.Err, want)
				}
			}
		})
	}
}

func encode(t *testing.T, document string) []byte {
	t.Helper()
	data, err := yaml.YAMLToJSON([]byte(document))
	if err != nil {
		t.Fatal(err)
	}
	return data
}
