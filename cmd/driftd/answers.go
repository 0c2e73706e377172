package main

import (
	"io/fs"
	"net/url"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/driftd/driftd/internal/output/text"
)

// suggestedBaseline is the file that an answer names if no baseline is in use.
const suggestedBaseline = "driftd-baseline.yaml"

// unrepeatedFlags are left out of an answer: the paths and the selection are spelled anew, and the rest are about this run alone.
var unrepeatedFlags = []string{"filename", "kustomize", "recursive", "only", "selector", "timeout", "log-format", "log-level"}

// answerCommands spells the commands that answer cmd's findings, with its paths and with those of its flags that each takes.
func answerCommands(cmd *cobra.Command, paths []string) text.Commands {
	paths = slices.Clone(paths)
	for i, path := range paths {
		// The name that a shell gives to <(command) ends with this run.
		if info, err := os.Stat(path); err == nil && info.Mode()&fs.ModeNamedPipe != 0 {
			paths[i] = "-"
		}
	}
	spell := func(name string) []string {
		answer, _, err := cmd.Root().Find([]string{name})
		if err != nil {
			return nil
		}
		words := strings.Fields(answer.CommandPath())
		for _, path := range paths {
			if len(path) > 1 && path[0] == '-' {
				path = "./" + path
			}
			words = append(words, path)
		}
		cmd.Flags().Visit(func(f *pflag.Flag) {
			if answer.Flag(f.Name) != nil && !slices.Contains(unrepeatedFlags, f.Name) {
				words = append(words, spellFlag(f)...)
			}
		})
		return words
	}
	commands := text.Commands{Apply: spell("apply"), Accept: spell("accept"), Piped: slices.Contains(paths, "-")}
	if len(paths) > 0 && !commands.Piped {
		commands.Adopt = spell("adopt")
	}
	if !cmd.Flags().Changed("baseline") {
		commands.Accept = append(commands.Accept, "--baseline", suggestedBaseline)
	}
	return commands
}

// spellFlag never gives a credential. It leaves a placeholder, so that the command cannot run as someone else.
func spellFlag(f *pflag.Flag) (words []string) {
	values := []string{f.Value.String()}
	if list, ok := f.Value.(pflag.SliceValue); ok {
		values = list.GetSlice()
	}
	for _, value := range values {
		if address, err := url.Parse(value); err == nil && address.User != nil {
			value = strings.Replace(value, address.User.String()+"@", "", 1)
		}
		switch {
		case f.Name == "token":
			words = append(words, "--token", "TOKEN")
		case f.NoOptDefVal == "":
			words = append(words, "--"+f.Name, value)
		case value == f.NoOptDefVal:
			words = append(words, "--"+f.Name)
		default:
			words = append(words, "--"+f.Name+"="+value)
		}
	}
	return words
}
