package flux

import (
	"fmt"
	"strconv"

	"github.com/driftd/driftd/internal/knowntools"
	"github.com/driftd/driftd/internal/source/gitops/build"
	"github.com/driftd/driftd/internal/source/gitops/flux/target"
	"github.com/driftd/driftd/pkg/object"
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
			if rule.Selects(o, o.Namespace, object.DecodeMetadata(o.JSON)) {
				b.Result.Ignore(o, fields, fmt.Sprintf("spec.ignore of the %s", b.App.ID), b.App.Locate(steps).String())
			}
		}
	}
	return nil
}

var notApplied = []knowntools.Mark{
	{Key: "kustomize.toolkit.fluxcd.io/reconcile", Values: []string{"disabled"}, In: knowntools.LabelOrAnnotation, IgnoreCase: true},
	{Key: "kustomize.toolkit.fluxcd.io/ssa", Values: []string{"Ignore"}, In: knowntools.LabelOrAnnotation, IgnoreCase: true},
}

// ignoreDisabled lets pass the objects that Flux neither creates nor updates.
func (b *builder) ignoreDisabled() {
	for _, o := range b.Result.Manifests.Objects {
		m := object.DecodeMetadata(o.JSON)
		if mark := knowntools.FindMark(notApplied, knowntools.Metadata{Labels: m.Labels, Annotations: m.Annotations}); mark != "" {
			b.Result.Ignore(o, [][]string{{}}, "Flux does not apply it: "+mark, o.Source.String())
		}
	}
}
