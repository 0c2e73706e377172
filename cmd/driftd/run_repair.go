package main

import (
	"errors"
	"fmt"
	"time"

	"github.com/spf13/pflag"

	"github.com/driftd/driftd/internal/daemon"
	"github.com/driftd/driftd/internal/write/repair"
)

type repairFlags struct{ daemon.Remediation }

func (f *repairFlags) register(flags *pflag.FlagSet) {
	flags.StringVar((*string)(&f.Repair.Mode), "remediate", string(repair.Off),
		"what to put back: off, edits (people's changes only) or all")
	flags.DurationVar(&f.Repair.Grace, "grace", 10*time.Second, "how long drift must stand before it is repaired")
	flags.BoolVar(&f.Repair.DryRun, "dry-run", false, "log and report what --remediate would do, and repair nothing")
	flags.IntVar(&f.Repair.PerMinute, "repairs-per-minute", 120, "the most repairs to start in a minute, over all objects")
	flags.IntVar(&f.Repair.Limit, "repair-limit", 20,
		"suspend repairs if more than this many objects would be overwritten from files at start")
	flags.BoolVar(&f.Events, "events", false, "write a Kubernetes Event for detected drift, as there always is for a repair")
}

func (f *repairFlags) validate() error {
	switch r := f.Repair; {
	case r.Mode != repair.Off && r.Mode != repair.Edits && r.Mode != repair.All:
		return fmt.Errorf("--remediate %q: want off, edits or all", r.Mode)
	case r.DryRun && r.Mode == repair.Off:
		return errors.New("--dry-run needs --remediate=edits or --remediate=all")
	case r.Grace < 0:
		return fmt.Errorf("--grace %s: want 0s or more", r.Grace)
	case r.Limit < 0:
		return fmt.Errorf("--repair-limit %d: want 0 or more", r.Limit)
	case r.PerMinute < 1:
		return fmt.Errorf("--repairs-per-minute %d: want 1 or more", r.PerMinute)
	}
	return nil
}
