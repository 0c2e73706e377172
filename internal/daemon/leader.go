package daemon

import (
	"context"
	"time"

	"github.com/driftd/driftd/internal/daemon/leader"
	"github.com/driftd/driftd/internal/report"
)

const reasonLeaseRefused = "LeaseRefused" // this replica may not use the Lease, so it never writes

// LeaderElection is the part that lets only the holder of a Lease write.
type LeaderElection struct {
	Enabled bool
	// Lease is in driftd's own namespace.
	Lease         string
	LeaseDuration time.Duration
}

func (l LeaderElection) wire(d *daemon) error {
	if !l.Enabled {
		return nil
	}
	namespace, err := d.ownNamespace()
	if err != nil {
		return err
	}
	elector, err := leader.New(d.Config, leader.Options{
		Namespace: namespace, Name: l.Lease, LeaseDuration: l.LeaseDuration, Log: d.Log,
	})
	if err != nil {
		return err
	}
	d.elect = elector.Run
	d.annotators = append(d.annotators, func(r *report.Report) {
		if err := elector.Refusal(); err != nil {
			r.Errors = append(r.Errors, report.Error{Reason: reasonLeaseRefused, Message: err.Error()})
		}
	})
	return nil
}

// contend runs the leader's tasks whenever this replica leads.
func (d *daemon) contend(ctx context.Context) error {
	if d.elect == nil {
		return d.lead(ctx)
	}
	return d.elect(ctx, d.lead)
}

// lead runs the leader's tasks for one term.
func (d *daemon) lead(ctx context.Context) error {
	d.setLeading(true)
	defer d.setLeading(false)
	return runAll(ctx, d.leaderTasks)
}

func (d *daemon) setLeading(leading bool) {
	for _, listener := range d.onLeader {
		listener(leading)
	}
}
