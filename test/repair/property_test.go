package repair_test

import (
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/driftd/driftd/internal/report"
	"github.com/driftd/driftd/test/harness"
)

var propertySeed = flag.Uint64("seed", 1, "seed of the random stories of releases, edits and repairs")

// facts is a Deployment as a flat map: "image", "env NAME", and one of "volume claim" and "volume path".
type facts map[string]string

func factsOf(d *appsv1.Deployment) facts {
	spec := d.Spec.Template.Spec
	f := facts{"image": spec.Containers[0].Image}
	for _, variable := range spec.Containers[0].Env {
		f["env "+variable.Name] = variable.Value
	}
	switch source := spec.Volumes[0].VolumeSource; {
	case source.PersistentVolumeClaim != nil:
		f["volume claim"] = source.PersistentVolumeClaim.ClaimName
	case source.HostPath != nil:
		f["volume path"] = source.HostPath.Path
	default:
		f["volume"] = "lost"
	}
	return f
}

func (f facts) variables() (keys []string) {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(f)), func(key string) bool { return !strings.HasPrefix(key, "env ") })
}

func (f facts) env() (env []corev1.EnvVar) {
	for _, key := range f.variables() {
		env = append(env, corev1.EnvVar{Name: strings.TrimPrefix(key, "env "), Value: f[key]})
	}
	return env
}

func (f facts) volume() string {
	if f["volume path"] != "" {
		return fmt.Sprintf("{name: data, hostPath: {path: %q}}", f["volume path"])
	}
	return fmt.Sprintf("{name: data, persistentVolumeClaim: {claimName: %q}}", f["volume claim"])
}

func (f facts) manifest() string {
	env, _ := json.Marshal(f.env())
	return "# web\n" + strings.Replace(pod("env: "+string(env), "volumes: ["+f.volume()+"]"), "web:1", f["image"], 1)
}

// changedKeys returns the facts that differ, sorted.
func changedKeys(a, b facts) []string {
	keys := slices.Sorted(maps.Keys(a))
	keys = slices.Compact(slices.Sorted(slices.Values(slices.AppendSeq(keys, maps.Keys(b)))))
	return slices.DeleteFunc(keys, func(key string) bool { return a[key] == b[key] })
}

// story plays random releases, edits, pauses and restarts, and checks each of driftd's writes as it passes.
type story struct {
	*harness.Env
	t      *testing.T
	random *rand.Rand
	serial int
	// declarations counts the times that the manifest was written.
	declarations int

	// mu orders the story's writes and driftd's, and guards what follows.
	mu       sync.Mutex
	released facts
	// lastEdit says, for each fact that a person wrote last, in which write.
	lastEdit map[string]int
	repairs  int
}

func newStory(t *testing.T, e *harness.Env, seed int) *story {
	return &story{
		Env: e, t: t, random: rand.New(rand.NewPCG(uint64(seed), *propertySeed)), lastEdit: map[string]int{},
		released: facts{
			"image": "web:0", "env A": "a", "env B": "b", "env C": "c", "env D": "d", "env E": "e", "env F": "f", "volume claim": "data",
		},
	}
}

func (s *story) live() facts {
	d, err := s.Client.AppsV1().Deployments(s.Namespace).Get(context.Background(), "web", metav1.GetOptions{})
	if err != nil {
		s.t.Error(err)
		return nil
	}
	return factsOf(d)
}

func (s *story) unique(prefix string) string {
	s.serial++
	return fmt.Sprint(prefix, s.serial)
}

