// Package process runs child processes that cannot outlive their parent, and
// hands out loopback ports that no other test can take.
package process

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"syscall"
)

// watchdog leads a process group, and ends it when its standard input closes,
// which the kernel sees to however the parent dies.
const watchdog = `trap '' INT TERM; read _; kill -TERM 0; sleep 1; rm -rf "$0"; kill -KILL 0`

// Group is a set of child processes and a scratch folder. Both go away on
// Close, or within two seconds of this process dying, even by SIGKILL.
type Group struct {
	// Dir is the scratch folder.
	Dir string

	leader   *exec.Cmd
	lifeline io.Closer
}

// NewGroup returns an empty group. The name is part of its folder's.
func NewGroup(name string) (*Group, error) {
	dir, err := os.MkdirTemp("", "driftd-"+name+"-")
	if err != nil {
		return nil, err
	}
	g := &Group{Dir: dir, leader: exec.Command("/bin/sh", "-c", watchdog, dir)}
	g.leader.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if g.lifeline, err = g.leader.StdinPipe(); err == nil {
		err = g.leader.Start()
	}
	if err != nil {
		_ = os.Remove(dir)
		return nil, fmt.Errorf("start the watchdog: %w", err)
	}
	return g, nil
}

// Start starts cmd as a member of the group.
func (g *Group) Start(cmd *exec.Cmd) (*Child, error) {
	if cmd.SysProcAttr == nil {
		cmd.SysProcAttr = &syscall.SysProcAttr{}
	}
	cmd.SysProcAttr.Setpgid, cmd.SysProcAttr.Pgid = true, g.leader.Process.Pid
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	c := &Child{cmd: cmd, done: make(chan struct{})}
	go func() {
		_ = cmd.Wait() // State has the outcome
		close(c.done)
	}()
	return c, nil
}

// Interrupt does to the members and their descendants what Ctrl-C does in a terminal.
func (g *Group) Interrupt() error { return syscall.Kill(-g.leader.Process.Pid, syscall.SIGINT) }

// Close kills the members and their descendants, and removes the folder.
func (g *Group) Close() error {
	if g.leader.ProcessState != nil {
		return nil
	}
	if err := syscall.Kill(-g.leader.Process.Pid, syscall.SIGKILL); err != nil {
		return fmt.Errorf("kill the process group: %w", err)
	}
	_ = g.leader.Wait() // always "killed"
	return os.RemoveAll(g.Dir)
}

// Child is a process in a Group.
type Child struct {
	cmd  *exec.Cmd
	done chan struct{}
}

// Pid returns the process's id.
func (c *Child) Pid() int { return c.cmd.Process.Pid }

// Done is closed once the process has ended.
func (c *Child) Done() <-chan struct{} { return c.done }

// State returns how the process ended, or nil while it runs.
func (c *Child) State() *os.ProcessState {
	select {
	case <-c.done:
		return c.cmd.ProcessState
	default:
		return nil
	}
}

// Signal sends a signal, unless the process has ended.
func (c *Child) Signal(signal os.Signal) { _ = c.cmd.Process.Signal(signal) }

// Kill sends SIGKILL and waits for the process to end.
func (c *Child) Kill() {
	c.Signal(syscall.SIGKILL)
	<-c.done
}
