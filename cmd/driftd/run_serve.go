package main

import "github.com/spf13/pflag"

// serveFlags sets up the daemon's listeners.
type serveFlags struct {
	// labels is --metric-labels, which run registers and sets here before wire.
	labels []string
}

func (*serveFlags) register(*pflag.FlagSet) {}

func (f *serveFlags) prepare(labels []string) error { f.labels = labels; return nil }

func (*serveFlags) wire(*daemon) error { return nil }
