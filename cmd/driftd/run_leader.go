package main

import (
	"fmt"
	"strings"
	"time"

	"github.com/spf13/pflag"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/driftd/driftd/internal/daemon"
	"github.com/driftd/driftd/internal/daemon/leader"
)

const defaultLease = "driftd"

type leaderFlags struct{ daemon.LeaderElection }

func (f *leaderFlags) register(flags *pflag.FlagSet) {
	flags.BoolVar(&f.Enabled, "leader-elect", false, "write only while holding a Lease, so that several replicas can run")
	flags.StringVar(&f.Lease, "leader-elect-lease", defaultLease, "`name` of the Lease, in driftd's own namespace")
	flags.DurationVar(&f.LeaseDuration, "leader-elect-lease-duration",
		leader.DefaultLeaseDuration, "how long the others wait for a silent leader")
}

func (f *leaderFlags) validate() error {
	if !f.Enabled {
		return nil
	}
	if faults := validation.IsDNS1123Subdomain(f.Lease); faults != nil {
		return fmt.Errorf("--leader-elect-lease %q: %s", f.Lease, strings.Join(faults, "; "))
	}
	if f.LeaseDuration < 2*time.Second || f.LeaseDuration%time.Second != 0 {
		return fmt.Errorf("--leader-elect-lease-duration %s: want whole seconds, 2s or more", f.LeaseDuration)
	}
	return nil
}
