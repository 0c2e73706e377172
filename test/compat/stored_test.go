package compat_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"github.com/driftd/driftd/test/controlplane"
	"github.com/driftd/driftd/test/harness"
)

func TestMain(m *testing.M) { os.Exit(harness.Main(m, controlplane.Options{})) }

// store creates an object with the very managedFields that its document has. It gets a
// new uid, so store returns the recorded one and the new one, if the document has any.
func store(t *testing.T, e *harness.Env, document string) (uids []string) {
	t.Helper()
	var sample metav1.PartialObjectMetadata
	if err := yaml.Unmarshal([]byte(document), &sample); err != nil {
		t.Fatal(err)
	}
	e.Create("driftd", document)
	if entries, _ := json.Marshal(sample.ManagedFields); sample.ManagedFields != nil {
		e.Patch(sample.Kind+"/"+sample.Name, "driftd", `[{"op": "add", "path": "/metadata/managedFields", "value": `+string(entries)+`}]`)
	}
	if sample.UID == "" {
		return nil
	}
	return []string{string(sample.UID), e.Kubectl("get", sample.Kind+"/"+sample.Name, "--output=jsonpath={.metadata.uid}")}
}

// TestWhatAReleaseStoredStillWorks puts a release's objects in a cluster, and runs its commands.txt.
func TestWhatAReleaseStoredStillWorks(t *testing.T) {
	for _, release := range releases(t) {
		t.Run(filepath.Base(release), func(t *testing.T) {
			e := harness.New(t)
			if err := os.CopyFS(e.Dir, os.DirFS(release)); err != nil {
				t.Fatal(err)
			}
			// A set's ID depends on its namespace, so that is fixed.
			e.Namespace = "compat-" + filepath.Base(release)
			e.Admin.Namespace = e.Namespace
			e.Kubectl("create", "namespace", e.Namespace)
			var uids []string
			for document := range strings.SplitSeq(read(t, filepath.Join(release, "cluster.yaml")), "\n---\n") {
				uids = append(uids, store(t, e, strings.NewReplacer(uids...).Replace(document))...)
			}

			var daemon *harness.Daemon
			for _, line := range lines(t, filepath.Join(release, "commands.txt")) {
				command, want, _ := strings.Cut(line, " => ")
				status, says, _ := strings.Cut(want, " ")
				code, err := strconv.Atoi(status)
				if err != nil {
					t.Fatalf("%s: %v", line, err)
				}
				for _, broken := range lines(t, "breaks.txt") {
					if step, ok := strings.CutPrefix(broken, "before "+command+": "); ok {
						e.Driftd(e.Admin, strings.Fields(step)...).Exits(0)
					}
				}
				switch args := strings.Fields(command); args[0] {
				case "run":
					daemon = e.Daemon(e.Admin, args[1:]...)
				case "GET":
					harness.EventuallyEqual(t, line, true, func() bool {
						got, body := daemon.Get(args[1])
						return got == code && strings.Contains(body, says)
					})
				case "SIGTERM":
					daemon.Signal(syscall.SIGTERM)
					daemon.Exits(code)
				default:
					e.Driftd(e.Admin, args...).Exits(code).Says(says)
				}
			}
		})
	}
}
