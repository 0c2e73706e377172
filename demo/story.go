package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"golang.org/x/term"

	"github.com/driftd/driftd/internal/output/text"
	"github.com/driftd/driftd/internal/report"
)

// edit is something that people do to a cluster, and the object that it puts out of sync.
type edit struct {
	story      string
	kubectl    []string
	kind, name string
}

func editsOfFiles() []edit {
	return []edit{
		{
			"Someone changes a port in the cluster's web UI.",
			[]string{"patch", "service", "web", "--field-manager=rancher", "-p",
				`{"spec":{"ports":[{"port":80,"targetPort":8081}]}}`},
			"Service", "web",
		}, {
			"Someone turns on debugging, and forgets it. kubectl diff does not show what was added.",
			[]string{"set", "env", "deployment/web", "LOG_LEVEL=debug"},
			"Deployment", "web",
		}, {
			"Someone changes a password by hand. driftd never shows a Secret's values.",
			[]string{"patch", "secret", "database", "-p", `{"stringData":{"DATABASE_PASSWORD":"hunter2"}}`},
			"Secret", "database",
		}, {
			"Someone deletes a NetworkPolicy, to see whether it was the problem.",
			[]string{"delete", "networkpolicy", "web-only"},
			"NetworkPolicy", "web-only",
		},
	}
}

// laterEdits are made by a named user, once the Helm release and the webhook are there.
func laterEdits() []edit {
	return []edit{
		{
			"The engineer on call tries another image in the Helm release.",
			[]string{"set", "image", "deployment/cache", "cache=cache:latest", "--as=on-call@example.com"},
			"Deployment", "cache",
		}, {
			"And grants a right by hand. Nothing declares it, so only the scan can see it.",
			[]string{"create", "rolebinding", "shortcut", "--clusterrole=admin", "--group=system:authenticated",
				"--as=on-call@example.com"},
			"RoleBinding", "shortcut",
		},
	}
}

func play(ctx context.Context, s *stage) error {
	announce(ctx, "Deploy a small shop, and watch it with an identity that can only read.",
		"kubectl", "apply", "-f", "shop")
	if err := s.kubectl(ctx, "create", "namespace", namespace); err != nil {
		return err
	}
	grant := []string{"create", "clusterrolebinding", "on-call", "--clusterrole=cluster-admin"}
	if err := s.kubectl(ctx, append(grant, "--user=on-call@example.com")...); err != nil {
		return err
	}
	if err := s.kubectl(ctx, "apply", "-f", "shop"); err != nil {
		return err
	}
	fmt.Println("$ driftd", strings.Join(daemonArgs, " "), "&")
	if err := s.startDaemon(ctx); err != nil {
		return err
	}
	fresh, err := currentReport(ctx, s)
	if err != nil {
		return err
	}
	if err := show(fresh, true); err != nil {
		return err
	}
	if err := playEdits(ctx, s, editsOfFiles()); err != nil {
		return err
	}
	if err := installRelease(ctx, s); err != nil {
		return err
	}
	if err := installWebhook(ctx, s); err != nil {
		return err
	}
	if err := playEdits(ctx, s, laterEdits()); err != nil {
		return err
	}
	return playCommands(ctx, s)
}

// playCommands shows what needs no daemon, takes two of the edits back, and ends with the history.
func playCommands(ctx context.Context, s *stage) error {
	for _, step := range []struct {
		story, user string
		args        []string
		status      int
	}{
		{"With no daemon and no files, one command shows what people did to the cluster.", "reader",
			[]string{"check"}, 1},
		{"Take back the edit to the release. Helm gets no new revision.", "admin", []string{"undo", "deploy/cache"}, 0},
		{"And the forgotten variable, by the files.", "admin", []string{"undo", "shop", "deploy/web"}, 0},
		{"The daemon has kept it all: who did what, what it was before, and how it ended.", "reader",
			[]string{"history", s.status.Address(), "--since=1h"}, 0},
	} {
		announce(ctx, step.story, append([]string{"driftd"}, step.args...)...)
		cmd := s.command(ctx, step.user, s.driftd, step.args...)
		output, err := cmd.CombinedOutput()
		if cmd.ProcessState.ExitCode() != step.status {
			unexpected := fmt.Errorf("driftd %s: want exit status %d:\n%s", step.args[0], step.status, output)
			return errors.Join(unexpected, err)
		}
		printIndented(string(output))
	}
	return nil
}

func playEdits(ctx context.Context, s *stage, edits []edit) error {
	for _, e := range edits {
		if err := e.play(ctx, s); err != nil {
			return err
		}
	}
	return nil
}

func (e edit) play(ctx context.Context, s *stage) error {
	announce(ctx, e.story, append([]string{"kubectl"}, e.kubectl...)...)
	if err := s.kubectl(ctx, e.kubectl...); err != nil {
		return err
	}
	verdict, err := awaitVerdict(ctx, s, e.kind, e.name,
		func(o *report.Object) bool { return o.State != report.InSync })
	if err != nil {
		return err
	}
	if err := show(&report.Report{Objects: []*report.Object{verdict}}, false); err != nil {
		return err
	}
	metrics, err := get(ctx, s.metrics, "/metrics")
	fmt.Println()
	for line := range strings.Lines(string(metrics)) {
		name, _, _ := strings.Cut(line, "{")
		if (name == "driftd_object_out_of_sync" || name == "driftd_field_drift") &&
			strings.Contains(line, `kind="`+e.kind+`"`) && strings.Contains(line, `,name="`+e.name+`"`) {
			fmt.Print("    ", line)
		}
	}
	return err
}

// awaitVerdict waits until the verdict on an object meets a condition.
func awaitVerdict(
	ctx context.Context, s *stage, kind, name string, meets func(*report.Object) bool,
) (verdict *report.Object, err error) {
	err = s.await(ctx, func() error {
		r, err := currentReport(ctx, s)
		if err != nil {
			return err
		}
		i := slices.IndexFunc(r.Objects, func(o *report.Object) bool {
			return o.Kind == kind && o.Name == name && meets(o)
		})
		if i < 0 {
			return fmt.Errorf("driftd has not noticed the change to %s %s", kind, name)
		}
		verdict = r.Objects[i]
		return nil
	})
	return verdict, err
}

// announce tells what comes next, after a pause if someone is reading along.
func announce(ctx context.Context, story string, command ...string) {
	if term.IsTerminal(int(os.Stdout.Fd())) {
		select {
		case <-ctx.Done():
		case <-time.After(1500 * time.Millisecond):
		}
	}
	fmt.Printf("\n# %s\n$", story)
	for _, word := range command {
		if strings.ContainsAny(word, `"{ `) {
			word = "'" + word + "'"
		}
		fmt.Print(" ", word)
	}
	fmt.Println()
}

func currentReport(ctx context.Context, s *stage) (*report.Report, error) {
	body, err := get(ctx, s.status, "/api/v1/report")
	if err != nil {
		return nil, err
	}
	r := &report.Report{}
	return r, json.Unmarshal(body, r)
}

// show prints a report as `driftd check` would, with or without its last line.
func show(r *report.Report, summary bool) error {
	var out strings.Builder
	if err := text.Write(&out, r, text.Options{Colour: text.Colour(os.Stdout)}); err != nil {
		return err
	}
	lines := strings.Split(strings.TrimSpace(out.String()), "\n")
	if !summary {
		lines = lines[:len(lines)-1]
	}
	printIndented(strings.Join(lines, "\n"))
	return nil
}

func printIndented(text string) {
	fmt.Printf("\n    %s\n", strings.ReplaceAll(strings.TrimSpace(text), "\n", "\n    "))
}
