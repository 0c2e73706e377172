package main

import "github.com/spf13/pflag"

// repairFlags sets up the daemon's writers.
type repairFlags struct{}

func (*repairFlags) register(*pflag.FlagSet) {}

func (*repairFlags) wire(*daemon) error { return nil }
