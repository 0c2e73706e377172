package worker

import (
	"slices"
	"sync"
	"time"
)

// pool keeps children between jobs, since kustomize's schemas take longer to load than most builds.
type pool struct {
	timeout time.Duration

	mu        sync.Mutex
	processes []*process
}

var idle = pool{timeout: 5 * time.Second}

// take returns an idle child for the job of that name, or a new one.
func (p *pool) take(name string) (*process, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for i, child := range slices.Backward(p.processes) {
		if child.name == name && child.expiry.Stop() {
			p.processes = slices.Delete(p.processes, i, i+1)
			return child, nil
		}
	}
	return start(name)
}

func (p *pool) put(child *process) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.processes = append(p.processes, child)
	child.expiry = time.AfterFunc(p.timeout, func() {
		p.mu.Lock()
		p.processes = slices.DeleteFunc(p.processes, func(other *process) bool { return other == child })
		p.mu.Unlock()
		child.stop()
	})
}

// StopIdle stops the children that have no job, and waits for them. A program calls it
// before it exits, so that it leaves no orphan and their processor time counts as its own.
func StopIdle() {
	idle.mu.Lock()
	defer idle.mu.Unlock()
	for _, p := range idle.processes {
		if p.expiry.Stop() {
			p.stop()
		}
	}
	idle.processes = nil
}
