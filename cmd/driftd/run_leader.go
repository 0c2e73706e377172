package main

import "github.com/spf13/pflag"

// leaderFlags decides when the daemon's writers run.
type leaderFlags struct{}

func (*leaderFlags) register(*pflag.FlagSet) {}

func (*leaderFlags) wire(d *daemon) error {
	for _, listener := range d.onLeader {
		listener(true)
	}
	d.tasks = append(d.tasks, d.writers...)
	return nil
}
