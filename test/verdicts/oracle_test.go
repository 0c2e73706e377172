package verdicts

import (
	"slices"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/driftd/driftd/pkg/compare"
	"github.com/driftd/driftd/test/controlplane"
	"github.com/driftd/driftd/test/harness"
)

// TestDefaults proves the tables of defaults. It is strict, so that a default
// which nobody owns cannot pass as a webhook's addition.
//
// It has a control plane of its own, because an object of every kind changes how the server treats others:
// an APIService breaks discovery, and a ServiceCIDR fails dry runs of Services for ten seconds after its deletion.
func TestDefaults(t *testing.T) {
	t.Parallel()
	cluster := harness.NewIsolated(t, controlplane.Options{Controllers: true}).Cluster
	for _, set := range []string{"minimal", "rich"} {
		for _, deployer := range []harness.Deployer{harness.ClientSide, harness.ServerSide} {
			t.Run(set+"/"+string(deployer), func(t *testing.T) {
				s := connect(t, harness.On(t, cluster))
				objects := load(t, "testdata/oracle/"+set+".yaml", s.Namespace)
				if set == "rich" && s.minor >= 34 {
					objects = append(objects, load(t, "testdata/oracle/rich-1.34.yaml", s.Namespace+"-new")...)
				}
				objects = slices.DeleteFunc(objects, func(o *unstructured.Unstructured) bool { return !s.serves(o) })
				requireEveryKind(s, objects)
				harness.EventuallyEqual(t, "a default ServiceAccount", true, func() bool { return s.Exists("ServiceAccount/default") })

				var documents []string
				for _, o := range objects {
					documents = append(documents, string(marshal(t, o)))
				}
				file := s.Write("objects.json", strings.Join(documents, "\n"))
				defer s.Kubectl("delete", "--wait=false", "--ignore-not-found", "-f", file)
				if deployer == harness.ServerSide {
					s.Kubectl("apply", "--server-side", "-f", file)
				} else {
					s.Kubectl("apply", "-f", file)
				}
				for _, o := range objects {
					requireFresh(s, o)
				}
			})
		}
	}
}

func requireFresh(s *server, desired *unstructured.Unstructured) {
	live, err := s.get(desired)
	must(s.t, err)
	result := s.compare(compare.Options{Strict: true}, desired, live)
	name := desired.GetKind() + "/" + desired.GetName()
	for _, f := range result.Findings {
		s.t.Errorf("%s: %s %s: declared %s, live %s", name, f.Change, f.Path, f.Desired, f.Live)
	}
	for _, p := range result.Problems {
		s.t.Errorf("%s: %s", name, p.Message)
	}
	for _, tolerated := range result.Tolerated {
		if tolerated.Change != compare.Removed && tolerated.Manager != "kube-controller-manager" {
			s.t.Errorf("%s: %s is not in the tables, only tolerated: %s", name, tolerated.Path, tolerated.Reason)
		}
	}
}

// requireEveryKind fails if the server can store a built-in kind that objects lack.
func requireEveryKind(s *server, objects []*unstructured.Unstructured) {
	// An error here is about some other group than the built-in ones.
	_, lists, _ := s.Client.Discovery().ServerGroupsAndResources()
	if len(lists) == 0 {
		s.t.Fatal("discovery is empty")
	}
	for _, list := range lists {
		for _, resource := range list.APIResources {
			kind := schema.FromAPIVersionAndKind(list.GroupVersion, resource.Kind)
			builtin := scheme.Scheme.Recognizes(kind) || kind.Kind == "CustomResourceDefinition" || kind.Kind == "APIService"
			// A beta version that is still served has the defaults of its successor.
			if builtin && isStored(resource) && !strings.Contains(kind.Version, "beta") &&
				!slices.ContainsFunc(objects, func(o *unstructured.Unstructured) bool { return o.GroupVersionKind() == kind }) {
				s.t.Errorf("no object of %s", kind)
			}
		}
	}
}

func isStored(resource metav1.APIResource) bool {
	return slices.Contains(resource.Verbs, "create") && slices.Contains(resource.Verbs, "watch")
}
