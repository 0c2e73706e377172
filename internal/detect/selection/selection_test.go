package selection

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/driftd/driftd/pkg/informer"
	"github.com/driftd/driftd/pkg/object"
)

var objects = []object.ID{
	{Group: "apps", Kind: "Deployment", Namespace: "shop", Name: "web"},
	{Kind: "Service", Namespace: "shop", Name: "web"},
	{Group: "serving.knative.dev", Kind: "Service", Namespace: "blog", Name: "web"},
	{Group: "rbac.authorization.k8s.io", Kind: "ClusterRole", Name: "system:view"},
}

type shortNames struct{}

func (shortNames) Find(name string) (r informer.Resource, err error) {
	id := map[string]object.ID{"deploy": objects[0], "svc": objects[1]}[name]
	r.Group, r.Kind = id.Group, id.Kind
	return r, nil
}

func TestMatches(t *testing.T) {
	for _, c := range []struct {
		only, selector string
		want           []int
	}{
		{"Deployment/web", "", []int{0}},
		{"DEPLOY/w*", "", []int{0}},
		{"svc/web", "", []int{1}},
		{"service/web", "", []int{1, 2}},
		{"service.serving.*/web", "", []int{2}},
		{"shop/*/*", "", []int{0, 1}},
		{"*/system:* blog/service/web", "", []int{2, 3}},
		{"shop/clusterrole/*", "", nil},
		{"", "kind in (Service)", []int{1, 2}},
		{"shop/*/*", "kind!=Service", []int{0}},
	} {
		s, err := Parse(strings.Fields(c.only), c.selector)
		if err != nil {
			t.Fatal(err)
		}
		var got []int
		for i, id := range objects {
			if s.Matches(shortNames{}, id, map[string]string{"kind": id.Kind}) {
				got = append(got, i)
			}
		}
		if !slices.Equal(got, c.want) {
			t.Errorf("--only %q -l %q chose %v, want %v", c.only, c.selector, got, c.want)
		}
	}
}

func TestBadInput(t *testing.T) {
	for _, only := range []string{"web", "", "a/b/c/d", "/web", "deploy/", "deploy/[a"} {
		if _, err := Parse([]string{only}, ""); err == nil || !strings.Contains(err.Error(), "--only") {
			t.Errorf("--only %q: got %v", only, err)
		}
	}
	if _, err := Parse(nil, "a in b"); err == nil {
		t.Error("a bad selector parsed")
	}
}

func TestUnmatched(t *testing.T) {
	for _, c := range []struct{ only, selector, want string }{
		{"svc/web", "", "<nil>"},
		{"svc/web svc/wbe", "", "no object matches --only svc/wbe"},
		{"", "app=x", "no object matches --selector app=x"},
	} {
		s, _ := Parse(strings.Fields(c.only), c.selector)
		for _, id := range objects {
			s.Matches(shortNames{}, id, nil)
		}
		if got := fmt.Sprint(s.Unmatched()); got != c.want {
			t.Errorf("got %q, want %q", got, c.want)
		}
	}
}

func TestAnyKindMatchesWithoutDiscovery(t *testing.T) {
	if s, _ := Parse([]string{"deploy/web"}, ""); !s.Matches(nil, objects[0], nil) || s.Matches(nil, objects[3], nil) {
		t.Error("want a match by name alone")
	}
}
