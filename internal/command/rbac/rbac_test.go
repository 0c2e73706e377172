package rbac

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/driftd/driftd/internal/source"
	"github.com/driftd/driftd/internal/source/files"
	"github.com/driftd/driftd/pkg/informer"
	"github.com/driftd/driftd/pkg/object"
)

// everyKind serves each kind under its lower-case plural, but none of example.com.
type everyKind struct{}

func (everyKind) Preferred(kind schema.GroupKind) (informer.Resource, error) {
	if kind.Group == "example.com" {
		return informer.Resource{}, errors.New("not served")
	}
	resource := informer.Resource{Kind: kind.Kind, Namespaced: !strings.HasPrefix(kind.Kind, "C") || kind.Kind == "ConfigMap" || kind.Kind == "CronJob"}
	resource.Group, resource.Resource = kind.Group, strings.ToLower(kind.Kind)+"s"
	return resource, nil
}

func application(t *testing.T, name string, policy source.Policy, documents ...string) *source.Snapshot {
	t.Helper()
	loader, err := files.NewLoader(files.Options{Paths: []string{"-"}, Stdin: strings.NewReader(strings.Join(documents, "\n---\n"))})
	if err != nil {
		t.Fatal(err)
	}
	return &source.Snapshot{Applications: []*source.Application{{Name: name, Manifests: loader.Load(), Policy: &policy}}}
}

// grants lists a policy as "NAMESPACE VERB RESOURCE[/NAME]", with * for the whole cluster.
func grants(p *Policy) (lines []string) {
	for namespace, targets := range p.verbs {
		if namespace == clusterWide {
			namespace = "*"
		}
		for t, verbs := range targets {
			for verb := range verbs {
				lines = append(lines, strings.TrimSuffix(fmt.Sprintf("%s %s %s/%s", namespace, verb, t.Resource, t.name), "/"))
			}
		}
	}
	slices.Sort(lines)
	return lines
}

func TestPlan(t *testing.T) {
	const (
		service = "{apiVersion: v1, kind: Service, metadata: {name: web}, spec: {ports: [{port: 80}, {port: 80, protocol: UDP}]}}"
		binding = "{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRoleBinding, metadata: {name: b}, roleRef: {kind: ClusterRole, name: admin}}"
		crd     = `{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: mice.example.com},
  spec: {group: example.com, scope: Namespaced, names: {kind: Mouse, plural: mice}, versions: [{subresources: {scale: {}}}]}}`
		pod = `{apiVersion: v1, kind: Pod, metadata: {name: p}, spec: {newerField: 1, containers: [{name: c, env: [{name: A}, {name: %s}]}]}}`
	)
	all := Options{Repair: true, Create: true}
	paths := func(documents ...string) *source.Snapshot { return application(t, "", source.Policy{}, documents...) }
	for _, c := range []struct {
		name       string
		desired    *source.Snapshot
		options    Options
		has, lacks []string
	}{
		{"reading", paths(service), Options{}, []string{"shop watch services"}, []string{"shop patch services/web", "own get configmaps/driftd-pauses"}},
		{"a kind from a declared CRD", paths(crd, "{apiVersion: example.com/v1, kind: Mouse, metadata: {name: m}}"), Options{},
			[]string{"shop list mice", "shop list horizontalpodautoscalers"}, nil},
		{"creating by name", paths(service, fmt.Sprintf(pod, "B")), all,
			[]string{"shop create services/web", "shop create pods/p"}, []string{"shop create services", "shop create pods", "shop delete services"}},
		{"a POST for items that share a key", paths(fmt.Sprintf(pod, "A")), all, []string{"shop create pods"}, nil},
		{"no POST without creating", paths(fmt.Sprintf(pod, "A")), Options{Repair: true}, []string{"shop patch pods/p"}, []string{"shop create pods"}},
		{"a binding", paths(binding), all, []string{"* patch clusterrolebindings/b"}, []string{"* bind clusterroles/admin"}},
		{"a binding, with --escalate", paths(binding), Options{Repair: true, Escalate: true}, []string{"* bind clusterroles/admin"}, nil},
		{"pruning", paths(service), Options{Create: true, Prune: true, Set: "s"},
			[]string{"shop delete services", "shop list pods", "shop list replicasets", "shop patch configmaps/driftd-set-s"}, []string{"shop delete pods"}},
		{"a Helm record's own namespace", application(t, "helm:a/r", source.Policy{Namespace: "a", ConfinedTo: "a"}, service, binding),
			Options{Repair: true, ConfirmWithDryRun: true},
			[]string{"a patch services/web", "* list clusterrolebindings"}, []string{"* patch clusterrolebindings/b", "* bind clusterroles/admin"}},
		{"an application that is held just now", application(t, "flux:a/k", source.Policy{ReadOnly: "it is suspended"}, service), all,
			[]string{"shop list services", "shop patch services/web"}, nil},
		{"Helm in named namespaces", paths(), Options{HelmNamespaces: []string{"a", "b"}}, []string{"a list secrets", "b list configmaps"}, []string{"* list secrets"}},
		{"Helm by a glob", paths(), Options{HelmNamespaces: []string{"a", "team-*"}}, []string{"* list secrets", "* watch helmreleases"}, []string{"a list secrets"}},
		{"the releases that Flux installs", &source.Snapshot{HelmReleases: []source.HelmRelease{{Namespace: "a"}}}, Options{}, []string{"a watch secrets"}, nil},
		{"what a source reads", &source.Snapshot{Reads: []object.ID{
			{Kind: "Secret", Namespace: "shop", Name: "vars"}, {Kind: "Bucket", Namespace: "a"}, {Kind: "Kustomization"},
		}}, Options{},
			[]string{"shop watch secrets/vars", "a list buckets", "* watch kustomizations"}, []string{"shop list secrets"}},
		{"a scan of one namespace", paths(), Options{ScanNamespaces: []string{"a"}}, []string{"a list *"}, []string{"* list *", "a get *"}},
		{"state", paths(), Options{StateConfigMap: "s"}, []string{"own update configmaps/s", "own create configmaps"}, []string{"own update configmaps"}},
	} {
		t.Run(c.name, func(t *testing.T) {
			c.options.Namespace, c.options.OwnNamespace = "shop", "own"
			policy, errs := Plan(everyKind{}, c.desired, c.options)
			if errs != nil {
				t.Fatal(errs)
			}
			got := grants(policy)
			for _, grant := range slices.Concat(c.has, c.lacks) {
				if want := slices.Contains(c.has, grant); slices.Contains(got, grant) != want {
					t.Errorf("%q granted: %t, want %t; all: %q", grant, !want, want, got)
				}
			}
		})
	}
}