// check is the proxy's hook.
func (s *story) check(w http.ResponseWriter, r *http.Request, next http.Handler) {
	if !stores(r) || !strings.Contains(r.URL.Path, "/deployments/") {
		next.ServeHTTP(w, r)
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	// The write is seen through even if driftd is killed meanwhile.
	before, answer := s.live(), httptest.NewRecorder()
	next.ServeHTTP(answer, r.WithContext(context.WithoutCancel(r.Context())))
	after := s.live()
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(answer.Code)
	_, _ = answer.Body.WriteTo(w)

	changed := changedKeys(before, after)
	for _, key := range changed {
		if after[key] != s.released[key] {
			s.t.Errorf("a repair made %s %q, and the latest release has %q", key, after[key], s.released[key])
		}
		for other, write := range s.lastEdit {
			if write == s.lastEdit[key] && after[other] != s.released[other] {
				s.t.Errorf("a repair undid %s and left %s, which came in the same write", key, other)
			}
		}
	}
	for _, key := range changed {
		delete(s.lastEdit, key)
	}
	if len(changed) > 0 {
		s.t.Logf("repair of %v", changed)
		s.repairs++
	}
}

// edit makes one write that changes, renames, removes or swaps up to three things. It reports
// whether that leaves a person's trace, which a removal alone does not.
func (s *story) edit() (traced bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	before := s.live()
	f := maps.Clone(before)
	for range 1 + s.random.IntN(3) {
		variables := f.variables()
		variable := variables[s.random.IntN(len(variables))]
		switch s.random.IntN(6) {
		case 0:
			f["image"] = s.unique("web:hotfix")
		case 1:
			f[variable] = s.unique("edited")
		case 2:
			f[s.unique("env ADDED")] = "1"
		case 3:
			f[s.unique("env RENAMED")] = f[variable]
			delete(f, variable)
		case 4:
			if len(variables) > 1 {
				delete(f, variable)
			}
		case 5:
			delete(f, "volume claim")
			f["volume path"] = s.unique("/mnt/")
		}
	}
	s.write(f)
	s.serial++
	for _, key := range changedKeys(before, f) {
		s.lastEdit[key], traced = s.serial, traced || f[key] != ""
	}
	s.t.Logf("edit to %v", f)
	return traced
}

// declare writes the manifest at a new line each time, and returns the source by which the report shows that it was read.
func (s *story) declare(f facts) (source string) {
	s.declarations++
	s.Declare("web.yaml", strings.Repeat("# web\n", s.declarations)+f.manifest())
	return fmt.Sprint("web.yaml:", s.declarations+2)
}

// catchUp brings the manifest and the object to the latest release, and waits until a running driftd has seen that.
func (s *story) catchUp(d *harness.Daemon) {
	s.t.Log("the manifests catch up, and the drift is cleaned up")
	source := s.declare(s.released)
	if s.cleanUp(); d == nil {
		return
	}
	harness.EventuallyEqual(s.t, "the verdict", source+" "+string(report.InSync), func() string {
		o := harness.Find(d.Report(), "Deployment/web")
		return o.Source + " " + string(o.State)
	})
}

// plainEdits edits an object that is in sync, and requires each edit to be undone. It stops at one that may rightly stay.
func (s *story) plainEdits(d *harness.Daemon) {
	for range 4 {
		if !s.edit() {
			return
		}
		isFight := false
		harness.EventuallyEqual(s.t, "what a plain edit still changes", "", func() string {
			note := harness.Find(d.Report(), "Deployment/web").Remediation
			if isFight = note != nil && note.Suspended == "fight"; isFight {
				return ""
			}
			return strings.Join(changedKeys(s.released, s.live()), ", ")
		})
		if isFight {
			return
		}
	}
}

func (s *story) write(f facts) {
	env, _ := json.Marshal(f.env())
	s.Patch("Deployment/web", "kubectl-edit", fmt.Sprintf(`[{op: replace, path: /spec/template/spec/volumes/0, value: %s},
  {op: add, path: /spec/template/spec/containers/0/env, value: %s}, {op: add, path: /spec/template/spec/containers/0/image, value: %q}]`,
		f.volume(), env, f["image"]))
}

// cleanUp undoes by hand what driftd has left, which would otherwise come to protect every field.
func (s *story) cleanUp() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.write(s.released)
	clear(s.lastEdit)
}

// release ships a new image with some other change, or only a removal. It may fail on a person's swap.
func (s *story) release(ship func(*story, facts) bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	before, f := s.live(), maps.Clone(s.released)
	variables := f.variables()
	variable := variables[s.random.IntN(len(variables))]
	f["image"] = s.unique("web:")
	switch s.random.IntN(5) {
	case 0:
		f[variable] = s.unique("released")
	case 1:
		f[s.unique("env NEW")] = "1"
	case 2:
		f["volume claim"] = s.unique("claim")
	case 3:
		if len(variables) > 1 && before[variable] == f[variable] {
			f["image"] = s.released["image"]
			delete(f, variable)
		}
	case 4: // it takes over the hotfixes
		for _, key := range before.variables() {
			f[key] = before[key]
		}
	}
	if !ship(s, f) {
		s.t.Logf("failed release of %v", f)
		return
	}
	s.released = f
	for _, key := range changedKeys(before, s.live()) {
		delete(s.lastEdit, key)
	}
	s.t.Logf("release of %v", f)
}

