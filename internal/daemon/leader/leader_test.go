package leader_test

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"os"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/rest"

	"github.com/driftd/driftd/internal/daemon/leader"
	"github.com/driftd/driftd/test/controlplane"
	"github.com/driftd/driftd/test/harness"
	"github.com/driftd/driftd/test/proxy"
)

func TestMain(m *testing.M) { os.Exit(harness.Main(m, controlplane.Options{})) }

type replica struct {
	*leader.Elector
	leading atomic.Bool
	stop    func()
}

// start runs a replica that calls windDown at the end of each term.
func start(t *testing.T, e *harness.Env, config *rest.Config, duration time.Duration, windDown func()) *replica {
	t.Helper()
	elector, err := leader.New(config, leader.Options{
		Namespace: e.Namespace, Name: "driftd", LeaseDuration: duration, Log: slog.New(slog.NewTextHandler(t.Output(), nil)),
	})
	if err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	done := make(chan struct{})
	r := &replica{Elector: elector, stop: func() { cancel(); <-done }}
	go func() {
		defer close(done)
		if err := elector.Run(ctx, func(ctx context.Context) error {
			r.leading.Store(true)
			<-ctx.Done()
			windDown()
			r.leading.Store(false)
			return ctx.Err()
		}); err != nil {
			t.Error(err)
		}
	}()
	t.Cleanup(r.stop)
	return r
}

func holder(e *harness.Env) string {
	name, _, _ := unstructured.NestedString(e.Get("Lease/driftd").Object, "spec", "holderIdentity")
	return name
}

func TestLeaseIsHandedOverOnlyAfterTheWorkStops(t *testing.T) {
	t.Parallel()
	e := harness.New(t)
	stopping, stopped := make(chan struct{}), make(chan struct{})
	r := start(t, e, e.Admin.Config(), time.Hour, func() { close(stopping); <-stopped })
	harness.EventuallyEqual(t, "leading", true, r.leading.Load)

	go r.stop()
	<-stopping
	for range 10 {
		if holder(e) == "" {
			t.Error("the Lease was given up while the work went on")
		}
	}
	close(stopped)
	harness.EventuallyEqual(t, "holder", "", func() string { return holder(e) })
}

func TestLeaderStopsOnSeeingAnotherHolder(t *testing.T) {
	t.Parallel()
	e := harness.New(t)
	p := proxy.Start(t, e.Admin.Config())
	readsAtStop := make(chan int, 100)
	reads := func() (n int) {
		for _, r := range p.Requests() {
			if r.Method == http.MethodGet {
				n++
			}
		}
		return n
	}
	r := start(t, e, p.Config(e.Admin.Token), leader.DefaultLeaseDuration, func() { readsAtStop <- reads() })
	harness.EventuallyEqual(t, "leading", true, r.leading.Load)
	before := reads()

	e.Patch("Lease/driftd", "kubectl-patch", `spec: {holderIdentity: another, leaseDurationSeconds: 3600}`)
	// Left to itself, client-go would read the Lease five more times before it gave up.
	if n := <-readsAtStop - before; n > 1 {
		t.Errorf("the leader went on for %d reads of a Lease that another holds", n)
	}

	e.Patch("Lease/driftd", "kubectl-patch", `spec: {holderIdentity: ""}`)
	harness.Eventually(t, func() error {
		if holder(e) == "" || !r.leading.Load() {
			return errors.New("it has not taken the free Lease again")
		}
		return nil
	})
}

func TestCutOffLeaderStopsBeforeAnotherStarts(t *testing.T) {
	t.Parallel()
	e := harness.New(t)
	const duration = 6 * time.Second
	p := proxy.Start(t, e.Admin.Config())
	first := start(t, e, p.Config(e.Admin.Token), duration, func() {})
	harness.EventuallyEqual(t, "the first leads", true, first.leading.Load)
	p.Set(func(_ http.ResponseWriter, r *http.Request, _ http.Handler) { <-r.Context().Done() })

	second := start(t, e, e.Admin.Config(), duration, func() {})
	harness.EventuallyEqual(t, "the second leads", true, second.leading.Load)
	if first.leading.Load() {
		t.Error("both lead")
	}
	p.Set(nil)
}

func TestRefusalIsKeptUntilMended(t *testing.T) {
	t.Parallel()
	e := harness.New(t)
	id := e.Identity(harness.Read("coordination.k8s.io", "leases"))
	r := start(t, e, id.Config(), 5*time.Second, func() {})
	harness.EventuallyEqual(t, "forbidden", true, func() bool { return strings.Contains(fmt.Sprint(r.Errors()), "forbidden") })
	if message := r.Errors()[0].Message; !strings.Contains(message, e.Namespace+"/driftd") {
		t.Errorf("the refusal does not name the Lease: %s", message)
	}

	e.Grant(id, e.Namespace, rbacv1.PolicyRule{APIGroups: []string{"coordination.k8s.io"}, Resources: []string{"leases"}, Verbs: []string{"create", "update"}})
	harness.EventuallyEqual(t, "leading", true, r.leading.Load)
	if err := r.Errors(); err != nil {
		t.Errorf("the refusal outlived its cause: %v", err)
	}
}

func TestFailureOfTheWorkEndsRun(t *testing.T) {
	t.Parallel()
	e := harness.New(t)
	elector, err := leader.New(e.Admin.Config(), leader.Options{
		Namespace: e.Namespace, Name: "driftd", LeaseDuration: time.Hour, Log: slog.New(slog.DiscardHandler),
	})
	if err != nil {
		t.Fatal(err)
	}
	broken := errors.New("broken")
	if err := elector.Run(t.Context(), func(context.Context) error { return broken }); !errors.Is(err, broken) {
		t.Errorf("Run = %v", err)
	}
	if name := holder(e); name != "" {
		t.Errorf("the Lease is still held by %s", name)
	}
}
