package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/driftd/driftd/internal/cluster/configmap"
	"github.com/driftd/driftd/internal/cluster/membership"
	"github.com/driftd/driftd/internal/command/rbac"
	"github.com/driftd/driftd/internal/detect/baseline"
	"github.com/driftd/driftd/internal/output/text"
	"github.com/driftd/driftd/internal/source"
)

type rbacFlags struct {
	needs                    rbac.Options
	remediate, name, account string
	leaderElect              bool
}

func newRBAC(g *globals) *cobra.Command {
	f := &rbacFlags{}
	cmd := &cobra.Command{
		Use:   "rbac [PATH...]",
		Short: "Print the least RBAC that driftd needs for these manifests",
		Long: `Print the least RBAC that driftd needs for these manifests: a Role in each of
their namespaces, a ClusterRole if any is cluster-scoped, and bindings to a
ServiceAccount. Set the flags below as you do for run. Writes are limited to the
declared objects by name, so print it again when the manifests gain one.

It changes nothing. It asks the cluster which kinds it serves, and reads what
the sources read, such as Helm's records, and the parent of a --set.`,
		Example: `  driftd rbac ./manifests | kubectl apply -f -
  driftd rbac ./manifests --remediate --leader-elect --service-account shop/driftd`,
		Args: g.chooseSources,
		RunE: func(cmd *cobra.Command, paths []string) error { return f.print(cmd, g, paths) },
	}
	flags := cmd.Flags()
	flags.StringVar(&f.account, "service-account", "driftd/driftd", "the `namespace/name` that driftd runs as")
	flags.StringVar(&f.name, "name", "driftd-manifests", "name of the roles and bindings")
	flags.StringVar(&f.remediate, "remediate", "off", "add the writes of this `mode`: off, edits or all")
	flags.Lookup("remediate").NoOptDefVal = "edits"
	flags.BoolVar(&f.needs.Undo, "undo", false, "add the writes of driftd undo")
	flags.BoolVar(&f.needs.Escalate, "escalate", false,
		"add escalate and bind for the declared roles and bindings, with which driftd could grant itself more")
	flags.BoolVar(&f.needs.Events, "events", false, "add Events")
	flags.BoolVar(&f.needs.ConfirmWithDryRun, "confirm-with-dry-run", false,
		"add patch, which a dry run needs as a write does")
	flags.StringVar(&f.needs.Set, "set", "", "add finding the orphans of the set with this `name`")
	flags.BoolVar(&f.needs.Prune, "prune", false, "add all that apply --set --prune needs")
	flags.BoolVar(&f.needs.PruneUnlisted, "prune-unlisted", false,
		"leave out listing every kind, which apply --prune-unlisted does without")
	g.scan.register(flags)
	flags.Lookup("scan").Usage = "add reading every kind, " +
		"in the namespaces that match this `glob` or else in the whole cluster; may be repeated"
	flags.Func("baseline", "add reading the baseline in this `configmap:NAMESPACE/NAME`; a file needs nothing",
		func(location string) (err error) {
			f.needs.Baseline, err = baseline.ParseConfigMap(location)
			return err
		})
	flags.StringVar(&f.needs.StateConfigMap, "state-configmap", "",
		"add keeping state in the ConfigMap with this `name`")
	flags.BoolVar(&f.leaderElect, "leader-elect", false, "add the Lease")
	flags.StringVar(&f.needs.Lease, "leader-elect-lease", defaultLease, "`name` of the Lease")
	return cmd
}

func (f *rbacFlags) validate(paths []string) (account types.NamespacedName, err error) {
	account.Namespace, account.Name, _ = strings.Cut(f.account, "/")
	switch {
	case validation.IsDNS1123Label(account.Namespace) != nil || validation.IsDNS1123Subdomain(account.Name) != nil:
		err = fmt.Errorf("--service-account %q: want NAMESPACE/NAME", f.account)
	case f.name == "" || strings.ContainsAny(f.name, "/%"):
		err = fmt.Errorf("--name %q: want a name without / or %%", f.name)
	case f.needs.Prune && f.needs.Set == "":
		err = errPruneWithoutSet
	default:
		err = oneOf("remediate", f.remediate, repairModes...)
	}
	for _, path := range paths {
		// "--remediate all", which run accepts, leaves the mode among the paths.
		if f.remediate == "edits" && slices.Contains(repairModes, path) {
			err = fmt.Errorf("write --remediate=%[1]s for the mode, or ./%[1]s for a path", path)
		}
	}
	return account, err
}

func (f *rbacFlags) print(cmd *cobra.Command, g *globals, paths []string) error {
	account, err := f.validate(paths)
	if err != nil {
		return err
	}
	desired, c, err := g.open(cmd, paths, readOnce)
	if err != nil {
		return err
	}
	served, err := c.Client.Discover(cmd.Context())
	if err != nil {
		return err
	}
	f.needs.Namespace, f.needs.OwnNamespace = c.Namespace, account.Namespace
	f.needs.Repair, f.needs.Create = f.remediate != "off" || f.needs.Prune, f.remediate == "all" || f.needs.Prune
	patterns, _ := g.sources.helm.patterns() // open has returned the error
	for _, pattern := range patterns {
		f.needs.HelmNamespaces = append(f.needs.HelmNamespaces, pattern.NamespaceWithin(g.sources.scope))
	}
	f.needs.ScanNamespaces = g.scannedNamespaces()
	if g.scan.enabled() && f.needs.ScanNamespaces == nil {
		f.needs.ScanNamespaces = []string{"*"}
	}
	if !f.leaderElect {
		f.needs.Lease = ""
	}

	if f.needs.Set != "" {
		f.needs.Recorded, err = readRecord(cmd.Context(), c, f.needs.Set)
		if err != nil {
			cmd.PrintErrln("note: this leaves out any kind that the manifests have dropped, "+
				"since the set cannot be read:", text.Safe(err.Error()))
		}
	}

	loaded, err := source.Load(cmd.Context(), desired)
	if err != nil {
		return err
	}
	snapshot := loaded.Manifests()
	policy, errs := rbac.Plan(served, loaded, f.needs)
	for _, err := range snapshot.Errors {
		errs = append(errs, err)
	}
	if len(snapshot.Objects) == 0 && len(errs) == 0 && len(f.needs.ScanNamespaces)+len(f.needs.HelmNamespaces) == 0 {
		return errors.New("the manifests declare no objects")
	}
	if g.sources.gitOps.enabled || len(patterns) > 0 {
		cmd.PrintErrln("note: this covers the kinds and namespaces that the applications have now; " +
			"print it again when they gain one")
	}
	for _, warning := range policy.Warnings() {
		cmd.PrintErrln("note:", text.Safe(warning))
	}
	for i, err := range errs {
		errs[i] = errors.New(text.Safe(err.Error())) // one line, even if it quotes a name that has a line break
	}
	return errors.Join(append(errs, policy.Write(cmd.OutOrStdout(), f.name, account))...)
}

// readRecord reads where a set's members may be. The record is empty for a set that was never applied.
func readRecord(ctx context.Context, c *cluster, name string) (membership.Record, error) {
	parent, err := configmap.Get(ctx, c.Core.ConfigMaps(c.Namespace), membership.Set{Name: name}.ParentName())
	if err != nil {
		return membership.Record{}, err
	}
	return membership.Parse(parent.Annotations), nil
}
