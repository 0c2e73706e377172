package repair_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/driftd/driftd/test/harness"
	"github.com/driftd/driftd/test/proxy"
)

func statefulSet(image string) string {
	return `
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: db}
spec:
  replicas: 2
  serviceName: db
  selector: {matchLabels: {app: db}}
  template: {metadata: {labels: {app: db}}, spec: {containers: [{name: db, image: "` + image + `"}]}}
`
}

func job(name, spec string) string {
	return `{apiVersion: batch/v1, kind: Job, metadata: {name: ` + name + `},
  spec: {template: {spec: {restartPolicy: Never, containers: [{name: run, image: "run:1"}]}}, ` + spec + `}}`
}

// roll plays the controller: it has seen the present generation, and so many of the two pods run it.
func roll(e *harness.Env, updated int) {
	e.Patch("StatefulSet/db", "kube-controller-manager", fmt.Sprintf(
		"status: {observedGeneration: %d, replicas: 2, readyReplicas: 2, currentReplicas: 2, updatedReplicas: %d}",
		e.Get("StatefulSet/db").GetGeneration(), updated), "status")
}

func TestWaitSeesThisVeryChangeRolledOut(t *testing.T) {
	e := parallel(t)
	e.Deploy("app.yaml", statefulSet("db:1"))
	roll(e, 2)
	e.Declare("app.yaml", statefulSet("db:3"))
	p, via := through(t, e)
	wait := e.Start(e.Admin, append([]string{"wait", "manifests"}, via...)...)
	wait.Says("differs from its manifest")
	e.Release(harness.ClientSide, statefulSet("db:2"))
	roll(e, 2) // an older rollout ends
	e.Release(harness.ClientSide, statefulSet("db:3"))
	wait.Says("not yet seen generation 3")
	roll(e, 1)
	wait.Says("1/2")
	roll(e, 2)
	wait.Exits(0).Says("1 of 1 object rolled out")

	equal(t, "writes", 0, len(writes(p)))
	polls := slices.DeleteFunc(slices.Clone(p.Requests()), func(r proxy.Request) bool { return r.IsWatch() || !strings.Contains(r.Path, "statefulsets") })
	if len(polls) > 1 {
		t.Errorf("it polls: %v", polls)
	}
}

func TestInterruptedWaitResumesWithoutASecondRollout(t *testing.T) {
	e := parallel(t)
	e.Deploy("app.yaml", statefulSet("db:1"))
	roll(e, 2)
	e.Declare("app.yaml", statefulSet("db:2"))
	first := e.Start(e.Admin, "apply", "manifests", "--wait")
	first.Says("not yet seen generation 2")
	first.Kill()

	p, via := through(t, e)
	second := e.Start(e.Admin, append([]string{"apply", "manifests", "--wait"}, via...)...)
	second.Says("not yet seen generation 2")
	roll(e, 2)
	second.Exits(0)
	equal(t, "writes", 0, len(writes(p)))
}

func TestWaitSaysWhatEachObjectLacksAtTheTimeout(t *testing.T) {
	e := parallel(t)
	e.Deploy("app.yaml", statefulSet("db:1"), configMap("drifted"), configMap("fine"))
	e.Declare("missing.yaml", service)
	paint(e, "drifted", "kubectl-edit")
	// A loaded machine may need longer to read the cluster.
	for seconds := 2; ; seconds *= 2 {
		run := e.Driftd(e.Reader, "wait", "manifests", "--timeout", fmt.Sprint(seconds, "s")).Exits(2)
		if !strings.Contains(run.Stderr(), "while reading") {
			after := fmt.Sprintf(": timed out after %ds: ", seconds)
			run.Says("db"+after+"its controller has not yet seen", "drifted"+after+"it differs from its manifest at .data.colour",
				"web"+after+"it does not exist", "1 of 4 objects rolled out")
			return
		}
	}
}

func TestWaitFailsEarlyOnAnExceededProgressDeadline(t *testing.T) {
	e := parallel(t)
	e.Declare("app.yaml", strings.Replace(deployment("web:1"), "replicas: 2", "progressDeadlineSeconds: 1", 1), statefulSet("db:1"))
	apply(e, "--wait", "--timeout", "1h").Exits(2).Says("web: Progress deadline exceeded", "db is still pending")
}

func TestWaitFollowsAJobToItsEnd(t *testing.T) {
	t.Parallel()
	const started = `startTime: "2026-01-05T09:30:00Z"`
	for name, c := range map[string]struct {
		status, says string
		exit         int
	}{
		"complete": {`succeeded: 1, completionTime: "2026-01-05T09:31:00Z", conditions: [{type: SuccessCriteriaMet, status: "True"}, {type: Complete, status: "True"}]`, "rolled out", 0},
		"failed":   {`failed: 1, conditions: [{type: FailureTarget, status: "True"}, {type: Failed, status: "True", message: out of retries}]`, "the Job failed: out of retries", 2},
	} {
		t.Run(name, func(t *testing.T) {
			e := parallel(t)
			// It is deleted the moment it ends, and counts as in sync while absent.
			e.Declare("job.yaml", job("migrate", "ttlSecondsAfterFinished: 0"))
			run := e.Start(e.Admin, "apply", "manifests", "--wait").Says("Job not started")
			e.Patch("Job/migrate", "kube-controller-manager", "status: {active: 1, "+started+"}", "status")
			run.Says("Job in progress")
			// Kubernetes 1.30 refuses the condition that later versions insist on.
			if v, err := e.Client.Discovery().ServerVersion(); err == nil && v.Minor == "30" {
				c.status = strings.Replace(c.status, `{type: SuccessCriteriaMet, status: "True"}, `, "", 1)
			}
			e.Patch("Job/migrate", "kube-controller-manager", "status: {active: 0, "+c.status+"}", "status")
			run.Exits(c.exit).Says(c.says)
		})
	}
}

