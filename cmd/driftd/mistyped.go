package main

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/driftd/driftd/internal/detect/selection"
)

// otherNames has what other tools call each command.
var otherNames = map[string][]string{
	"check":  {"scan", "detect", "drift", "verify", "compare"},
	"run":    {"watch", "serve", "daemon"},
	"status": {"get", "list", "report"},
	"undo":   {"revert", "rollback", "restore", "repair", "fix"},
	"apply":  {"sync", "deploy"},
	"accept": {"ignore", "baseline"},
	"render": {"template", "build"},
}

// explainUnknownCommand says what to type for a first word that is no command. It returns any other error as it is.
func explainUnknownCommand(root *cobra.Command, args []string, err error) error {
	_, _, unknown := root.Find(args)
	if unknown == nil {
		return err
	}
	isUnknown := func(arg string) bool { return strings.Contains(unknown.Error(), "command "+strconv.Quote(arg)) }
	i := slices.IndexFunc(args, isUnknown)
	if i < 0 {
		return err
	}
	word, program := args[i], root.DisplayName()
	meant := root.SuggestionsFor(word)
	for name, others := range otherNames {
		if slices.Contains(others, word) {
			meant = []string{name}
		}
	}
	switch {
	case len(meant) > 0:
		return fmt.Errorf("unknown command %q: try %s %s", word, program, strings.Join(meant, " or "))
	case selection.NamesObjects(word) || !selection.IsNoPath(word):
		return fmt.Errorf("unknown command %q: to compare it, write %s check %[1]s", word, program)
	default:
		return fmt.Errorf("unknown command %q (see %s --help)", word, program)
	}
}
