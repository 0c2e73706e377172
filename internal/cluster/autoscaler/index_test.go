package autoscaler

import (
	"errors"
	"slices"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/driftd/driftd/pkg/compare"
	"github.com/driftd/driftd/pkg/informer"
	"github.com/driftd/driftd/pkg/object"
)

var web = object.ID{Group: "apps", Kind: "Deployment", Namespace: "shop", Name: "web"}

// changes records what a Listener hears: names of objects and of namespaces.
type changes []string

func (c *changes) AutoscalersChanged(id object.ID)       { *c = append(*c, id.Name) }
func (c *changes) AutoscalersChangedIn(namespace string) { *c = append(*c, namespace) }

// failingDiscovery answers every question with its error.
type failingDiscovery struct{ err error }

func (d *failingDiscovery) Preferred(schema.GroupKind) (informer.Resource, error) {
	return informer.Resource{}, d.err
}
func (*failingDiscovery) RefreshAfterCRDChange() {}

func TestAFailedDiscoveryIsNotTakenForNoAutoscalers(t *testing.T) {
	discovery, heard := &failingDiscovery{apierrors.NewServiceUnavailable("down")}, &changes{}
	x := NewIndex(nil, discovery, heard)
	x.Follow(t.Context(), sets.New("shop"))
	if _, err := x.Of(web); !apierrors.IsServiceUnavailable(err) {
		t.Errorf("while discovery fails: got %v", err)
	}

	discovery.err, *heard = apierrors.NewNotFound(schema.GroupResource{}, ""), nil
	x.Follow(t.Context(), sets.New("shop"))
	if _, err := x.Of(web); err != nil || !slices.Contains(*heard, "shop") {
		t.Errorf("once the kinds are known not to exist: got %v, and the listener heard %v", err, *heard)
	}
}

func TestTargetsFollowTheEvents(t *testing.T) {
	heard := &changes{}
	x, keda := NewIndex(nil, nil, heard), newTargets()
	x.byKind[1].targets = keda
	scale := func(target string) {
		x.observe(kinds[1], keda, informer.Event{Namespace: "shop", Name: "so", Live: &object.Live{
			Body: []byte(`{"spec":{"minReplicaCount":2,"scaleTargetRef":{"name":"` + target + `"}}}`)}})
	}

	scale("web")
	if _, err := x.Of(web); !errors.Is(err, informer.ErrPending) {
		t.Errorf("before the list has ended: got %v", err)
	}
	x.observe(kinds[1], keda, informer.Event{Namespace: "shop"})
	scale("web") // as after a change of its status
	if got, err := x.Of(web); err != nil || !slices.Equal(got, []compare.Autoscaler{{Kind: "ScaledObject", Name: "so", Min: 2, Max: 100}}) {
		t.Errorf("got %v, %v", got, err)
	}

	scale("cart")
	x.observe(kinds[1], keda, informer.Event{Namespace: "shop", Name: "so"})
	if want := (changes{"web", "shop", "web", "cart", "cart"}); !slices.Equal(*heard, want) || len(keda.byTarget) > 0 {
		t.Errorf("the listener heard %v, want %v; %d targets are left", *heard, want, len(keda.byTarget))
	}
}

func TestAScaledObjectsBoundsTakeInEveryCountThatKEDASets(t *testing.T) {
	for body, want := range map[string]compare.Autoscaler{
		`{"spec":{}}`: {Min: 0, Max: 100},
		`{"spec":{"minReplicaCount":2,"maxReplicaCount":5}}`:                                                    {Min: 2, Max: 5},
		`{"spec":{"minReplicaCount":2,"maxReplicaCount":5,"idleReplicaCount":0,"fallback":{"replicas":6}}}`:     {Min: 0, Max: 6},
		`{"metadata":{"annotations":{"autoscaling.keda.sh/paused-replicas":"1"}},"spec":{"minReplicaCount":2}}`: {Min: 1, Max: 100},
	} {
		if _, got, ok := readScaledObject(informer.Event{Live: &object.Live{Body: []byte(body)}}); !ok || got != want {
			t.Errorf("%s: got %+v, want %+v", body, got, want)
		}
	}
}
