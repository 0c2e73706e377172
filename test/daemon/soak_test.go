package daemon_test

import (
	"cmp"
	"context"
	"fmt"
	"math/rand/v2"
	"net/http"
	"os"
	"strconv"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/driftd/driftd/internal/report"
	"github.com/driftd/driftd/test/controlplane"
	"github.com/driftd/driftd/test/harness"
	"github.com/driftd/driftd/test/proxy"
)

const soakObjects = 40

// soak makes seeded random changes to a cluster, its manifests, and the way between them.
type soak struct {
	t      *testing.T
	e      *harness.Env
	random *rand.Rand
	proxy  *proxy.Proxy
	daemon *harness.Daemon
	homes  []string
	steps  int
	// mend ends the fault in force.
	mend func()
	// long allows the faults that take many seconds.
	long bool
}

// TestSoak runs for $DRIFTD_SOAK, or a few seconds, from the seed $DRIFTD_SEED.
func TestSoak(t *testing.T) {
	t.Parallel()
	length, err := time.ParseDuration(cmp.Or(os.Getenv("DRIFTD_SOAK"), "12s"))
	seed, seedErr := strconv.ParseUint(cmp.Or(os.Getenv("DRIFTD_SEED"), "1"), 10, 64)
	if err = cmp.Or(err, seedErr); err != nil {
		t.Fatal(err)
	}
	s := &soak{t: t, random: rand.New(rand.NewPCG(seed, 0)), mend: func() {}, long: length >= time.Minute}
	if s.long {
		s.e = harness.NewIsolated(t, controlplane.Options{})
	} else {
		s.e = harness.New(t)
	}
	for range 5 {
		s.homes = append(s.homes, s.e.NewNamespace())
	}
	s.restore()
	id := s.e.Identity(harness.Read("*", "*"))
	s.proxy, s.daemon = proxied(t, s.e, id, "--watch-grace=1s", "--pprof")
	// A deployer's first difference starts the watch of webhooks, which is no leak.
	s.e.Apply("helm", deployment("web:2"))
	s.converge()
	s.restore()
	s.converge()
	goroutines, heap := s.gauge("go_goroutines"), s.heap()

	for end := time.Now().Add(length); time.Now().Before(end); {
		for round := time.Now().Add(min(length, 30*time.Second)); time.Now().Before(round); s.steps++ {
			s.step()
		}
		s.mend()
		s.converge()
	}

	s.restore()
	s.converge()
	s.daemon.WaitMetric(soakObjects+1, "driftd_objects", "state=in_sync")
	for _, perObject := range []string{"driftd_object_out_of_sync", "driftd_object_out_of_sync_since_timestamp_seconds", "driftd_field_drift"} {
		if _, found := s.daemon.Metric(perObject); found {
			t.Errorf("series of %s are left", perObject)
		}
	}
	harness.Eventually(t, func() error {
		if g, h := s.gauge("go_goroutines"), s.heap(); g > goroutines+5 || h > heap+4<<20 {
			return fmt.Errorf("goroutines grew from %v to %v, and the heap from %v to %v", goroutines, g, heap, h)
		}
		return nil
	})
	if s.long {
		// Most of that room is for the connections that were cut, each of which HTTP/2's idle timer
		// keeps for 90 s. What stays is the status page's history, which starts empty and ends under 1 MiB.
		settled := func(context.Context) (bool, error) { return s.heap() <= heap+2<<20, nil }
		if wait.PollUntilContextTimeout(t.Context(), time.Second, 2*time.Minute, true, settled) != nil {
			t.Errorf("the heap grew from %v to %v, and stays there", heap, s.heap())
		}
	}
	t.Logf("seed %d: %d steps; goroutines %v to %v; heap %.1f to %.1f MiB", seed, s.steps, goroutines, s.gauge("go_goroutines"), heap/(1<<20), s.heap()/(1<<20))
	s.daemon.Stop()
}

func (s *soak) gauge(name string) float64 {
	value, found := s.daemon.Metric(name)
	if !found {
		s.t.Fatalf("no metric %s", name)
	}
	return value
}

