package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/driftd/driftd/internal/detect/selection"
	"github.com/driftd/driftd/internal/source"
	"github.com/driftd/driftd/internal/wildcard"
)

// bare is the value of --scan or --helm-releases when it is given none. No namespace has this name.
const bare = "(all)"

// chooseSources is the Args of a command that works on any source. With no PATH and no source flag it
// turns on all that need no PATH. RunE is given only the paths, if the command is selective.
func (g *globals) chooseSources(cmd *cobra.Command, args []string) error {
	paths := g.paths(withoutObjects(cmd, args))
	if len(paths) > 0 {
		return g.checkPaths(cmd, paths)
	}
	f := &g.sources
	hasSourceFlag := f.helm.enabled() || f.gitOps.enabled || g.scan.enabled()
	f.scope = source.Scope{Namespace: g.narrowedTo(), Implied: !hasSourceFlag}
	g.scope.inOneNamespace = f.scope.Namespace != ""
	if !f.scope.Implied {
		return nil
	}
	if cmd.Flags().Changed("set") {
		return fmt.Errorf("--set needs the manifests of the set, as in: %s ./manifests --set shop", cmd.CommandPath())
	}
	f.helm.releases, f.gitOps.enabled = []string{bare}, true
	if cmd.Flag("scan") != nil {
		g.scan.namespaces = []string{bare}
	}
	return nil
}

// needSources is the Args of a command that must be told its sources.
func (g *globals) needSources(cmd *cobra.Command, args []string) error {
	if err := g.chooseSources(cmd, args); err != nil || !g.sources.scope.Implied {
		return err
	}
	err := fmt.Errorf("name a file or folder of manifests, as in: %s ./manifests", cmd.CommandPath())
	if len(args) > 0 {
		err = errors.Join(fmt.Errorf("%s is no file or folder", args[0]), err)
	}
	return err
}

// narrowedTo returns the namespace that -n narrows a command with no PATH to, or "" for all.
func (g *globals) narrowedTo() string {
	if g.allNamespaces {
		return ""
	}
	return g.namespace
}

// withoutObjects drops the arguments that are KIND/NAME, if the command takes those.
func withoutObjects(cmd *cobra.Command, args []string) []string {
	if cmd.Flag("only") == nil {
		return args
	}
	return slices.DeleteFunc(slices.Clone(args), selection.NamesObjects)
}

// checkPaths says what to type for an argument that is no path, and was probably meant as something else.
func (g *globals) checkPaths(cmd *cobra.Command, paths []string) error {
	for i, path := range paths {
		if !selection.IsNoPath(path) || path == "-" {
			continue
		}
		if advice := g.adviseOn(cmd, path, paths[i+1:]); advice != "" {
			return fmt.Errorf("%s is no file or folder; %s", path, advice)
		}
	}
	return nil
}

func (g *globals) adviseOn(cmd *cobra.Command, word string, following []string) string {
	isNamespace := wildcard.IsNamespace(word) && !strings.Contains(word, ".")
	takesObjects := cmd.Flag("only") != nil
	isFollowedByName := len(following) > 0 && selection.IsNoPath(following[0]) && !strings.Contains(following[0], "/")
	bareHelm := slices.Contains(g.sources.helm.releases, bare)
	switch {
	case word == "true" || word == "false":
		return "write a flag's value after an =, as in --strict=" + word
	case isNamespace && slices.Contains(g.scan.namespaces, bare):
		return "to scan a namespace, write --scan=" + word
	case isNamespace && bareHelm:
		return fmt.Sprintf("write --helm-releases='%s/*' for a namespace, or --helm-releases='*/%[1]s' for a release",
			word)
	case selection.NamesObjects(word) && bareHelm:
		return "to select Helm releases, write --helm-releases=" + word
	case selection.NamesObjects(word) && !takesObjects:
		return cmd.CommandPath() + " takes no KIND/NAME"
	case isNamespace && takesObjects && isFollowedByName:
		return "to name an object, write " + word + "/" + following[0]
	default:
		return ""
	}
}

// checkKinds says what to type for an argument that is no path, and that the cluster knows as a kind.
func checkKinds(cmd *cobra.Command, c *cluster, paths []string) error {
	i := slices.IndexFunc(paths, func(path string) bool {
		return path != "-" && !strings.Contains(path, "/") && selection.IsNoPath(path)
	})
	if i < 0 || cmd.Flag("only") == nil {
		return nil
	}
	ctx, cancel := context.WithTimeout(cmd.Context(), completionTimeout)
	defer cancel()
	_, _ = c.Discovery.Discover(ctx) // without an answer, the word is reported as a missing file
	if c.Discovery.KindNamed(paths[i]).Empty() {
		return nil
	}
	return fmt.Errorf("%s is no file or folder; write '%[1]s/*' for every object of that kind, or %[1]s/NAME for one",
		paths[i])
}
