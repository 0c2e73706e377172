package main

import (
	"cmp"
	"errors"

	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/driftd/driftd/internal/cluster/kubeconfig"
	"github.com/driftd/driftd/internal/command/render"
	"github.com/driftd/driftd/internal/output/text"
	"github.com/driftd/driftd/internal/source"
)

func newRender(g *globals) *cobra.Command {
	var offline bool
	cmd := &cobra.Command{
		Use:   "render [PATH...]",
		Short: "Print the objects that driftd expects in the cluster",
		Long: `Print the objects that driftd expects in the cluster, as YAML. It takes the same
sources as check. Secrets' values and other credentials are masked. check can read
the output, and judges a masked value by its owner; apply refuses such an object.

It asks the cluster only for what the files lack: Flux's variables, Helm's
records, the Applications of an ApplicationSet, and the APIs that charts test for.
With no cluster it prints what the files alone give, and says what is left out.

Exit status: 0, or 2 if anything could not be read or built.`,
		Example: `  driftd render ./manifests
  driftd render clusters/production --gitops`,
		Args: g.chooseSources,
		RunE: func(cmd *cobra.Command, args []string) error {
			snapshot, err := g.loadForRender(cmd, args, offline)
			if err != nil {
				return err
			}
			if err := render.Write(cmd.OutOrStdout(), snapshot); err != nil {
				return err
			}
			return reportGaps(cmd, snapshot)
		},
	}
	cmd.Flags().BoolVar(&offline, "offline", false, "ask no cluster, even if one is configured")
	return cmd
}

func (g *globals) loadForRender(cmd *cobra.Command, args []string, offline bool) (*source.Snapshot, error) {
	c := &cluster{Namespace: cmp.Or(g.namespace, metav1.NamespaceDefault)}
	if !offline {
		switch connected, err := g.connect(); {
		case err == nil:
			c = connected
			c.Open(readOnce.timing)
		case !errors.Is(err, kubeconfig.ErrNoCluster):
			return nil, err
		}
	}
	desired, err := g.newSource(g.manifestOptions(cmd, args), c, readOnce)
	if err != nil {
		return nil, err
	}
	return source.Load(cmd.Context(), desired)
}

// reportGaps prints what the output lacks, and then a count as check does.
func reportGaps(cmd *cobra.Command, s *source.Snapshot) error {
	r := render.Summary(s)
	for _, part := range []string{text.Remarks(r), text.Errors(r), text.Summary(r)} {
		if part != "" {
			cmd.PrintErrln(part)
		}
	}
	if r.Incomplete() {
		return exitError{exitTrouble}
	}
	return nil
}
