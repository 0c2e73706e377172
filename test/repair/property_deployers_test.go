package repair_test

import (
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/driftd/driftd/internal/report"
	"github.com/driftd/driftd/test/harness"
)

// hook is a Helm hook that lasts until the story says that its pod has succeeded.
const hook = `{apiVersion: v1, kind: Pod, metadata: {name: hook, annotations: {helm.sh/hook: pre-upgrade, helm.sh/hook-delete-policy: hook-succeeded}},
  spec: {restartPolicy: Never, containers: [{name: hook, image: hook}]}}`

// deployerStory is a story in which driftd reads what the deployer deployed: a Helm record, or Flux's commit.
type deployerStory struct {
	*story
	// flags name the sources and the proxy.
	flags  []string
	ship   func(*story, facts) bool
	daemon *harness.Daemon
	// vouched is unset while nothing says what was deployed, so that edits may rightly stay.
	vouched bool
}

func (s *deployerStory) start() {
	s.daemon = remediate(s.Env, "edits", slices.Concat(s.flags, []string{"--repairs-per-minute=6000"})...)
}

// unseenEdit edits while driftd is down, and has either a new daemon or undo take that back.
func (s *deployerStory) unseenEdit(byUndo bool) {
	s.daemon.Kill()
	s.daemon.Wait()
	s.edit()
	if byUndo {
		status := undo(s.Env, slices.Concat(s.flags, []string{"manifests", "deploy/web"})...).Wait()
		if left := changedKeys(s.released, s.live()); s.vouched && (status != 0 || len(left) > 0) {
			s.t.Errorf("undo exited with %d and left %v", status, left)
		}
	}
	s.start()
}

// settle requires every edit to be undone, if something vouches for what was deployed. It then cleans up.
func (s *deployerStory) settle() {
	repairsCanary(s.t, s.Env)
	if s.vouched {
		harness.EventuallyEqual(s.t, "what edits still change", "", func() string {
			o := harness.Find(s.daemon.Report(), "Deployment/web")
			if o != nil && o.Remediation != nil && o.Remediation.Suspended == "fight" {
				return ""
			}
			return strings.Join(changedKeys(s.released, s.live()), ", ")
		})
	}
	s.cleanUp()
	if s.vouched {
		s.daemon.WaitState("Deployment/web", report.InSync)
	}
}

// releaseWithHook has a hook edit the object in the middle of an upgrade, which nothing may undo before that ends.
func (s *deployerStory) releaseWithHook() {
	next := maps.Clone(s.released)
	next["image"] = s.unique("web:")
	s.Write("shop/templates/web.yaml", next.manifest()+"\n---\n"+hook)
	helm := s.Spawn(s.Command(s.Admin, s.Cluster.Binaries.Helm, "upgrade", "shop", "shop"))
	harness.EventuallyEqual(s.t, "the hook runs", true, func() bool { return s.Exists("Pod/hook") })

	variable := s.unique("MIGRATING")
	s.Kubectl("set", "env", "deployment/web", variable+"=yes")
	waitNote(s.t, s.daemon, "Deployment/web", "revision")
	undo(s.Env, slices.Concat(s.flags, []string{"deploy/web"})...).Exits(2)
	repairsCanary(s.t, s.Env)
	equal(s.t, "the hook's variable", "yes", s.live()["env "+variable])

	s.mu.Lock()
	defer s.mu.Unlock()
	s.Patch("Pod/hook", "kubelet", "status: {phase: Succeeded}", "status")
	helm.Exits(0)
	s.released = next
}

// commitAhead puts a commit in the checkout that Flux does not deploy, edits under it, and then deploys another.
func (s *deployerStory) commitAhead() {
	ahead := maps.Clone(s.released)
	for _, key := range append(ahead.variables(), "image", s.unique("env AHEAD")) {
		ahead[key] = s.unique("undeployed")
	}
	commit(s.Env, ahead.manifest())
	s.vouched = false
	s.edit()
	s.settle()
	s.unseenEdit(true)
	s.settle()
	s.release(s.ship)
	s.vouched = true
}

// moveToArgoCD leaves Helm's record behind.
func (s *deployerStory) moveToArgoCD() {
	s.ship, s.vouched = shipByApply("argocd-controller"), false
	s.release(s.ship)
	for _, byUndo := range []bool{false, true} {
		s.daemon.Stop()
		s.mu.Lock()
		hotfix := s.live()
		hotfix["image"] = s.unique("web:hotfix")
		s.write(hotfix)
		s.mu.Unlock()
		s.unseenEdit(byUndo)
		waitNote(s.t, s.daemon, "Deployment/web", "argocd-controller has deployed it since")
	}
}

func shipByFlux(s *story, f facts) bool {
	id := commit(s.Env, f.manifest())
	shipped := shipByApply(flux.manager)(s, f)
	flux.deployed(s.Env, id)
	return shipped
}

func TestWritesRestoreOnlyWhatTheDeployerDeployed(t *testing.T) {
	t.Parallel()
	for seed, name := range []string{"helm", "helm by update", "flux"} {
		t.Run(name, func(t *testing.T) {
			e := parallel(t)
			p, via := through(t, e)
			s := &deployerStory{story: newStory(t, e, seed), vouched: true}
			steps := []func(){
				func() { s.edit() }, func() { s.edit() }, func() { s.release(s.ship) },
				func() { s.unseenEdit(true) }, func() { s.unseenEdit(false) },
			}
			if name == "flux" {
				flux.install(t, e)
				s.flags, s.ship, steps = append(via, "--gitops"), shipByFlux, append(steps, s.commitAhead)
			} else {
				method := map[string]string{"helm": "--force-conflicts", "helm by update": "--server-side=false"}[name]
				s.flags, s.ship = append(via, helmSource(e)), shipByCommand(true, "upgrade", "--install", method, "shop")
				steps = append(steps, s.releaseWithHook)
			}
			equal(t, "the first release succeeded", true, s.ship(s.story, s.released))
			e.Deploy("canary.yaml", configMap("canary"))
			p.Set(s.check)
			s.start()

			for _, i := range rand.New(rand.NewPCG(uint64(seed), *propertySeed)).Perm(2 * len(steps)) {
				steps[i%len(steps)]()
				s.settle()
			}
			if name != "flux" {
				s.moveToArgoCD()
			}
			p.Set(nil)
			s.mu.Lock() // a check may still be under way
			defer s.mu.Unlock()
			t.Logf("%d writes were checked", s.repairs)
		})
	}
}
