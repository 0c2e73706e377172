package worker

import (
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"syscall"
	"time"
)

// maxWait, on top of a job's processor time, ends a child that gets none.
const maxWait = 10 * time.Minute

var errStarved = fmt.Errorf("%w: it got too little processor time", ErrUnavailable)

// childEnv tunes the Go runtime from its start, which spares a child the collections during its packages' init.
// One thread does the job and one can end it. Each job's memory limit bounds the garbage.
var childEnv = []string{"GOMAXPROCS=2", "GOGC=400"}

// process is the parent's end of a child.
type process struct {
	name    string
	cmd     *exec.Cmd
	send    *gob.Encoder
	receive *gob.Decoder
	expiry  *time.Timer // nil until it has been idle
}

// run has one child do one request.
func run(ctx context.Context, name string, r request, open reader) ([]byte, error) {
	if ctx.Err() != nil {
		return nil, interrupted(ctx)
	}
	p, err := idle.take(name)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrUnavailable, err)
	}
	ctx, cancel := context.WithTimeoutCause(ctx, r.CPU+maxWait, errStarved)
	defer cancel()
	cancelKill := context.AfterFunc(ctx, p.kill)
	result, err := p.exchange(r, open)
	killed := !cancelKill()
	if err == nil && !killed {
		idle.put(p)
		if result.Err != "" {
			return nil, errors.New(result.Err)
		}
		return result.Output, nil
	}
	p.stop()
	switch {
	case killed:
		return nil, interrupted(ctx)
	case errors.Is(err, errExited) && p.expiry != nil && !p.cmd.ProcessState.Exited():
		return run(ctx, name, r, open) // something may have killed it while it was idle
	case errors.Is(err, errExited):
		return nil, explainExit(p.cmd.ProcessState, r)
	}
	return nil, err
}

var errExited = errors.New("the child has exited")

// exchange sends a request, and serves the child's reads until it has a result.
func (p *process) exchange(r request, open reader) (reply, error) {
	var message any = r
	for {
		var received reply
		if p.send.Encode(message) != nil || p.receive.Decode(&received) != nil {
			return reply{}, errExited
		}
		if received.Done {
			return received, nil
		}
		file, err := open(received.Open)
		if err != nil {
			return reply{}, err
		}
		message = file
	}
}

func explainExit(state *os.ProcessState, r request) error {
	switch state.ExitCode() {
	case exitMemory:
		return errMemory
	case exitCPU:
		return limitError(fmt.Sprintf("it did not finish within %s of processor time", r.CPU))
	case exitResult:
		return limitError(fmt.Sprintf("its result is larger than %d MiB", maxResult>>20))
	case exitPanic:
		return limitError("it crashed: something in it may refer to itself without end")
	}
	return fmt.Errorf("%w: %s", ErrUnavailable, state)
}

func start(name string) (*process, error) {
	program := "/proc/self/exe" // still this program after an upgrade has replaced its file
	if runtime.GOOS != "linux" {
		var err error
		program, err = os.Executable()
		if err != nil {
			return nil, err
		}
	}
	cmd := &exec.Cmd{
		Path: program, Args: []string{childName, name}, Env: childEnv,
		// A signal to the terminal's process group is for the parent, which then stops its children.
		SysProcAttr: &syscall.SysProcAttr{Setpgid: true},
	}
	stdin, err := cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	stdout, err := cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	return &process{name: name, cmd: cmd, send: gob.NewEncoder(stdin), receive: gob.NewDecoder(stdout)}, nil
}

// kill fails only if the child has exited already.
func (p *process) kill() { _ = p.cmd.Process.Kill() }

func (p *process) stop() {
	p.kill()
	_ = p.cmd.Wait() // cmd.ProcessState says how it ended
}
