package main

import (
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"sigs.k8s.io/kustomize/api/konfig"
)

// pathFlags are kubectl's ways to name a PATH.
type pathFlags struct{ files, kustomizations []string }

func (f *pathFlags) register(flags *pflag.FlagSet) {
	flags.StringArrayVarP(&f.files, "filename", "f", nil, "a `path` to manifests, as kubectl takes it; may be repeated")
	flags.FuncP("kustomize", "k", "a `folder` with a kustomization; may be repeated", func(dir string) error {
		f.kustomizations = append(f.kustomizations, dir)
		for _, name := range konfig.RecognizedKustomizationFileNames() {
			if _, err := os.Stat(filepath.Join(dir, name)); err == nil {
				return nil
			}
		}
		return errors.New("no kustomization.yaml is there")
	})
	flags.BoolP("recursive", "R", true, "folders are always read to any depth")
	flags.Lookup("recursive").Hidden = true
}

// nameAsPlugin makes the help say "kubectl drift" if the program is installed as kubectl-drift.
func nameAsPlugin(root *cobra.Command, executable string) {
	plugin, ok := strings.CutPrefix(strings.TrimSuffix(filepath.Base(executable), ".exe"), "kubectl-")
	if !ok {
		return
	}
	name := "kubectl " + strings.NewReplacer("-", " ", "_", "-").Replace(plugin)
	root.Annotations = map[string]string{cobra.CommandDisplayNameAnnotation: name}
	invocation := regexp.MustCompile(`(?m)(^ *|[|&] )driftd `)
	for _, cmd := range append([]*cobra.Command{root}, root.Commands()...) {
		cmd.Example = invocation.ReplaceAllString(cmd.Example, "${1}"+name+" ")
	}
}
