package adopt

import (
	"errors"
	"slices"

	"github.com/driftd/driftd/internal/fields"
	"github.com/driftd/driftd/pkg/compare"
	"github.com/driftd/driftd/pkg/manifest"
	"github.com/driftd/driftd/pkg/object"
)

// change is what a task asks of a manifest, as it is after any build.
type change struct {
	manifest         *manifest.Object
	findings         []compare.Finding
	declared, wanted map[string]any
	// hasNamesake is set if its application has the same kind and name in another namespace.
	hasNamesake bool
	// isBuilt is set if a GitOps controller builds it.
	isBuilt bool
}

func (p *Plan) newChange(t *task) (*change, error) {
	in, ok := p.declared.input(t.key, t.Drifted)
	if !ok {
		return nil, errors.New("the manifests changed while driftd was working")
	}
	declared, wanted := declaredAndWanted(in, t.findings)
	own := p.declared.objects[t.key]
	return &change{
		manifest: own.Object, findings: t.findings, isBuilt: t.Application != "", declared: declared, wanted: wanted,
		hasNamesake: slices.ContainsFunc(p.declared.namesakes[in.ID.WithoutNamespace()], func(other declaration) bool {
			return other.policy == own.policy && other.Namespace != own.Namespace
		}),
	}, nil
}

// declaredAndWanted returns a manifest, and a copy with the live value at each of these findings, less what
// the server filled in.
func declaredAndWanted(in compare.Input, findings []compare.Finding) (declared, wanted map[string]any) {
	declared, _ = object.Decode(in.Desired) // the comparator has decoded both
	live, _ := object.Decode(in.Live.Body)
	// Only a map or a list can hold a default, so the other findings leave nothing to simplify.
	liveAt := fields.NewFinder(live).Lookup
	plain := slices.DeleteFunc(slices.Clone(findings), func(f compare.Finding) bool {
		v, _ := liveAt(f.Path)
		return fields.AsMap(v) != nil || fields.AsList(v) != nil
	})
	least, most := withLive(declared, live, plain...), withLive(declared, live, findings...)
	return declared, simplest(in, fields.AsMap(least), fields.AsMap(most))
}
