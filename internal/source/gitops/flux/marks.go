package flux

import (
	"github.com/driftd/driftd/internal/knowntools"
	"github.com/driftd/driftd/pkg/object"
)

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
