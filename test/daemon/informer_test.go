package daemon_test

import (
	"fmt"
	"math/rand/v2"
	"sync"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/driftd/driftd/pkg/informer"
	"github.com/driftd/driftd/test/harness"
	"github.com/driftd/driftd/test/proxy"
)

func discover(t *testing.T, id harness.Identity) (*informer.Client, *informer.Discovery) {
	t.Helper()
	client, err := informer.NewClient(id.Config())
	if err != nil {
		t.Fatal(err)
	}
	discovery, err := client.Discover(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	return client, discovery
}

func TestDiscovery(t *testing.T) {
	t.Parallel()
	_, discovery := discover(t, harness.New(t).Reader)
	for name, want := range map[string]string{
		"Deployment": "apps/v1 Deployment true true", "deploy.apps": "apps/v1 Deployment true true",
		"hpa": "autoscaling/v2 HorizontalPodAutoscaler true false", "events": "v1 Event true false", "ns": "v1 Namespace false false",
	} {
		r, err := discovery.Find(name)
		if got := fmt.Sprint(r.GroupVersion(), " ", r.Kind, " ", r.Namespaced, r.Scalable); err != nil || got != want {
			t.Errorf("Find(%s) = %s, %v; want %s", name, got, err, want)
		}
	}
	for gvk, want := range map[schema.GroupVersionKind]string{
		{Group: "extensions", Version: "v1beta1", Kind: "Ingress"}:           informer.ReasonUnknownVersion,
		{Group: "batch", Version: "v1beta1", Kind: "CronJob"}:                informer.ReasonUnknownVersion,
		{Group: "serving.knative.dev", Version: "v1", Kind: "Service"}:       informer.ReasonUnknownKind,
		{Group: "authentication.k8s.io", Version: "v1", Kind: "TokenReview"}: informer.ReasonUnknownKind,
	} {
		if _, err := discovery.Resolve(gvk); err == nil || informer.Reason(err) != want {
			t.Errorf("Resolve(%s): %v; want %s", gvk, err, want)
		}
	}
}

// Objects come to be wanted while they are being written, listed and watched.
// However those cross, the last event on each must tell how it ends up.
func TestEventsEndInTheTruth(t *testing.T) {
	t.Parallel()
	e := harness.New(t)
	p := proxy.Start(t, e.Admin.Config())
	client, discovery := discover(t, p.Identity(e.Reader))
	resource, err := discovery.Find("configmaps")
	if err != nil {
		t.Fatal(err)
	}
	var mu sync.Mutex
	heard := map[string]string{}
	i := client.Start(t.Context(), resource, informer.Options{Handler: func(event informer.Event) {
		mu.Lock()
		defer mu.Unlock()
		switch key := event.Namespace + "/" + event.Name; {
		case event.Err != nil:
			heard[key] = event.Err.Error()
		case event.Live == nil:
			heard[key] = "absent"
		default:
			heard[key] = event.Live.ResourceVersion
		}
	}})
	defer i.Stop()

	random := rand.New(rand.NewPCG(1, 0))
	namespaces := []string{e.Namespace, e.NewNamespace(), e.NewNamespace(), e.NewNamespace(), e.NewNamespace()}
	for round := range 12 {
		selection := informer.Selection{}
		for step := range 12 {
			namespace, name := namespaces[random.IntN(min(2+round, len(namespaces)))], fmt.Sprint("c", random.IntN(3))
			if ref := namespace + "/ConfigMap/" + name; random.IntN(3) == 0 && e.Exists(ref) {
				e.Delete(ref)
			} else {
				e.Apply("helm", configMap(name+", namespace: "+namespace, fmt.Sprintf("step: s%d-%d", round, step)))
			}
			selection[namespace] = append(selection[namespace], fmt.Sprint("c", random.IntN(3)))
			if i.Want(selection); random.IntN(10) == 0 {
				i.Relist()
			}
		}
		for namespace, names := range selection {
			for _, name := range names {
				want := "absent"
				if live, err := e.Client.CoreV1().ConfigMaps(namespace).Get(t.Context(), name, metav1.GetOptions{}); err == nil {
					want = live.ResourceVersion
				}
				harness.EventuallyEqual(t, name, want, func() string { mu.Lock(); defer mu.Unlock(); return heard[namespace+"/"+name] })
			}
		}
	}
}