func TestWaitOnCustomResources(t *testing.T) {
	e := parallel(t)
	e.Declare("crd.yaml", definition(e, "teeth: {type: integer}"))
	declare := func(teeth string) { e.Declare("app.yaml", widget(e, "tied", teeth), widget(e, "untied", teeth)) }
	ready := func(name, more string) {
		e.Patch("Widget."+group(e)+"/"+name, "an-operator", `status: {conditions: [{type: Ready, status: "True", `+more+`}]}`, "status")
	}
	declare("teeth: 12")
	apply(e).Exits(0)
	ready("tied", "observedGeneration: 1")
	ready("untied", "")

	declare("teeth: 13")
	run := e.Start(e.Admin, "apply", "manifests", "--wait")
	run.Says("/tied: its controller has not yet seen generation 2")
	run.Says("/untied: its status is from before this change")
	ready("tied", "observedGeneration: 2")
	ready("untied", "message: has 13 teeth")
	run.Exits(0)
}

func TestWaitSeesARemovalByADeployerOfAnyName(t *testing.T) {
	e := parallel(t)
	e.Apply("our-pipeline", configMapWith("settings", "colour: blue, flag: x"))
	e.Declare("app.yaml", configMapWith("settings", "colour: blue"))
	wait := e.Start(e.Reader, "wait", "manifests").Says("differs from its manifest at .data.flag")
	e.Apply("our-pipeline", configMapWith("settings", "colour: blue"))
	wait.Exits(0)
}

func TestWaitDoesNotAwaitWhatApplyLeaves(t *testing.T) {
	e := parallel(t)
	e.Declare("app.yaml", "{apiVersion: v1, kind: Secret, metadata: {name: db}, stringData: {password: CHANGEME}}")
	apply(e).Exits(0)
	e.Patch("Secret/db", "kubectl-edit", "stringData: {password: hunter2}")
	apply(e).Exits(0).Says("left .data.password")
	e.Driftd(e.Reader, "wait", "manifests", "--timeout=1m").Exits(0).Says(".data.password, which was not awaited")
}

func TestAJobThatIsCleanedUpBesideASlowerObjectHasSucceeded(t *testing.T) {
	e := parallel(t)
	e.Declare("app.yaml", job("migrate", "ttlSecondsAfterFinished: 0"), statefulSet("db:1"))
	run := e.Start(e.Admin, "apply", "manifests", "--wait").Says("Job not started")
	const complete = `{type: Complete, status: "True", lastTransitionTime: "2026-01-05T09:31:00Z"}`
	conditions := `{type: SuccessCriteriaMet, status: "True"}, ` + complete
	if v, err := e.Client.Discovery().ServerVersion(); err == nil && v.Minor == "30" {
		conditions = complete
	}
	e.Patch("Job/migrate", "kube-controller-manager", `status: {succeeded: 1, startTime: "2026-01-05T09:30:00Z",
  completionTime: "2026-01-05T09:31:00Z", conditions: [`+conditions+`]}`, "status")
	harness.EventuallyEqual(t, "the Job exists", false, func() bool { return e.Exists("Job/migrate") })
	roll(e, 2)
	run.Exits(0).Says("2 of 2 objects rolled out")
}

func TestWaitLearnsFromEventsHowAnAbsentJobEnded(t *testing.T) {
	e := parallel(t)
	e.Declare("app.yaml", job("migrate", "ttlSecondsAfterFinished: 0"))
	ends := func(uid, reason, clock string) {
		e.Apply("job-controller", fmt.Sprintf(`{apiVersion: v1, kind: Event, metadata: {name: %[1]s}, reason: %s,
  lastTimestamp: "2026-01-05T%s:00Z", involvedObject: {kind: Job, name: migrate, uid: %[1]s, namespace: %[4]s}}`,
			uid, reason, clock, e.Namespace))
	}
	run := e.Start(e.Admin, "wait", "manifests").Says("no Event says that it has run")
	ends("first", "Completed", "09:30")
	run.Exits(0).Says("it completed at")
	ends("second", "BackoffLimitExceeded", "09:40")
	e.Driftd(e.Admin, "wait", "manifests").Exits(2).Says("the Job failed")
}

func TestWaitNamesThePodThatCannotRun(t *testing.T) {
	e := parallel(t)
	e.Declare("app.yaml", statefulSet("db:typo"))
	apply(e).Exits(0)
	roll(e, 1)
	harness.EventuallyEqual(t, "pods can be made", true, func() bool { return e.Exists("ServiceAccount/default") })
	e.Apply("kubelet", "{apiVersion: v1, kind: Pod, metadata: {name: db-1, labels: {app: db}}, spec: {containers: [{name: db, image: db}]}}")
	reports := func(state string) {
		e.Patch("Pod/db-1", "kubelet", `status: {containerStatuses: [{name: db, image: db, imageID: "", ready: false, restartCount: 0, `+
			state+"}]}", "status")
	}
	reports("state: {waiting: {reason: ImagePullBackOff, message: Back-off pulling db:typo}}")
	run := e.Start(e.Admin, "wait", "manifests")
	run.Says("the pod db-1 cannot run its container db: ImagePullBackOff: Back-off pulling db:typo")
	reports("state: {waiting: {reason: CrashLoopBackOff}}, lastState: {terminated: {exitCode: 137, reason: OOMKilled}}")
	run.Says("CrashLoopBackOff, after exit status 137 (OOMKilled)")
	roll(e, 2)
	run.Exits(0)
}
