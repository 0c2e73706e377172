package main

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/driftd/driftd/internal/output/text"
	"github.com/driftd/driftd/internal/write/pause"
	"github.com/driftd/driftd/pkg/object"
)

// pauseFlags says what pause and resume are about.
type pauseFlags struct {
	all          bool
	ownNamespace string
}

// pauseTarget is what a pause covers, and where it is kept.
type pauseTarget struct {
	pause.Pause
	// description completes "repairs of ...".
	description string
	// sample is an object that the pause covers.
	sample object.ID
}

func newPause(g *globals) *cobra.Command {
	f := &pauseFlags{}
	var length time.Duration
	var reason string
	cmd := &cobra.Command{
		Use:   "pause (KIND/NAME | namespace/NAME | --all)",
		Short: "Stop repairs for a while; detection goes on",
		Long: `Stop the daemon's repairs of one object, of a whole namespace or of everything.
Detection goes on, and the report says why repairs are paused and until when.`,
		Example: `  driftd pause deployment/web -n shop --for 2h --reason "rolling back by hand"
  driftd pause namespace/shop
  driftd pause --all --for 30m`,
		Args: f.args,
		RunE: func(cmd *cobra.Command, args []string) error {
			if length < 0 {
				return fmt.Errorf("--for %s: want a duration, or 0 for until resumed", length)
			}
			store, target, err := f.open(cmd, g, args)
			if err != nil {
				return err
			}
			target.Reason = reason
			if length > 0 {
				target.Until = time.Now().Add(length + time.Second).Truncate(time.Second)
			}
			if err := store.Put(cmd.Context(), target.Pause); err != nil {
				return err
			}
			return say(cmd, "repairs of %s are paused %s", target.description, target.Pause)
		},
	}
	f.register(cmd)
	cmd.Flags().DurationVar(&length, "for", 0, "how long the pause lasts (default: until resumed)")
	cmd.Flags().StringVar(&reason, "reason", "", "why, for the report")
	return cmd
}

func newResume(g *globals) *cobra.Command {
	f := &pauseFlags{}
	cmd := &cobra.Command{
		Use:     "resume (KIND/NAME | namespace/NAME | --all)",
		Short:   "End a pause",
		Long:    "End the pause that was made with the same arguments. Other pauses stay in force.",
		Example: "  driftd resume deployment/web -n shop",
		Args:    f.args,
		RunE: func(cmd *cobra.Command, args []string) error {
			store, target, err := f.open(cmd, g, args)
			if err != nil {
				return err
			}
			found, err := store.Remove(cmd.Context(), target.Namespace, target.Key)
			if err != nil {
				return err
			}
			outcome := fmt.Sprintf("the pause of %s has ended", target.description)
			if !found {
				outcome = fmt.Sprintf("there was no pause of %s in ConfigMap %s/%s",
					target.description, target.Namespace, pause.ConfigMap)
			}
			// The pause has ended whether or not this read succeeds.
			if other, _ := store.NewReader().Covering(cmd.Context(), target.sample, target.Namespace); other != nil {
				outcome += fmt.Sprintf("; the pause %q there still holds, %s", other.Key, other)
			}
			return say(cmd, "%s", outcome)
		},
	}
	f.register(cmd)
	return cmd
}

func (f *pauseFlags) register(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&f.all, "all", false, "everything that driftd repairs, in any namespace")
	cmd.Flags().StringVar(&f.ownNamespace, ownNamespaceFlag, "",
		"`namespace` that driftd runs in, for --all and cluster-scoped objects (default: found by its Deployment)")
}

func (f *pauseFlags) args(_ *cobra.Command, args []string) error {
	kind, name, _ := strings.Cut(strings.Join(args, ""), "/")
	namesOne := len(args) == 1 && kind != "" && name != ""
	if f.all && len(args) > 0 || !f.all && !namesOne {
		return errors.New("give one of KIND/NAME, namespace/NAME and --all")
	}
	return validateOwnNamespace(f.ownNamespace)
}

func (f *pauseFlags) open(cmd *cobra.Command, g *globals, args []string) (*pause.Store, pauseTarget, error) {
	c, err := g.connect()
	if err != nil {
		return nil, pauseTarget{}, err
	}
	target := pauseTarget{Pause: pause.Pause{Key: pause.All}, description: "everything"}
	if !f.all {
		target, err = parsePauseTarget(cmd, c, args[0])
		if err != nil {
			return nil, target, err
		}
	}
	if target.Namespace == "" {
		target.Namespace, err = f.findOwnNamespace(cmd, g, c)
		if err != nil {
			return nil, target, err
		}
	}
	store, err := pause.NewStore(c.Config)
	return store, target, err
}

// parsePauseTarget resolves KIND/NAME. It leaves the namespace empty for a pause that belongs in driftd's own.
func parsePauseTarget(cmd *cobra.Command, c *cluster, ref string) (pauseTarget, error) {
	kind, name, _ := strings.Cut(ref, "/")
	discovery, err := c.Client.Discover(cmd.Context())
	if err != nil {
		return pauseTarget{}, err
	}
	resource, err := discovery.Find(kind)
	if err != nil {
		return pauseTarget{}, err
	}
	id := resource.ID("", name)
	if id == (object.ID{Kind: "Namespace", Name: name}) {
		whole := pause.Pause{Namespace: name, Key: pause.Namespace}
		return pauseTarget{whole, "everything in the namespace " + name, id}, nil
	}
	if resource.Namespaced {
		id.Namespace = c.Namespace
	}
	// A pause may come just before a deletion, or just after, so this is no error.
	if live, err := c.Client.Get(cmd.Context(), resource, id.Namespace, name); err == nil && live == nil {
		cmd.PrintErrln(text.Safe(fmt.Sprintf("warning: there is no %s; check its name and --namespace", id)))
	}
	return pauseTarget{pause.Pause{Namespace: id.Namespace, Key: pause.Key(id.Kind, name)}, id.String(), id}, nil
}

// findOwnNamespace returns the namespace that driftd runs in. It warns if that is a guess,
// since a pause in the wrong namespace would look like protection, and give none.
func (f *pauseFlags) findOwnNamespace(cmd *cobra.Command, g *globals, c *cluster) (string, error) {
	installed, err := pause.FindInstallNamespaces(cmd.Context(), c.Config, c.Namespace)
	given := cmp.Or(f.ownNamespace, g.namespace)
	switch {
	case err != nil && f.ownNamespace == "":
		return "", err
	case slices.Contains(installed, given):
		return given, nil
	case f.ownNamespace == "" && len(installed) == 1:
		cmd.PrintErrf("driftd runs in the namespace %s\n", installed[0])
		return installed[0], nil
	case f.ownNamespace == "" && len(installed) > 1:
		return "", fmt.Errorf("driftd runs in the namespaces %s: choose one with --%s",
			strings.Join(installed, ", "), ownNamespaceFlag)
	case given == "":
		return "", fmt.Errorf("found no Deployment labelled %s: say where driftd runs with --%s",
			pause.Label, ownNamespaceFlag)
	}
	cmd.PrintErrf("warning: found no Deployment labelled %s in the namespace %s. "+
		"This reaches only a driftd that logged driftdNamespace=%[2]s when it started: "+
		"see that its report shows the change.\n", pause.Label, given)
	return given, nil
}

func say(cmd *cobra.Command, format string, args ...any) error {
	_, err := fmt.Fprintln(cmd.OutOrStdout(), text.Safe(fmt.Sprintf(format, args...)))
	return err
}
