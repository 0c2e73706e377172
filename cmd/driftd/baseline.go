package main

import (
	"context"
	"time"

	"github.com/spf13/cobra"

	"github.com/driftd/driftd/internal/detect/baseline"
)

// baselineFlag is --baseline, of a command that reads it or of accept.
type baselineFlag struct {
	// cmd is the command that is running, if it has the flag.
	cmd      *cobra.Command
	location string
	// watched is set by run, which waits for a ConfigMap that it cannot read yet.
	watched bool
}

func (f *baselineFlag) register(cmd *cobra.Command, usage string) {
	cmd.Flags().StringVar(&f.location, "baseline", baseline.DefaultFile, usage)
	run := cmd.RunE
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if _, err := baseline.ParseConfigMap(f.location); err != nil {
			return err
		}
		f.cmd = cmd
		return run(cmd, args)
	}
}

// store returns where the baseline is kept, or nil if the command has no baseline.
func (f *baselineFlag) store(c *cluster) (baseline.Store, error) {
	if f.cmd == nil || f.location == "" {
		return nil, nil
	}
	name, err := baseline.ParseConfigMap(f.location)
	if name == nil {
		return baseline.File{Path: f.location, Optional: !f.cmd.Flags().Changed("baseline")}, err
	}
	return baseline.ConfigMap{NamespacedName: *name, Client: c.Core}, nil
}

// load reads the baseline. It returns nil if the command has no baseline.
func (f *baselineFlag) load(c *cluster) (*baseline.Current, error) {
	store, err := f.store(c)
	if store == nil {
		return nil, err
	}
	current := &baseline.Current{Source: store}
	if configMap, ok := store.(baseline.ConfigMap); ok && f.watched {
		current.Store(configMap.Empty())
		return current, nil
	}
	ctx, cancel := context.WithTimeout(f.cmd.Context(), baselineTimeout)
	defer cancel()
	accepted, err := store.Load(ctx)
	if err != nil {
		return nil, err
	}
	current.Store(accepted)
	return current, nil
}

// baselineTimeout bounds the requests that read or write a baseline in the cluster.
const baselineTimeout = 30 * time.Second
