package main

import (
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/spf13/pflag"
)

//go:generate go test . -run TestFlagReference -update

var update = flag.Bool("update", false, "rewrite the flag reference")

const (
	referencePage = "../../docs/reference/configuration.md"
	referenceMark = "<!-- The rest of this page is written by `make generate`. -->\n"
)

func TestFlagReference(t *testing.T) {
	page, err := os.ReadFile(referencePage)
	if err != nil {
		t.Fatal(err)
	}
	prose, got, found := strings.Cut(string(page), referenceMark)
	if !found {
		t.Fatalf("%s lacks %q", referencePage, referenceMark)
	}
	root := newRoot()
	want := "\n## Flags of every command\n" + flagTable(root.PersistentFlags())
	for _, cmd := range root.Commands() {
		if cmd.HasAvailableLocalFlags() {
			want += fmt.Sprintf("\n## driftd %s\n\n%s.\n%s", cmd.Name(), cmd.Short, flagTable(cmd.LocalFlags()))
		}
	}
	if *update {
		if err := os.WriteFile(referencePage, []byte(prose+referenceMark+want), 0o644); err != nil {
			t.Fatal(err)
		}
	} else if d := cmp.Diff(want, got); d != "" {
		t.Errorf("run `make generate` (-want +got):\n%s", d)
	}
}

func flagTable(flags *pflag.FlagSet) string {
	table := "\n| Flag | Default | Meaning |\n|---|---|---|\n"
	flags.VisitAll(func(f *pflag.Flag) {
		argument, usage := pflag.UnquoteUsage(f)
		name, fallback := strings.TrimSpace("--"+f.Name+" "+strings.ToUpper(argument)), ""
		if f.Shorthand != "" {
			name = "-" + f.Shorthand + ", " + name
		}
		if !slices.Contains([]string{"", "false", "[]", "0s"}, f.DefValue) {
			fallback = "`" + f.DefValue + "`"
		}
		table += fmt.Sprintf("| `%s` | %s | %s |\n", name, fallback, usage)
	})
	return table
}
