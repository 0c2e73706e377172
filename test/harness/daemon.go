package harness

import (
	"fmt"
	"io"
	"net/http"
	"os/exec"
	"strings"

	"github.com/driftd/driftd/internal/report"
)

// Daemon is `driftd run`.
type Daemon struct {
	*Process
	// Address serves the metrics and probes, and StatusAddress the rest. Both are host:port.
	Address, StatusAddress string
}

// Daemon starts `driftd run` with these paths and flags, and waits until it is ready.
func (e *Env) Daemon(as Identity, args ...string) *Daemon {
	e.t.Helper()
	d := e.SpawnDaemon(e.Command(as, Binary(e.t), append([]string{"run"}, args...)...))
	d.WaitReady()
	return d
}

// SpawnDaemon starts a prepared `driftd run` with its listeners on loopback. It does not wait.
func (e *Env) SpawnDaemon(cmd *exec.Cmd) *Daemon {
	e.t.Helper()
	d := &Daemon{Address: e.Address(), StatusAddress: e.Address()}
	cmd.Args = append(cmd.Args, "--listen="+d.Address, "--status-listen="+d.StatusAddress)
	d.Process = e.Spawn(cmd)
	return d
}

// WaitReady waits until /readyz answers 200.
func (d *Daemon) WaitReady() {
	d.env.t.Helper()
	Eventually(d.env.t, func() error {
		d.env.t.Helper()
		if status, body := d.Get("/readyz"); status != http.StatusOK {
			return fmt.Errorf("/readyz: %d %s", status, body)
		}
		return nil
	})
}

// Get requests a path from the listener that serves it. With no answer the
// status is 0 and the body is the error. The daemon must be running.
func (d *Daemon) Get(path string) (status int, body string) {
	d.env.t.Helper()
	if state := d.State(); state != nil {
		d.env.t.Fatalf("%s has ended: %s", d.name, state)
	}
	address := d.StatusAddress
	if path == "/metrics" || path == "/healthz" || path == "/readyz" {
		address = d.Address
	}
	response, err := (&http.Client{Timeout: Deadline}).Get("http://" + address + path)
	if err != nil {
		return 0, err.Error()
	}
	defer func() { _ = response.Body.Close() }()
	content, err := io.ReadAll(response.Body)
	if err != nil {
		return 0, err.Error()
	}
	return response.StatusCode, string(content)
}

// Page returns the body at a path, which must answer 200.
func (d *Daemon) Page(path string) string {
	d.env.t.Helper()
	status, body := d.Get(path)
	if status != http.StatusOK {
		d.env.t.Fatalf("GET %s: %d %s", path, status, body)
	}
	return body
}

// Report returns the current report.
func (d *Daemon) Report() *report.Report {
	d.env.t.Helper()
	return d.parseReport(d.Page("/api/v1/report"))
}

// WaitState waits until an object is in a state, and returns its verdict.
func (d *Daemon) WaitState(ref string, want report.State) *report.Object {
	d.env.t.Helper()
	var o *report.Object
	Eventually(d.env.t, func() error {
		d.env.t.Helper()
		if o = Find(d.Report(), ref); o == nil {
			return fmt.Errorf("%s is not in the report, want it %s", ref, want)
		}
		if o.State != want {
			return fmt.Errorf("%s is %s, want %s: %s %s", ref, o.State, want, o.Message, Fields(o))
		}
		return nil
	})
	return o
}

// WaitStates waits until the report holds these objects in these states, and no others.
func (d *Daemon) WaitStates(want map[string]report.State) {
	d.env.t.Helper()
	EventuallyEqual(d.env.t, "states", want, func() map[string]report.State { return States(d.Report()) })
}

// Find returns the first verdict on KIND/NAME or NAMESPACE/KIND/NAME, or nil.
func Find(r *report.Report, ref string) *report.Object {
	namespace, kind, name := splitRef(ref)
	kind, group, _ := strings.Cut(kind, ".")
	for _, o := range r.Objects {
		if o.Kind == kind && o.Name == name && (namespace == "" || o.Namespace == namespace) && (group == "" || o.ID().Group == group) {
			return o
		}
	}
	return nil
}

// States maps each KIND/NAME in a report to its state. Objects that share
// those are each keyed NAMESPACE/KIND/NAME instead.
func States(r *report.Report) map[string]report.State {
	uses := map[string]int{}
	for _, o := range r.Objects {
		uses[o.Kind+"/"+o.Name]++
	}
	states := map[string]report.State{}
	for _, o := range r.Objects {
		ref := o.Kind + "/" + o.Name
		if uses[ref] > 1 {
			ref = o.Namespace + "/" + ref
		}
		states[ref] = o.State
	}
	return states
}

// Fields spells each finding as "CHANGE PATH MANAGER", or "CHANGE PATH" if it has no manager.
func Fields(o *report.Object) []string {
	var lines []string
	for _, f := range o.Fields {
		lines = append(lines, strings.TrimSpace(f.Change+" "+f.Path+" "+f.Manager))
	}
	return lines
}
