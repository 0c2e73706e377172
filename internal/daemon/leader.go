package daemon

import (
	"context"

	"github.com/driftd/driftd/internal/daemon/leader"
)

// wireElection lets only the holder of the Lease write.
func (d *daemon) wireElection() (err error) {
	if d.Lease == "" {
		return nil
	}
	d.elector, err = leader.New(d.Cluster.Config, leader.Options{
		Namespace: d.OwnNamespace, Name: d.Lease, LeaseDuration: d.LeaseDuration, Log: d.Log,
	})
	if err != nil {
		return err
	}
	d.Metrics.SetLeader(false)
	d.reportErrors(d.elector.Errors)
	return nil
}

// leadWhenElected runs the leader's tasks whenever this replica leads. Without an election, it always does.
func (d *daemon) leadWhenElected(ctx context.Context) error {
	if d.elector == nil {
		return d.lead(ctx)
	}
	return d.elector.Run(ctx, d.lead)
}

// lead runs the leader's tasks for one term.
func (d *daemon) lead(ctx context.Context) error {
	d.Metrics.SetLeader(true)
	defer d.Metrics.SetLeader(false)
	return runAll(ctx, d.leaderTasks)
}
