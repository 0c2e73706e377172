package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/driftd/driftd/internal/detect/engine"
	"github.com/driftd/driftd/internal/detect/selection"
	"github.com/driftd/driftd/internal/write/apply"
)

var errPruneWithoutSet = errors.New("--prune needs --set: only a set's members are ever deleted")

// applyFlags is the flags of apply and of wait.
type applyFlags struct {
	apply.Options
	overwrite []string
}

func newApply(g *globals) *cobra.Command {
	f := &applyFlags{}
	cmd := &cobra.Command{
		Use:   "apply PATH...",
		Short: "Make the cluster match the manifests, once",
		Long: `Make the cluster match the manifests, once: create what is missing, and undo
every difference that check would report. Objects that are in sync are not written.

If it is interrupted, run it again. The exit status is 0 if everything was done,
and 2 if not.`,
		Example: `  driftd apply ./manifests --dry-run
  driftd apply ./manifests --set shop --prune --wait`,
		Args: g.needSources,
		RunE: func(cmd *cobra.Command, paths []string) error {
			if err := f.validatePrune(cmd); err != nil {
				return err
			}
			var err error
			f.Overwrite, err = selection.Parse(f.overwrite, "")
			if err != nil {
				return errors.New("--overwrite: want KIND/NAME or NAMESPACE/KIND/NAME, such as secret/db")
			}
			return f.run(cmd, g, paths, apply.Apply)
		},
	}
	f.register(cmd)
	flags := cmd.Flags()
	flags.BoolVar(&f.DryRun, "dry-run", false, "have the server check each write, and change nothing")
	flags.BoolVar(&f.Wait, "wait", false, "also wait until the change is rolled out")
	flags.StringVar(&f.Set.Name, "set", "", "make every object a member of the set with this `name`")
	flags.BoolVar(&f.Prune, "prune", false, "delete the members of the set that are no longer declared")
	flags.IntVar(&f.PruneLimit, "prune-limit", 20, "prune nothing if more than this many objects would go")
	flags.StringArrayVar(&f.PruneAlso, "prune-also", nil,
		"let this Namespace, CustomResourceDefinition or volume be pruned, as `[NAMESPACE/]KIND/NAME`; may be repeated")
	flags.BoolVar(&f.PruneAll, "prune-all", false,
		"prune even if the manifests use none of the namespaces of the set's members")
	flags.BoolVar(&f.PruneUnlisted, "prune-unlisted", false,
		"prune even if some kinds cannot be listed to look for dependents")
	flags.StringArrayVar(&f.overwrite, "overwrite", nil,
		"write this object's Secret values and ${VARIABLES} as declared, whatever is live, "+
			"as `[NAMESPACE/]KIND/NAME`; may be repeated")
	return cmd
}

func (f *applyFlags) register(cmd *cobra.Command) {
	cmd.Flags().DurationVar(&f.Timeout, "timeout", 10*time.Minute, "give up after this long; 0 for never")
	cmd.Flags().BoolVar(&f.ConfirmWithDryRun, "confirm-with-dry-run", false,
		"accept a mutating webhook's rewrite of a declared value, as told by a dry-run apply; needs patch")
}

func (f *applyFlags) validatePrune(cmd *cobra.Command) error {
	switch {
	case f.Prune && f.Set.Name == "":
		return errPruneWithoutSet
	case !f.Prune && (cmd.Flags().Changed("prune-limit") || len(f.PruneAlso) > 0 || f.PruneAll || f.PruneUnlisted):
		return errors.New("--prune-limit, --prune-also, --prune-all and --prune-unlisted need --prune")
	}
	for _, name := range f.PruneAlso {
		if parts := strings.Split(name, "/"); len(parts) < 2 || len(parts) > 3 || slices.Contains(parts, "") {
			return fmt.Errorf("--prune-also %q: "+
				"want KIND/NAME or NAMESPACE/KIND/NAME, such as PersistentVolumeClaim/data", name)
		}
	}
	return atLeast("prune-limit", f.PruneLimit, 0)
}

func (f *applyFlags) run(
	cmd *cobra.Command, g *globals, paths []string, command func(context.Context, apply.Options) error,
) error {
	if err := atLeast("timeout", f.Timeout, 0); err != nil {
		return err
	}
	outliveReaders()
	desired, c, err := g.open(cmd, paths, reading{})
	if err != nil {
		return err
	}
	judging, err := g.engineOptions(c, engine.Options{Set: f.Set, ConfirmWithDryRun: f.ConfirmWithDryRun})
	if err != nil {
		return err
	}
	f.Engine = engine.New(judging)
	f.Source, f.Set.Namespace, f.Selection = desired, c.Namespace, g.scope.selection
	f.Client, f.Discovery, f.Config = c.Client, c.Discovery, c.Config
	f.Results, f.Progress = cmd.OutOrStdout(), cmd.ErrOrStderr()
	err = command(cmd.Context(), f.Options)
	if errors.Is(err, apply.ErrIncomplete) {
		return exitError{exitTrouble}
	}
	return err
}
