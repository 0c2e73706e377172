package flux

import (
	"fmt"
	"strconv"

	"github.com/driftd/driftd/internal/knowntools"
	"github.com/driftd/driftd/internal/source/gitops/build"
	"github.com/driftd/driftd/internal/source/gitops/flux/target"
)

func (b *builder) addIgnoreRules() error {
	for i, written := range b.spec.Ignore {
		steps := []string{"spec", "ignore", strconv.Itoa(i)}
		rule, err := target.Compile(written.Paths, written.Target)
		if err != nil {
			return b.App.Errorf(build.ReasonInvalid, "spec.ignore."+strconv.Itoa(i), "an ignore rule: %w", err)
		}
		fields := rule.Fields
		if fields == nil {
			fields = [][]string{{}}
		}
		for _, o := range b.Result.Manifests.Objects {
			if rule.Selects(o, o.Namespace, o.Metadata()) {
				b.Result.Ignore(o, fields, fmt.Sprintf("spec.ignore of the %s", b.App.ID), b.App.Locate(steps).String())
			}
		}
	}
	return nil
}

const markPrefix = "kustomize.toolkit.fluxcd.io/"

// ignoreDisabled ignores each object that has a mark for which Flux skips it.
func (b *builder) ignoreDisabled() {
	for _, o := range b.Result.Manifests.Objects {
		mark := knowntools.FindMark(knowntools.FluxSkips, knowntools.MetadataOf(o.Metadata()))
		if mark != "" {
			b.Result.Ignore(o, [][]string{{}}, "Flux does not apply it: "+mark, o.Source.String())
		}
	}
}
