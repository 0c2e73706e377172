package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/spf13/cobra"
	authenticationv1 "k8s.io/api/authentication/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	authenticationclient "k8s.io/client-go/kubernetes/typed/authentication/v1"

	"github.com/driftd/driftd/internal/detect/baseline"
	"github.com/driftd/driftd/internal/output/history"
	"github.com/driftd/driftd/internal/output/text"
	"github.com/driftd/driftd/internal/report"
)

type acceptFlags struct {
	onceFlags
	baseline baselineFlag
	reason   string
	period   time.Duration
	dropOnly bool
}

func newAccept(g *globals) *cobra.Command {
	f := &acceptFlags{}
	cmd := &cobra.Command{
		Use:   "accept [PATH...] [KIND/NAME...]",
		Short: "Live with the present drift: write it to a baseline",
		Long: `Write the present findings to the baseline: driftd-baseline.yaml in this folder,
or the file or ConfigMap that --baseline names. A command with that baseline
neither reports nor repairs them, until the live or the declared value changes,
or the time is up. Of the objects compared, entries that no longer match are dropped.

The exit status is 0 if every object was compared, and 2 if not.`,
		Example: `  driftd accept ./manifests --reason "from before driftd"
  driftd accept deploy/web -n shop --for 7d --baseline configmap:driftd/driftd-baseline`,
		Args: g.chooseSources,
		RunE: func(cmd *cobra.Command, args []string) error { return f.accept(cmd, g, args) },
	}
	flags := cmd.Flags()
	f.register(flags)
	g.scan.register(flags)
	f.baseline.register(cmd, "`file`, or configmap:NAMESPACE/NAME, to write; it is made if there is none")
	flags.StringVar(&f.reason, "reason", "", "why the drift is accepted")
	flags.Func("for", "accept it for this `duration`, such as 12h or 7d (default: until it changes)", f.setPeriod)
	flags.BoolVar(&f.dropOnly, "drop-stale", false,
		"accept nothing, and drop all stale entries, also those of objects that are no longer declared")
	cmd.MarkFlagsMutuallyExclusive("drop-stale", "for")
	cmd.MarkFlagsMutuallyExclusive("drop-stale", "reason")
	return cmd
}

func (f *acceptFlags) setPeriod(text string) (err error) {
	f.period, err = history.ParseAge(text)
	if err != nil || f.period <= 0 {
		return errors.New("want a duration such as 12h or 7d")
	}
	return nil
}

func (f *acceptFlags) accept(cmd *cobra.Command, g *globals, args []string) error {
	if f.baseline.location == "" {
		return errors.New("name the baseline to write, as in: --baseline " + baseline.DefaultFile)
	}
	return f.compare(cmd, g, args, func(c comparison) error {
		store, err := f.baseline.store(c.cluster)
		if err != nil {
			return err
		}
		ctx, cancel := context.WithTimeout(cmd.Context(), baselineTimeout)
		defer cancel()
		update := baseline.Update{
			Report: c.report, View: g.scope.view(f.engine),
			Findings: c.findings(), Reason: f.reason, DropOnly: f.dropOnly,
			Renew: g.scope.selection != nil && (f.reason != "" || f.period > 0),
		}
		if len(update.Findings) > 0 && !f.dropOnly {
			update.By = whoAmI(ctx, c.cluster)
		}
		if f.period > 0 {
			update.Until = time.Now().Add(f.period + time.Second - 1).Truncate(time.Second)
		}

		var next *baseline.Baseline
		var changes baseline.Changes
		err = store.Edit(ctx, func(old *baseline.Baseline, exists bool) *baseline.Baseline {
			next, changes = old.Update(update)
			if changes.Any() || !exists && !c.report.Incomplete() {
				return next
			}
			return nil
		})
		if err != nil {
			return err
		}
		if err := f.print(cmd.OutOrStdout(), changes, next.Len()); err != nil {
			return err
		}
		return reportErrors(cmd, c.report)
	})
}

func (f *acceptFlags) print(w io.Writer, changes baseline.Changes, total int) error {
	out := bufio.NewWriter(w)
	list := func(verb string, names []string) {
		for _, name := range names {
			fmt.Fprintf(out, "%-10s%s\n", verb, text.Safe(name))
		}
	}
	list("accepted", changes.Accepted)
	list("masked", changes.Masked)
	list("dropped", changes.Dropped)
	fmt.Fprintf(out, "%s: %d accepted, %d dropped, %d in all\n",
		text.Safe(f.baseline.location), len(changes.Accepted), len(changes.Dropped), total)
	return out.Flush()
}

// whoAmI returns the name by which the API server knows the user.
// A server may refuse to say, and the entry then names nobody.
func whoAmI(ctx context.Context, c *cluster) string {
	client, err := authenticationclient.NewForConfig(c.Config)
	if err != nil {
		return ""
	}
	question := &authenticationv1.SelfSubjectReview{}
	review, err := client.SelfSubjectReviews().Create(ctx, question, metav1.CreateOptions{})
	if err != nil {
		return ""
	}
	return review.Status.UserInfo.Username
}

func (c comparison) findings() (all []baseline.Finding) {
	for _, o := range c.report.Objects {
		if v, ok := c.engine.Verdict(o.ID()); ok && v.Manifest != nil {
			all = append(all, baseline.OfResult(v.Input, v.Result)...)
		} else {
			all = append(all, baseline.OfObject(o)...)
		}
	}
	return all
}

// reportErrors ends a command that has done what it could: it prints what kept it from the rest.
func reportErrors(cmd *cobra.Command, r *report.Report) error {
	if !r.Incomplete() {
		return nil
	}
	cmd.PrintErrln(text.Errors(r))
	return exitError{exitTrouble}
}
