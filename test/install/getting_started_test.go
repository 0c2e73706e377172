package install

import (
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"

	authorizationv1 "k8s.io/api/authorization/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/driftd/driftd/internal/report"
	"github.com/driftd/driftd/test/controlplane"
	"github.com/driftd/driftd/test/harness"
)

// TestGettingStarted follows docs/getting-started.md, but for the step that builds and pushes the image.
// The page's commands cover the whole cluster, so they get one of their own.
func TestGettingStarted(t *testing.T) {
	t.Parallel()
	e := harness.NewIsolated(t, controlplane.Options{Controllers: true})
	e.Helm("version")
	must(t, os.Symlink(filepath.Join(harness.Root(t), "deploy"), filepath.Join(e.Dir, "deploy")))
	step := func(heading string) *harness.Process {
		const prelude = `driftd() { "$DRIFTD" "$@"; }; helm() { "$HELM" "$@"; }` + "\n"
		cmd := e.Command(e.Admin, "sh", "-ec", prelude+example(t, "getting-started.md", heading, "sh"))
		cmd.Env = append(cmd.Env, "DRIFTD="+harness.Binary(t), "HELM="+e.Cluster.Binaries.Helm, "IMAGE_REPOSITORY=registry.example.com/driftd")
		return e.Spawn(cmd)
	}

	step("Check the cluster").Exits(0)
	caught := step("Catch an edit").Exits(1)
	varying := regexp.MustCompile(`:\d+\n|, \d{4}-.*\n|\n`) // lines in the chart, the time, and each line's end
	caught.Says(varying.Split(example(t, "getting-started.md", "Catch an edit", "text"), -1)...)
	step("Undo it").Exits(0)

	url, messages := fakeSlack(t)
	e.Write("slack-url", url)
	step("Install the chart").Exits(0)
	d := runChartsDaemon(t, e, "list", "--notify-after=0s")
	step("Get a message").Exits(0)
	harness.EventuallyEqual(t, "Slack has the edit, its author and the undo", true, func() bool {
		sent := messages()
		return strings.Contains(sent, "DEBUG") && strings.Contains(sent, "kubectl-set") && strings.Contains(sent, "driftd undo")
	})
	d.Stop()

	step("Let driftd undo edits").Exits(0)
	d = runChartsDaemon(t, e, "patch", "--grace=0s")
	const web = "tour/Deployment/web"
	waitRestored := func(what, image string) {
		t.Helper()
		harness.EventuallyEqual(t, what, true, func() bool {
			live, err := e.Client.AppsV1().Deployments("tour").Get(t.Context(), "web", metav1.GetOptions{})
			must(t, err)
			container := live.Spec.Template.Spec.Containers[0]
			return len(container.Env) == 0 && container.Image == image && *live.Spec.Replicas == 1
		})
		d.WaitState(web, report.InSync)
	}
	waitRestored("the variable is removed", "nginx:1.16.0")
	e.Helm("upgrade", "web", "./web", "--namespace=tour", "--set=image.tag=2")
	waitRestored("the release stands", "nginx:2")
	e.Kubectl("--namespace=tour", "set", "image", "deploy/web", "web=nginx:hotfix")
	waitRestored("the image is back", "nginx:2")
	e.Kubectl("--namespace=tour", "scale", "deploy/web", "--replicas=5")
	waitRestored("the count is back", "nginx:2")
	e.Delete("tour/Service/web")
	harness.EventuallyEqual(t, "the deletion is left to undo", true, func() bool {
		o := harness.Find(d.Report(), "tour/Service/web")
		return o.Remediation != nil && len(o.Remediation.Left) > 0 && strings.Contains(o.Remediation.Left[0].Reason, "driftd undo")
	})
	d.Stop()
	step("Clean up").Exits(0)
}

// fakeSlack returns an incoming webhook's URL, and a function that gives all that it has received.
func fakeSlack(t *testing.T) (url string, messages func() string) {
	var mu sync.Mutex
	var received strings.Builder
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		mu.Lock()
		defer mu.Unlock()
		_, _ = io.Copy(&received, r.Body)
	}))
	t.Cleanup(server.Close)
	return server.URL, func() string {
		mu.Lock()
		defer mu.Unlock()
		return received.String()
	}
}

// runChartsDaemon runs the binary with the arguments, volumes and account of the release driftd,
// once that account may use verb on Deployments. The flags come last, to shorten a delay.
func runChartsDaemon(t *testing.T, e *harness.Env, verb string, flags ...string) *harness.Daemon {
	t.Helper()
	deployment, err := e.Client.AppsV1().Deployments("driftd").Get(t.Context(), "driftd", metav1.GetOptions{})
	must(t, err)
	pod := corev1.Pod{ObjectMeta: deployment.ObjectMeta, Spec: deployment.Spec.Template.Spec}
	var paths []string
	for _, mount := range pod.Spec.Containers[0].VolumeMounts {
		folder := filepath.Join("volumes", mount.Name)
		must(t, os.MkdirAll(filepath.Join(e.Dir, folder), 0o755))
		paths = append(paths, "="+mount.MountPath+"/", "="+folder+"/", "="+mount.MountPath+"\n", "="+folder+"\n")
		for _, volume := range pod.Spec.Volumes {
			if volume.Name == mount.Name {
				for name, content := range volumeFiles(t, e, pod, volume) {
					e.Write(filepath.Join(folder, name), content)
				}
			}
		}
	}
	args := strings.Fields(strings.NewReplacer(paths...).Replace(strings.Join(pod.Spec.Containers[0].Args, "\n") + "\n"))
	account := e.ServiceAccount("driftd", pod.Spec.ServiceAccountName)
	e.WaitAllowed(account, authorizationv1.ResourceAttributes{Verb: verb, Group: "apps", Resource: "deployments"}, true)
	flags = append(flags, "--driftd-namespace=driftd")
	d := e.SpawnDaemon(e.Command(account, harness.Binary(t), append(args, flags...)...))
	d.WaitReady()
	return d
}
