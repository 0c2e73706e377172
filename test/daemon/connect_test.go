package daemon_test

import (
	"net/http"
	"strings"
	"testing"

	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/tools/clientcmd/api"

	"github.com/driftd/driftd/test/harness"
	"github.com/driftd/driftd/test/proxy"
)

// withPlugin returns a flag for a kubeconfig whose credentials come from a shell script.
func withPlugin(t *testing.T, e *harness.Env, name, script string) string {
	t.Helper()
	config, err := clientcmd.LoadFromFile(e.Kubeconfig(e.Reader))
	if err != nil {
		t.Fatal(err)
	}
	for user := range config.AuthInfos {
		config.AuthInfos[user] = &api.AuthInfo{Exec: &api.ExecConfig{
			APIVersion: "client.authentication.k8s.io/v1", InteractiveMode: api.NeverExecInteractiveMode, Command: "sh", Args: []string{"-c", script},
		}}
	}
	content, err := clientcmd.Write(*config)
	if err != nil {
		t.Fatal(err)
	}
	return "--kubeconfig=" + e.Write(name, string(content))
}

// The checks run side by side, since some have to wait for a timeout.
func TestCheckSaysWhyItCannotConnect(t *testing.T) {
	t.Parallel()
	e := app(t, harness.New(t))
	behind := func(fault proxy.Hook) *proxy.Proxy {
		p := proxy.Start(t, e.Admin.Config())
		p.Set(fault)
		return p
	}
	check := func(as harness.Identity, flags ...string) *harness.Process {
		return e.Start(as, append([]string{"check", "manifests", "-o", "json"}, flags...)...)
	}
	silent, silentList := behind(hang(nil)), behind(only("configmaps", hang(nil)))
	stranger := behind(func(w http.ResponseWriter, r *http.Request, _ http.Handler) { http.NotFound(w, r) })
	working := check(e.Reader, withPlugin(t, e, "works",
		`echo '{"apiVersion": "client.authentication.k8s.io/v1", "kind": "ExecCredential", "status": {"token": "`+e.Reader.Token+`"}}'`))

	for _, c := range []struct {
		check           *harness.Process
		reason, message string
	}{
		{check(e.Reader.Via(e.Reader.Server, stranger.Identity(e.Reader).CA)), "Unreachable", "certificate"},
		{check(stranger.Identity(e.Reader)), "Unreachable", "does not answer as a Kubernetes API server"},
		{check(e.Reader, withPlugin(t, e, "fails", "exit 3")), "Unauthorized", "exit code 3"},
		{check(e.Reader, withPlugin(t, e, "hangs", "exec 2>&-; while echo; do sleep 1; done")), "Unauthorized", "credential plugin sh"},
		{check(silent.Identity(e.Reader), "--set=shop"), "Unreachable", "stopped answering"},
		{check(silentList.Identity(e.Reader)), "Unreachable", "stopped answering"},
	} {
		r := c.check.Exits(2).Report()
		if got := reasons(r); len(got) != 1 || got[0] != c.reason || !strings.Contains(r.Errors[0].Message, c.message) {
			t.Errorf("want %s with %q, got %+v", c.reason, c.message, r.Errors)
		}
	}
	working.Exits(0)
	equal(t, "lists after discovery failed", 0, count(silent.Requests(), listsOf("configmaps")))
	equal(t, "lists that got no answer", 1, count(silentList.Requests(), listsOf("configmaps")))
}
