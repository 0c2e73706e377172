package main

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/pflag"
	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/driftd/driftd/internal/leader"
	"github.com/driftd/driftd/internal/report"
)

const defaultLease = "driftd"

// leaderFlags decides when the daemon's writers run.
type leaderFlags struct {
	elect    bool
	lease    string
	duration time.Duration
}

func (f *leaderFlags) register(flags *pflag.FlagSet) {
	flags.BoolVar(&f.elect, "leader-elect", false, "write only while holding a Lease, so that several replicas can run")
	flags.StringVar(&f.lease, "leader-elect-lease", defaultLease, "`name` of the Lease, in driftd's own namespace")
	flags.DurationVar(&f.duration, "leader-elect-lease-duration", leader.DefaultLeaseDuration, "how long the others wait for a silent leader")
}

func (f *leaderFlags) wire(d *daemon) error {
	if !f.elect {
		d.setLeading(true)
		d.tasks = append(d.tasks, d.writers...)
		return nil
	}
	if faults := validation.IsDNS1123Subdomain(f.lease); faults != nil {
		return fmt.Errorf("--leader-elect-lease %q: %s", f.lease, strings.Join(faults, "; "))
	}
	if f.duration < 2*time.Second || f.duration%time.Second != 0 {
		return fmt.Errorf("--leader-elect-lease-duration %s: want whole seconds, 2s or more", f.duration)
	}
	home, err := d.home()
	if err != nil {
		return err
	}
	elector, err := leader.New(d.cluster.Config, leader.Options{
		Namespace: home, Name: f.lease, LeaseDuration: f.duration, Log: d.log,
	})
	if err != nil {
		return err
	}
	d.setLeading(false)
	d.tasks = append(d.tasks, func(ctx context.Context) error { return elector.Run(ctx, d.lead) })

	inner := d.report
	d.report = func() *report.Report {
		r := inner()
		if err := elector.Refusal(); err != nil {
			r.Errors = append(r.Errors, report.Error{Reason: "LeaseRefused", Message: err.Error()})
		}
		return r
	}
	return nil
}

// lead runs the writers for one term.
func (d *daemon) lead(ctx context.Context) error {
	d.setLeading(true)
	defer d.setLeading(false)
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { <-ctx.Done(); return nil }) // a term lasts even with no writers
	for _, writer := range d.writers {
		group.Go(func() error { return writer(ctx) })
	}
	return group.Wait()
}

func (d *daemon) setLeading(leading bool) {
	for _, listener := range d.onLeader {
		listener(leading)
	}
}