func shipByCommand(helm bool, args ...string) func(*story, facts) bool {
	return func(s *story, f facts) bool {
		program, target := s.Cluster.Binaries.Kubectl, s.Write("shop/templates/web.yaml", f.manifest())
		if helm {
			s.Write("shop/Chart.yaml", "{apiVersion: v2, name: shop, version: 1.0.0}")
			if program, target = s.Cluster.Binaries.Helm, "shop"; program == "" {
				harness.Unavailable(s.t, "helm is not installed")
			}
		}
		return s.Spawn(s.Command(s.Admin, program, append(slices.Clone(args), target)...)).Wait() == 0
	}
}

func shipByApply(manager string) func(*story, facts) bool {
	return func(s *story, f facts) bool {
		manifest := f.manifest()
		if manager == flux.manager {
			manifest = withFluxLabels(s.Env, s.Write("labelled.yaml", manifest))
		}
		_, err := s.Client.AppsV1().Deployments(s.Namespace).Patch(s.t.Context(), "web", types.ApplyPatchType, []byte(manifest),
			metav1.PatchOptions{FieldManager: manager, Force: new(true)})
		if err != nil && !apierrors.IsInvalid(err) {
			s.t.Fatal(err)
		}
		return err == nil
	}
}

func TestRepairsUndoWholeWritesAndNoRelease(t *testing.T) {
	t.Parallel()
	const steps = 24
	for seed, deployer := range []struct {
		name string
		ship func(*story, facts) bool
	}{
		{"client-side", shipByCommand(false, "apply", "--filename")},
		{"server-side", shipByApply("kubectl")},
		{"unlisted", shipByApply("pipeline")},
		{"helm", shipByCommand(true, "upgrade", "--install", "--force-conflicts", "shop")},
	} {
		t.Run(deployer.name, func(t *testing.T) {
			e := parallel(t)
			s := newStory(t, e, seed)
			equal(t, "the first release succeeded", true, deployer.ship(s, s.released))
			e.Deploy("canary.yaml", configMap("canary"))
			s.declare(s.released)
			waitPastCreation(t, e, "Deployment/web")
			p, via := through(t, e)
			p.Set(s.check)
			d := remediate(e, "edits", append(via, "--repairs-per-minute=6000")...)

			isPaused := false
			togglePause := func() {
				isPaused = !isPaused
				t.Log("paused:", isPaused)
				e.Driftd(e.Admin, map[bool]string{true: "pause", false: "resume"}[isPaused], "deployment/web").Exits(0)
			}
			s.catchUp(d)
			s.plainEdits(d)
			for range steps {
				switch n := s.random.IntN(12); {
				case n < 4:
					s.edit()
				case n < 7:
					s.release(deployer.ship)
				case n < 10:
					if isPaused {
						togglePause()
					}
					if s.catchUp(d); d != nil {
						s.plainEdits(d)
					}
				case n == 10:
					togglePause()
				case d == nil:
				default:
					t.Log("driftd is killed")
					d.Kill()
					d.Wait()
					d = nil
					continue
				}
				if d == nil && s.random.IntN(2) == 0 {
					t.Log("driftd starts")
					d = remediate(e, "edits", append(via, "--repairs-per-minute=6000")...)
				}
				if d != nil && s.random.IntN(3) > 0 {
					repairsCanary(t, e)
				}
			}

			// Doing nothing would pass all of the above, so an edit of its own must still be undone.
			if d == nil {
				remediate(e, "edits", via...)
			}
			e.Driftd(e.Admin, "resume", "deployment/web").Exits(0)
			e.Patch("Deployment/web", "kubectl-edit", "spec: {minReadySeconds: 1}")
			harness.EventuallyEqual(t, "minReadySeconds", nil, func() any { return field(e, "Deployment/web", "spec", "minReadySeconds") })
			p.Set(nil)
			s.mu.Lock() // a check may still be under way
			defer s.mu.Unlock()
			t.Logf("%d repairs were checked", s.repairs)
		})
	}
}
