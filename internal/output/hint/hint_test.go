package hint

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/spf13/cobra"

	"github.com/driftd/driftd/internal/report"
	"github.com/driftd/driftd/pkg/object"
)

func commandsOf(c Commands, r *report.Report, o *report.Object) (commands []string) {
	c.CanUndo = func(id object.ID) bool { return id.Name != "held" && !o.State.FromScan() }
	for _, h := range c.For(r, o) {
		commands = append(commands, h.Command)
	}
	return commands
}

var edit = []report.Field{{Path: ".a", Manager: "kubectl-edit", Cause: report.Edit}}

func TestOnlyWhatCanWorkIsOffered(t *testing.T) {
	commands := Commands{UndoLine: []string{"undo", "my dir"}, AdoptLine: []string{"adopt"}, AcceptLine: []string{"accept"}}
	for _, c := range []struct {
		object report.Object
		want   []string
	}{
		{report.Object{Kind: "K", Namespace: "n", Name: "a", State: report.Drifted, Fields: edit}, []string{"undo 'my dir' n/K/a", "adopt n/K/a", "accept n/K/a"}},
		{report.Object{Kind: "K", Name: "held", State: report.Drifted, Fields: []report.Field{{Cause: report.Release}}}, []string{"accept K/held"}},
		{report.Object{Kind: "K", Name: "held", State: report.Drifted, Fields: []report.Field{{Cause: report.Edit, Masked: true}}}, []string{"accept K/held"}},
		{report.Object{Kind: "K", Name: "held", State: report.Drifted, Fields: edit, Rendered: true}, []string{"accept K/held"}},
		{report.Object{Kind: "ClusterRole", Name: "it's $(id)*", State: report.Edited}, []string{`accept 'ClusterRole/it'\''s $(id)\*'`}},
		{report.Object{Kind: "K", Name: "a.yaml", State: report.Undeclared}, []string{"adopt --only K/a.yaml", "accept --only K/a.yaml"}},
		{report.Object{Kind: "Secret", Name: "a", State: report.Undeclared}, []string{"accept Secret/a"}},
		{report.Object{Kind: "K", Name: "a", State: report.Unknown}, nil},
	} {
		if d := cmp.Diff(c.want, commandsOf(commands, &report.Report{}, &c.object)); d != "" {
			t.Errorf("%s, %s (-want +got):\n%s", c.object.ID(), c.object.State, d)
		}
	}
}

func TestNamesakesCarryTheirGroup(t *testing.T) {
	r := &report.Report{}
	for _, version := range []string{"v1", "serving.knative.dev/v1"} {
		r.Objects = append(r.Objects, &report.Object{APIVersion: version, Kind: "Service", Namespace: "shop", Name: "web", State: report.Missing})
	}
	for i, want := range []string{"undo shop/Service./web", "undo shop/Service.serving.knative.dev/web"} {
		if got := commandsOf(Commands{UndoLine: []string{"undo"}}, r, r.Objects[i]); got[0] != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

// invoke parses a command line of a small likeness of driftd.
func invoke(t *testing.T, line string, in Invocation) Commands {
	t.Helper()
	root := &cobra.Command{Use: "driftd"}
	for name, usage := range map[string]string{"config": "a `file`", "token": "", "server": "", "context": "", "log-level": "", "repo": ""} {
		root.PersistentFlags().String(name, "", usage)
	}
	for _, name := range []string{"run", "undo", "accept"} {
		cmd := &cobra.Command{Use: name}
		cmd.Flags().Bool("dry-run", false, "")
		cmd.Flags().String("baseline", "", "")
		root.AddCommand(cmd)
	}
	in.Command, _, _ = root.Find([]string{"run"})
	if err := in.Command.ParseFlags(strings.Fields(line)); err != nil {
		t.Fatal(err)
	}
	in.Paths = in.Command.Flags().Args()
	return in.Commands()
}

func TestCommandsSeeWhatTheInvocationSees(t *testing.T) {
	t.Chdir("/")
	file := report.Object{Kind: "K", Name: "a", State: report.Missing}
	release := report.Object{Kind: "K", Name: "a", State: report.Drifted, Application: "helm:shop/web", Fields: edit}
	ignoring := release
	ignoring.Tolerated = []report.Tolerated{{Path: ".b", Rule: "config.yaml:3"}}
	pod := Invocation{Daemon: true, InPod: true, Baseline: "b.yaml"}
	for name, c := range map[string]struct {
		line   string
		in     Invocation
		object report.Object
		want   []string
	}{
		"a check": {"m --dry-run --log-level=debug --repo=https://u:p@host/r=d", Invocation{Context: "prod"}, file, []string{
			"driftd undo m --context prod --repo https://host/r=d K/a", "driftd accept m --context prod --repo https://host/r=d K/a"}},
		"a daemon": {"m --config=c", Invocation{Daemon: true, Baseline: "b.yaml"}, file, []string{
			"driftd undo /m --config /c K/a", "driftd accept /m --config /c --baseline /b.yaml K/a"}},
		"standard input": {"-", Invocation{}, file, nil},
		"a password that does not parse": {"m --repo=https://u:p%zz@host/r=d", Invocation{}, file, []string{
			"driftd undo m --repo https://host/r=d K/a", "driftd accept m --repo https://host/r=d K/a"}},
		"a password with no scheme": {"m --server=u:p@host:6443", Invocation{}, file, nil},
		"a token":                   {"m --token=x", Invocation{}, file, nil},
		"a password in a server":    {"m --server=https://u:p@host", Invocation{}, file, nil},
		"a pod's files":             {"m", pod, file, nil},
		"a pod's release":           {"m --config=c", pod, release, []string{"driftd undo --helm-releases=shop/web K/a"}},
		"a pod's rules are kept":    {"", pod, ignoring, []string{"driftd undo --helm-releases=shop/web K/a --field .a"}},
		"a baseline that it reads": {"", Invocation{Daemon: true, InPod: true, Baseline: "configmap:d/b"}, release, []string{
			"driftd undo --baseline configmap:d/b --helm-releases=shop/web K/a", "driftd accept --baseline configmap:d/b --helm-releases=shop/web K/a"}},
	} {
		if d := cmp.Diff(c.want, commandsOf(invoke(t, c.line, c.in), &report.Report{}, &c.object)); d != "" {
			t.Errorf("%s (-want +got):\n%s", name, d)
		}
	}
}