// heap returns the live heap. Pooled buffers, such as the compressors of past
// responses, take most of a MiB each and outlast one collection, so it forces two.
func (s *soak) heap() float64 {
	s.daemon.Page("/debug/pprof/heap?gc=1&debug=1")
	_, stats, _ := strings.Cut(s.daemon.Page("/debug/pprof/heap?gc=1&debug=1"), "# HeapAlloc = ")
	var size float64
	if _, err := fmt.Sscan(stats, &size); err != nil {
		s.t.Fatalf("read HeapAlloc from the profile: %v", err)
	}
	return size
}

func (s *soak) object(i int, colour string) (ref, file, document string) {
	name, home := fmt.Sprint("part-", i), s.homes[i%len(s.homes)]
	return home + "/ConfigMap/" + name, name + ".yaml", configMap(name+", namespace: "+home, "shape: round, colour: "+colour)
}

// restore makes cluster and manifests agree.
func (s *soak) restore() {
	for i := range soakObjects {
		ref, file, document := s.object(i, "blue")
		if s.e.Exists(ref) {
			s.e.Delete(ref)
		}
		s.e.Apply("helm", document)
		s.e.Declare(file, document)
	}
	s.e.Apply("helm", deployment("web:1"))
	s.e.Declare("web.yaml", deployment("web:1"))
	s.e.Declare("extra.yaml", "# nothing\n")
}

func (s *soak) step() {
	colour := []string{"blue", "blue", "red", "green"}[s.random.IntN(4)]
	ref, file, document := s.object(s.random.IntN(soakObjects), colour)
	switch dice := s.random.IntN(1000); {
	case dice < 300 && s.e.Exists(ref):
		s.e.Patch(ref, "kubectl-edit", []string{"data: {colour: " + colour + "}", "data: {shape: null}", "data: {size: big}", "data: {size: null}"}[dice%4])
	case dice < 400 && s.e.Exists(ref):
		s.e.Delete(ref)
	case dice < 800:
		s.e.Apply("helm", document)
	case dice < 950:
		s.e.Apply("helm", deployment("web:"+strconv.Itoa(1+dice%2)))
	case dice < 985:
		// Manifests change in bursts, between which the daemon has time to load them.
		if s.steps/200%2 == 0 {
			s.edit(dice, file, document)
		}
	default:
		s.mend()
		s.fault()
	}
}

func (s *soak) edit(dice int, file, document string) {
	switch dice % 5 {
	case 0:
		s.e.Declare(file, "# nothing\n")
	case 1:
		s.e.Declare("extra.yaml", []string{service, "# nothing\n"}[dice%2])
	default:
		s.e.Declare(file, document)
	}
}

func (s *soak) fault() {
	release := make(chan struct{})
	s.mend = func() {
		s.mend = func() {}
		s.proxy.Set(nil)
		close(release)
	}
	faults := []proxy.Hook{
		nil, nil, nil, hang(release),
		refuse(http.StatusGone, metav1.StatusReasonExpired),
		refuse(http.StatusInternalServerError, metav1.StatusReasonInternalError),
		refuse(http.StatusTooManyRequests, metav1.StatusReasonTooManyRequests),
		refuse(http.StatusUnauthorized, metav1.StatusReasonUnauthorized),
	}
	if s.long && s.random.IntN(300) == 0 {
		s.e.Cluster.KillAPIServer()
		if err := s.e.Cluster.StartAPIServer(s.t.Context()); err != nil {
			s.t.Fatal(err)
		}
	}
	if fault := faults[s.random.IntN(len(faults))]; fault != nil {
		s.proxy.Set(only([]string{"configmaps", "deployments", "api"}[s.random.IntN(3)], fault))
	}
	if s.random.IntN(3) == 0 {
		s.proxy.Cut()
	}
}

// converge requires the daemon to come to say what a fresh check says.
func (s *soak) converge() {
	want := digest(s.e.Check())
	harness.EventuallyEqual(s.t, "the daemon's report beside a fresh check's", want, func() []string { return digest(s.daemon.Report()) })
}

// digest leaves out what only a daemon can know: causes and times.
func digest(r *report.Report) []string {
	lines := reasons(r)
	for _, o := range r.Objects {
		line := []string{o.ID().String(), o.Source, string(o.State)}
		for _, f := range o.Fields {
			line = append(line, f.Change, f.Path, string(f.Desired), string(f.Live), f.Manager)
		}
		lines = append(lines, strings.Join(line, " "))
	}
	return lines
}
