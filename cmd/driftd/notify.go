package main

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/driftd/driftd/internal/output/notify"
)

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
