package main

import (
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/driftd/driftd/internal/daemon"
	"github.com/driftd/driftd/internal/output/notify"
)

type notifyFlags struct {
	daemon.Notifications
	receivers []string
}

func (f *notifyFlags) register(flags *pflag.FlagSet) {
	flags.StringArrayVar(&f.receivers, "notify", nil,
		"tell this `receiver` of edits: slack=FILE or webhook=FILE, where the file holds the URL; may be repeated")
	flags.DurationVar(&f.After, "notify-after", 30*time.Second, "how long an edit must stand before it is told")
}

func (f *notifyFlags) validate() (err error) {
	if f.After < 0 {
		return fmt.Errorf("--notify-after %s: want 0s or more", f.After)
	}
	f.Receivers, err = notify.ParseReceivers(f.receivers)
	if err != nil {
		return fmt.Errorf("--notify: %w", err)
	}
	return nil
}

func newNotifyTest(g *globals) *cobra.Command {
	return &cobra.Command{
		Use:   "notify-test slack=FILE|webhook=FILE...",
		Short: "Send a test message to the receivers that run's --notify would",
		Example: `  driftd notify-test slack=./slack-url
  kubectl -n driftd exec deploy/driftd -c driftd -- /driftd notify-test slack=/etc/driftd-notify/0`,
		Args: cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			receivers, err := notify.ParseReceivers(args)
			if err != nil {
				return err
			}
			var failures []error
			for _, r := range receivers {
				if err := r.Test(cmd.Context(), g.cluster.name); err != nil {
					failures = append(failures, fmt.Errorf("notify %s: %w", r.Name, err))
				} else {
					fmt.Fprintln(cmd.OutOrStdout(), r.Name, "took the message")
				}
			}
			return errors.Join(failures...)
		},
	}
}
