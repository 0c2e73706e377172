package harness

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/driftd/driftd/internal/report"
	"github.com/driftd/driftd/test/process"
)

// Command prepares a program to run in Dir as an identity; the zero Identity
// gives it no kubeconfig at all. Of the test's environment it sees only PATH,
// with kubectl's folder first. Change the result as needed, and pass it to Spawn.
func (e *Env) Command(as Identity, program string, args ...string) *exec.Cmd {
	e.t.Helper()
	cmd := exec.Command(program, args...)
	cmd.Dir = e.Dir
	cmd.Env = []string{
		"PATH=" + filepath.Dir(e.Cluster.Binaries.Kubectl) + string(os.PathListSeparator) + os.Getenv("PATH"),
		"HOME=" + filepath.Join(e.scratch, "home"),
		"GORACE=atexit_sleep_ms=0",
	}
	if as.Server != "" {
		cmd.Env = append(cmd.Env, "KUBECONFIG="+e.Kubeconfig(as))
	}
	return cmd
}

// Process is a running or finished command. When the test ends it is killed,
// a report from the race detector fails the test, and if the test has failed
// its output is logged.
type Process struct {
	*process.Child
	env            *Env
	name           string
	stdout, stderr string
}

// Spawn starts a command. It captures the output streams that are not already set.
func (e *Env) Spawn(cmd *exec.Cmd) *Process {
	e.t.Helper()
	base := filepath.Join(e.scratch, "process-"+suffix())
	p := &Process{
		env:    e,
		name:   strings.Join(append([]string{filepath.Base(cmd.Path)}, cmd.Args[1:]...), " "),
		stdout: base + ".stdout",
		stderr: base + ".stderr",
	}
	stdout, err := os.Create(p.stdout)
	e.must(err)
	defer func() { e.must(stdout.Close()) }()
	stderr, err := os.Create(p.stderr)
	e.must(err)
	defer func() { e.must(stderr.Close()) }()
	if cmd.Stdout == nil {
		cmd.Stdout = stdout
	}
	if cmd.Stderr == nil {
		cmd.Stderr = stderr
	}
	p.Child, err = shared(e.t).group.Start(cmd)
	e.must(err)
	e.t.Cleanup(p.finish)
	return p
}

func (p *Process) finish() {
	const limit = 8 << 10
	p.Kill()
	t, output := p.env.t, p.Output()
	if _, race, found := strings.Cut(output, "WARNING: DATA RACE"); found {
		t.Errorf("%s has a data race:%s", p.name, race[:min(len(race), limit)])
	}
	if t.Failed() && output != "" {
		t.Logf("%s (%s):\n%s", p.name, p.State(), output[max(0, len(output)-limit):])
	}
}

// Start starts driftd in the background.
func (e *Env) Start(as Identity, args ...string) *Process {
	e.t.Helper()
	return e.Spawn(e.Command(as, Binary(e.t), args...))
}

// Driftd runs driftd to its end, whatever its exit status.
func (e *Env) Driftd(as Identity, args ...string) *Process {
	e.t.Helper()
	p := e.Start(as, args...)
	p.Wait()
	return p
}

// Check returns the report of `driftd check manifests`, run as Reader with these flags.
func (e *Env) Check(flags ...string) *report.Report {
	e.t.Helper()
	return e.Driftd(e.Reader, append([]string{"check", "manifests", "--output=json"}, flags...)...).Report()
}

// Wait waits for the process to end and returns its exit status, which is -1 after a signal.
func (p *Process) Wait() int {
	p.env.t.Helper()
	select {
	case <-p.Done():
	case <-time.After(Deadline):
		p.env.t.Fatalf("%s still runs after %s", p.name, Deadline)
	}
	return p.State().ExitCode()
}

// Exits waits for the process to end, and requires this exit status.
func (p *Process) Exits(status int) *Process {
	p.env.t.Helper()
	if p.Wait() != status {
		p.env.t.Fatalf("%s: %s, want exit status %d", p.name, p.State(), status)
	}
	return p
}

// Stop sends SIGTERM, and requires exit status 0.
func (p *Process) Stop() {
	p.env.t.Helper()
	p.Signal(syscall.SIGTERM)
	p.Exits(0)
}

// Says waits until each of these texts is in the output.
func (p *Process) Says(texts ...string) *Process {
	p.env.t.Helper()
	for _, text := range texts {
		EventuallyEqual(p.env.t, p.name+" says "+text, true, func() bool {
			p.env.t.Helper()
			ended := p.State() != nil
			found := strings.Contains(p.Output(), text)
			if ended && !found {
				p.env.t.Fatalf("%s ended without saying %q", p.name, text)
			}
			return found
		})
	}
	return p
}

// Stdout returns the standard output so far.
func (p *Process) Stdout() string { return p.read(p.stdout) }

// Stderr returns the standard error so far, which is where driftd logs.
func (p *Process) Stderr() string { return p.read(p.stderr) }

// Output returns Stdout followed by Stderr.
func (p *Process) Output() string { return p.Stdout() + p.Stderr() }

// Report waits for the process to end, and parses its standard output.
func (p *Process) Report() *report.Report {
	p.env.t.Helper()
	p.Wait()
	return p.parseReport(p.Stdout())
}

func (p *Process) parseReport(text string) *report.Report {
	p.env.t.Helper()
	r := &report.Report{}
	if err := json.Unmarshal([]byte(text), r); err != nil {
		p.env.t.Fatalf("%s gave no JSON report: %v: %.300q", p.name, err, text)
	}
	return r
}

func (p *Process) read(path string) string {
	content, err := os.ReadFile(path)
	p.env.must(err)
	return string(content)
}
