package main

import (
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/driftd/driftd/internal/detect/audit"
)

// auditLogs are the values of --audit-log.
type auditLogs []string

func (l *auditLogs) register(flags *pflag.FlagSet) {
	flags.StringArrayVar((*[]string)(l), "audit-log", nil,
		"name users from the API server's audit events in this `file`, or - for standard input; may be repeated")
}

func (l auditLogs) validate(manifests []string) error {
	stdin := slices.DeleteFunc(slices.Concat(l, manifests), func(path string) bool { return path != audit.Stdin })
	if slices.Contains(l, audit.Stdin) && len(stdin) > 1 {
		return errors.New("--audit-log -: standard input can be read only once")
	}
	for _, path := range l {
		if path == audit.Stdin {
			continue
		}
		info, err := os.Stat(path)
		if err != nil {
			return fmt.Errorf("--audit-log: %w", err)
		}
		if info.IsDir() {
			return fmt.Errorf("--audit-log %s: want a file, not a folder", path)
		}
	}
	return nil
}

func (l auditLogs) open(cmd *cobra.Command, c *cluster) audit.Logs {
	return audit.Logs{Paths: l, Stdin: cmd.InOrStdin(), Resources: c.Discovery.Plural}
}
