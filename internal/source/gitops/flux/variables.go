package flux

import (
	"context"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/driftd/driftd/internal/secret"
	"github.com/driftd/driftd/internal/source/gitops/build"
	"github.com/driftd/driftd/pkg/compare"
	"github.com/driftd/driftd/pkg/informer"
	"github.com/driftd/driftd/pkg/object"
)

type postBuild struct {
	Strategy   string            `json:"substituteStrategy"`
	Substitute map[string]string `json:"substitute"`
	From       []struct {
		reference
		Optional bool `json:"optional"`
	} `json:"substituteFrom"`
}

// variables are those of one Kustomization.
type variables struct {
	// substitution has no Objects yet.
	substitution
	// unknown has the ConfigMaps and Secrets that cannot be read, for want of a cluster.
	unknown []string
}

var variableName = regexp.MustCompile(`^[_[:alpha:]][_[:alpha:][:digit:]]*$`)

// variables gathers the Kustomization's variables. It returns nil if Flux would substitute nothing.
func (b *builder) variables(ctx context.Context) (*variables, error) {
	p, d := b.spec.PostBuild, b.App
	if p == nil {
		return nil, nil
	}
	v := &variables{substitution: substitution{Values: map[string]string{}, Secret: map[string]bool{}}}
	for i, ref := range p.From {
		field := "spec.postBuild.substituteFrom." + strconv.Itoa(i)
		id := object.ID{Kind: ref.Kind, Namespace: d.ID.Namespace, Name: ref.Name}
		if id.Kind != "ConfigMap" && id.Kind != "Secret" || id.Name == "" {
			return nil, d.Errorf(build.ReasonInvalid, field, "substituteFrom needs the name of a ConfigMap or a Secret")
		}
		live, err := b.Live(ctx, id)
		if err != nil {
			return nil, d.Errorf(informer.Reason(err), field, "read the variables in %s: %w", id, err)
		}
		declared := b.Declared(ctx, id)
		var data map[string]string
		switch {
		case live != nil:
			data, _ = build.Data(id.Kind, live.Body) // the API server has validated it
			b.noteChanges(live)
		case !b.HasCluster():
			data = v.declaredData(id, declared)
		case !ref.Optional:
			return nil, d.Errorf(build.ReasonVariable, field, "its variables are in %s, which does not exist", id)
		}
		for name, value := range data {
			v.set(name, value, id.Kind == "Secret" || declared != nil && secret.Overlaps(declared.Fields, "data", name))
		}
	}
	for name, value := range p.Substitute {
		v.set(name, value, secret.Overlaps(d.Fields, "spec", "postBuild", "substitute", name))
	}
	for _, name := range slices.Sorted(maps.Keys(v.Values)) {
		if !variableName.MatchString(name) {
			return nil, d.Errorf(build.ReasonVariable, "spec.postBuild", "%q is not a valid name for a variable", name)
		}
	}
	for name, value := range v.Values {
		if v.Secret[name] {
			b.Result.Secrets[name] = value
			b.Hide(value) // Flux's own messages may quote it
		}
	}
	if len(v.Values) == 0 && p.Strategy != "Always" && !v.Incomplete {
		return nil, nil
	}
	v.Strict = !b.applied() && b.declaredController(ctx).isStrict() // Flux has let pass whatever it applied
	return v, nil
}

func (v *variables) set(name, value string, secret bool) {
	v.Values[name], v.Secret[name] = strings.ReplaceAll(value, "\n", ""), secret
}

// noteChanges moves the result's VariablesChanged up to the last write to a ConfigMap or Secret.
func (b *builder) noteChanges(live *object.Live) {
	for _, m := range live.Managers {
		if m.Time().After(b.Result.VariablesChanged) {
			b.Result.VariablesChanged = m.Time()
		}
	}
}

// declaredData returns the data of a ConfigMap or Secret. One that is not declared in the clear is noted as unknown.
func (v *variables) declaredData(id object.ID, d *build.Declared) map[string]string {
	if d != nil && !compare.IsEncrypted(d.JSON()) {
		if data, err := build.Data(id.Kind, d.JSON()); err == nil {
			return data
		}
	}
	v.unknown, v.Incomplete = append(v.unknown, id.String()), true
	return nil
}
