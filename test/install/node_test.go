package install

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"syscall"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/driftd/driftd/test/harness"
)

// image is what `make image` built.
type image struct {
	Entrypoint []string
	User       string
	layer      string
}

func buildImage(t *testing.T) image {
	t.Helper()
	if runtime.GOOS != "linux" || os.Geteuid() != 0 || exec.Command("unshare", "--mount", "true").Run() != nil {
		harness.Unavailable(t, "running the image takes root on Linux, and unshare --mount")
	}
	out := t.TempDir()
	run(t, makeCommand(t, out, "image"))
	run(t, exec.Command("tar", "-xf", filepath.Join(out, "dist", "driftd-image.tar"), "-C", out))
	var index []struct {
		Config string
		Layers []string
	}
	must(t, json.Unmarshal([]byte(read(t, filepath.Join(out, "manifest.json"))), &index))
	var config struct{ Config image }
	must(t, json.Unmarshal([]byte(read(t, filepath.Join(out, index[0].Config))), &config))
	config.Config.layer = filepath.Join(out, index[0].Layers[0])
	return config.Config
}

// container is driftd's container in a pod, run as a kubelet would run it, but on the host's network.
type container struct {
	*harness.Daemon
	// root is its file system, which only the container sees as read-only.
	root string
	// writable are the mounts that stay writable.
	writable []string
}

// prepare unpacks the image and fills the container's volumes from the API server.
func prepare(t *testing.T, e *harness.Env, img image, pod corev1.Pod) *container {
	t.Helper()
	c := &container{root: filepath.Join(e.Dir, pod.Name)}
	must(t, os.MkdirAll(filepath.Join(c.root, "proc"), 0o755))
	run(t, exec.Command("tar", "-xzf", img.layer, "-C", c.root))
	for _, mount := range pod.Spec.Containers[0].VolumeMounts {
		must(t, os.MkdirAll(filepath.Join(c.root, mount.MountPath), 0o755))
		if !mount.ReadOnly {
			must(t, os.Chmod(filepath.Join(c.root, mount.MountPath), 0o777))
			c.writable = append(c.writable, mount.MountPath)
		}
		for _, volume := range pod.Spec.Volumes {
			if volume.Name == mount.Name {
				for name, content := range volumeFiles(t, e, pod, volume) {
					e.Write(filepath.Join(pod.Name, mount.MountPath, name), content)
				}
			}
		}
	}
	return c
}

func volumeFiles(t *testing.T, e *harness.Env, pod corev1.Pod, volume corev1.Volume) map[string]string {
	t.Helper()
	if volume.ConfigMap != nil {
		return configMapData(t, e, pod, volume.ConfigMap.Name)
	}
	files := map[string]string{}
	if volume.Projected == nil {
		return files
	}
	for _, source := range volume.Projected.Sources {
		switch {
		case source.ServiceAccountToken != nil:
			files[source.ServiceAccountToken.Path] = e.ServiceAccount(pod.Namespace, pod.Spec.ServiceAccountName).Token
		case source.ConfigMap != nil:
			for _, item := range source.ConfigMap.Items {
				files[item.Path] = configMapData(t, e, pod, source.ConfigMap.Name)[item.Key]
			}
		case source.Secret != nil:
			secret, err := e.Client.CoreV1().Secrets(pod.Namespace).Get(t.Context(), source.Secret.Name, metav1.GetOptions{})
			must(t, err)
			for name, content := range secret.Data {
				files[name] = string(content)
			}
			for _, item := range source.Secret.Items {
				files[item.Path] = string(secret.Data[item.Key])
			}
		case source.DownwardAPI != nil:
			for _, item := range source.DownwardAPI.Items {
				files[item.Path] = map[string]string{"metadata.namespace": pod.Namespace}[item.FieldRef.FieldPath]
			}
		}
	}
	return files
}

func configMapData(t *testing.T, e *harness.Env, pod corev1.Pod, name string) (data map[string]string) {
	t.Helper()
	harness.Eventually(t, func() error {
		configMap, err := e.Client.CoreV1().ConfigMaps(pod.Namespace).Get(t.Context(), name, metav1.GetOptions{})
		data = configMap.Data
		return err
	})
	return data
}

// expand returns a container's arguments with their $(VARIABLES) filled in.
func expand(t *testing.T, e *harness.Env, pod corev1.Pod, spec corev1.Container) []string {
	t.Helper()
	var pairs []string
	for _, source := range spec.EnvFrom {
		if source.ConfigMapRef != nil {
			for name, value := range configMapData(t, e, pod, source.ConfigMapRef.Name) {
				pairs = append(pairs, "$("+name+")", value)
			}
		}
	}
	var args []string
	for _, arg := range spec.Args {
		if arg = strings.NewReplacer(pairs...).Replace(arg); strings.Contains(arg, "$(") {
			t.Fatalf("%s has an argument with an unset variable: %s", spec.Name, arg)
		}
		args = append(args, arg)
	}
	return args
}

// confine runs in a mount namespace of its own. Its arguments are a root folder, its writable folders, a user, and a command.
const confine = `set -e
root=$0 writable=$1 user=$2; shift 2
mount --bind "$root" "$root"
for folder in $writable; do mount --bind "$root$folder" "$root$folder"; done
mount -o remount,bind,ro "$root"
mount -t proc proc "$root/proc"
exec setpriv --no-new-privs chroot --userspec="$user" --groups='' "$root" "$@"`

// start runs the image's entry point with the pod's arguments, and waits for the pod's probes to pass.
func (c *container) start(t *testing.T, e *harness.Env, img image, pod corev1.Pod) {
	t.Helper()
	spec := pod.Spec.Containers[0]
	uid, _, _ := strings.Cut(img.User, ":")
	if n, err := strconv.Atoi(uid); err != nil || n == 0 {
		t.Fatalf("the image's user is %q, which a kubelet refuses under runAsNonRoot", img.User)
	}
	server, err := url.Parse(e.Admin.Server)
	must(t, err)
	args := append([]string{"--mount", "sh", "-c", confine, c.root, strings.Join(c.writable, " "), img.User}, img.Entrypoint...)
	cmd := e.Command(harness.Identity{}, "unshare", append(args, expand(t, e, pod, spec)...)...)
	cmd.Env = []string{
		"PATH=/usr/sbin:/usr/bin:/sbin:/bin", "HOME=/",
		"KUBERNETES_SERVICE_HOST=" + server.Hostname(), "KUBERNETES_SERVICE_PORT=" + server.Port(),
	}
	c.Daemon = e.SpawnDaemon(cmd)
	c.WaitReady()
	c.Page(spec.ReadinessProbe.HTTPGet.Path)
	c.Page(spec.LivenessProbe.HTTPGet.Path)

	status := read(t, fmt.Sprintf("/proc/%d/status", c.Pid()))
	for _, want := range []string{"Uid:\t" + uid + "\t", "CapEff:\t0000000000000000", "NoNewPrivs:\t1"} {
		if !strings.Contains(status, want) {
			t.Errorf("the process lacks %q:\n%s", want, status)
		}
	}
	if err := os.WriteFile(fmt.Sprintf("/proc/%d/root/file", c.Pid()), nil, 0o644); !errors.Is(err, syscall.EROFS) {
		t.Errorf("a write to the container's root: %v, want a read-only file system", err)
	}
}
