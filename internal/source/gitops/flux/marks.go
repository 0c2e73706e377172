package flux

import (
	"strings"

	"github.com/driftd/driftd/internal/knowntools"
	"github.com/driftd/driftd/internal/source/gitops/build"
	"github.com/driftd/driftd/pkg/object"
)

var reconcileDisabled = []knowntools.Mark{{
	Key: "kustomize.toolkit.fluxcd.io/reconcile", Values: []string{"disabled"}, In: knowntools.LabelOrAnnotation, IgnoreCase: true,
}}

// ignoreDisabled lets pass the objects that Flux neither creates nor updates.
func (b *builder) ignoreDisabled() {
	for _, o := range b.result.Manifests.Objects {
		m := object.DecodeMetadata(o.JSON)
		if mark := knowntools.FindMark(reconcileDisabled, knowntools.Metadata{Labels: m.Labels, Annotations: m.Annotations}); mark != "" {
			b.result.Ignore(o, [][]string{{}}, "Flux does not apply it: "+mark, o.Source.String())
		}
	}
}

// uncoverHooks reports the objects that were skipped as another tool's hooks. To Flux they are ordinary objects.
func (b *builder) uncoverHooks() {
	for _, s := range b.result.Manifests.Skipped {
		if s.Object != nil && (strings.HasPrefix(s.Reason, "a Helm ") || strings.HasPrefix(s.Reason, "left to Argo CD ")) {
			b.result.Fail(b.declared, build.Uncoveredf("the %s at %s is left out: it is marked as a hook, though Flux applies it", s.Object.Kind, s.Source))
		}
	}
}
