package monitoring

import (
	"fmt"
	"net"
	"net/http"
	"regexp"
	"strings"
	"testing"

	"github.com/driftd/driftd/internal/report"
	"github.com/driftd/driftd/test/harness"
)

func status(t *testing.T, url, host string) int {
	t.Helper()
	request, err := http.NewRequest(http.MethodGet, url, nil)
	must(t, err)
	request.Host = host
	response, err := http.DefaultClient.Do(request)
	must(t, err)
	must(t, response.Body.Close())
	return response.StatusCode
}

func TestListenersKeepValuesApartFromMetrics(t *testing.T) {
	t.Parallel()
	e := harness.New(t)
	e.Deploy("web.yaml", service)
	run := e.Start(e.Reader, "run", "manifests", "--listen=127.0.0.1:0", "--status-listen=127.0.0.1:0", "--pprof").
		Says("serving metrics", "serving the status page", "msg=ready")
	logged := func(what string) string {
		return regexp.MustCompile(what + `.* url=(\S+)`).FindStringSubmatch(run.Stderr())[1]
	}
	metrics, page := logged("serving metrics"), logged("serving the status page")
	for url, want := range map[string]int{
		metrics + "/metrics": 200, metrics + "/healthz": 200, metrics + "/readyz": 200,
		metrics + "/api/v1/report": 404, metrics + "/debug/pprof/": 404,
		page + "/": 200, page + "/api/v1/report": 200, page + "/debug/pprof/heap": 200,
	} {
		if got := status(t, url, ""); got != want {
			t.Errorf("%s: got %d, want %d", url, got, want)
		}
	}
	if got := status(t, page+"/api/v1/report", "example.com"); got != http.StatusForbidden {
		t.Errorf("a foreign Host got %d", got)
	}
	// A connection that never sends a request must not hold up the exit.
	idle, err := net.Dial("tcp", strings.TrimPrefix(page, "http://"))
	must(t, err)
	run.Stop()
	must(t, idle.Close())
}

func TestBadServingFlags(t *testing.T) {
	t.Parallel()
	e := harness.New(t)
	e.Declare("web.yaml", service)
	busy, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	defer func() { must(t, busy.Close()) }()
	for flags, want := range map[string]string{
		fmt.Sprint("--listen=", busy.Addr()):        fmt.Sprint("--listen ", busy.Addr(), ": bind: address already in use"),
		fmt.Sprint("--status-listen=", busy.Addr()): fmt.Sprint("--status-listen ", busy.Addr(), ": bind: address already in use"),
		"--listen=8080":            "--listen 8080: address 8080: missing port",
		"--metric-labels=a.b,a-b":  "would both become label_a_b",
		"--metric-max-fields=-1":   "--metric-max-fields -1: want 0 or more",
		"--pprof --status-listen=": "--pprof needs --status-listen",
	} {
		args := append([]string{"run", "manifests", "--listen=127.0.0.1:0", "--status-listen=127.0.0.1:0"}, strings.Fields(flags)...)
		if got := e.Driftd(e.Reader, args...).Exits(2).Stderr(); !strings.Contains(got, want) {
			t.Errorf("%s: got %q, want %q", flags, got, want)
		}
	}
}

func TestDriftIsLoggedWithoutValues(t *testing.T) {
	t.Parallel()
	e := harness.New(t)
	e.Deploy("flags.yaml", configMap("flags", "before"))
	d := e.Daemon(e.Reader, "manifests")
	e.Patch("ConfigMap/flags", "k9s", `{"data":{"value":"hunter2"}}`)
	d.WaitState("ConfigMap/flags", report.Drifted)
	d.Says(`level=WARN msg="drift detected" object="ConfigMap ` + e.Namespace + `/flags" source=flags.yaml:1 state=drifted cause=edit path=.data.value change=modified manager=k9s`)
	e.Apply("helm", configMap("flags", "before"))
	if output := d.Says("drift cleared").Output(); strings.Contains(output, "hunter2") {
		t.Errorf("a value is logged:\n%s", output)
	}
}

func TestThePagesUndoWorksWhenPasted(t *testing.T) {
	t.Parallel()
	e := harness.New(t)
	e.Release(harness.Helm, service)
	d := e.Daemon(e.Reader, "--helm-releases="+e.Namespace+"/shop")
	e.Patch("Service/web", "rancher", targetPortEdit)
	d.WaitStates(map[string]report.State{"Service/web": report.Drifted})

	_, rest, _ := strings.Cut(d.Page("/"), "<pre>driftd ")
	args, _, _ := strings.Cut(rest, "</pre>")
	e.Driftd(e.Admin, strings.Fields(args)...).Exits(0)
	d.WaitStates(map[string]report.State{"Service/web": report.InSync})
}
