package adopt

import (
	"errors"
	"maps"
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
	declared, err := object.Decode(in.Desired)
	if err != nil {
		return nil, err
	}
	live, err := object.Decode(in.Live.Body)
	if err != nil {
		return nil, err
	}
	own := p.declared.objects[t.key]
	return &change{
		manifest: own.Object, findings: t.findings, isBuilt: t.Application != "", declared: declared,
		wanted: wantedOf(in, declared, live, t.findings),
		hasNamesake: slices.ContainsFunc(p.declared.namesakes[anyNamespace(in.ID)], func(other declaration) bool {
			return other.policy == own.policy && other.Namespace != own.Namespace
		}),
	}, nil
}

// wantedOf returns a manifest with the live value at each of these findings, less what the server filled in.
func wantedOf(in compare.Input, declared, live map[string]any, findings []compare.Finding) map[string]any {
	// Only a map or a list can hold a default, so the other findings leave nothing to simplify.
	liveAt := fields.NewFinder(live).Lookup
	plain := slices.DeleteFunc(slices.Clone(findings), func(f compare.Finding) bool {
		v, _ := liveAt(f.Path)
		return fields.AsMap(v) != nil || fields.AsList(v) != nil
	})
	least, wanted := withLive(declared, live, differencesOf(plain)...), withLive(declared, live, differencesOf(findings)...)
	return simplest(in, fields.AsMap(least), fields.AsMap(wanted))
}

// with returns a copy of content with a key set, or without it if value is nil.
func with(content map[string]any, key string, value any) map[string]any {
	changed := map[string]any{}
	maps.Copy(changed, content)
	changed[key] = value
	if value == nil {
		delete(changed, key)
	}
	return changed
}

func withItem(list []any, i int, item any) []any {
	return slices.Concat(list[:i], []any{item}, list[i+1:])
}

func asText(v any) string {
	text, _ := v.(string)
	return text
}

func nameOf(content map[string]any) string { return asText(fields.AsMap(content["metadata"])["name"]) }
