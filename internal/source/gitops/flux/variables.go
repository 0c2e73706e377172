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
	values map[string]variable
	// strict makes a variable with no value and no default an error, and not an empty string.
	strict bool
	// unknown has the ConfigMaps and Secrets that cannot be read, for want of a cluster.
	unknown []string
}

type variable struct {
	value  string
	secret bool
}

var variableName = regexp.MustCompile(`^[_[:alpha:]][_[:alpha:][:digit:]]*$`)

// variables gathers the Kustomization's variables. It returns nil if Flux would substitute nothing.
func (b *builder) variables(ctx context.Context) (*variables, error) {
	p, d := b.spec.PostBuild, b.App
	if p == nil {
		return nil, nil
	}
	v := &variables{values: map[string]variable{}}
	for i, ref := range p.From {
		field := "spec.postBuild.substituteFrom." + strconv.Itoa(i)
		id := object.ID{Kind: ref.Kind, Namespace: d.ID.Namespace, Name: ref.Name}
		if id.Kind != "ConfigMap" && id.Kind != "Secret" || id.Name == "" {
			return nil, d.Errorf(build.ReasonInvalid, field, "substituteFrom needs the name of a ConfigMap or a Secret")
		}
		data, err := b.Data(ctx, id)
		if err != nil {
			return nil, d.Errorf(informer.Reason(err), field, "read the variables in %s: %w", id, err)
		}
		if changed := b.ChangedAt(ctx, id); changed.After(b.Result.VariablesChanged) {
			b.Result.VariablesChanged = changed
		}
		declared := b.Declared(ctx, id)
		if !b.HasCluster() {
			data = declaredData(declared)
			if data == nil {
				v.unknown = append(v.unknown, id.String())
			}
		} else if data == nil && !ref.Optional {
			return nil, d.Errorf(build.ReasonVariable, field, "its variables are in %s, which does not exist", id)
		}
		for name, value := range data {
			v.set(name, value, id.Kind == "Secret" || declared != nil && secret.Overlaps(declared.Fields, "data", name))
		}
	}
	for name, value := range p.Substitute {
		v.set(name, value, secret.Overlaps(d.Fields, "spec", "postBuild", "substitute", name))
	}
	for _, name := range slices.Sorted(maps.Keys(v.values)) {
		if !variableName.MatchString(name) {
			return nil, d.Errorf(build.ReasonVariable, "spec.postBuild", "%q is not a valid name for a variable", name)
		}
	}
	for name, variable := range v.values {
		if variable.secret {
			b.Result.Secrets[name] = variable.value
			b.Hide(variable.value) // Flux's own messages may quote it
		}
	}
	if len(v.values) == 0 && p.Strategy != "Always" && len(v.unknown) == 0 {
		return nil, nil
	}
	v.strict = !b.applied() && b.declaredController(ctx).isStrict() // Flux has let pass whatever it applied
	return v, nil
}

func (v *variables) set(name, value string, secret bool) {
	v.values[name] = variable{strings.ReplaceAll(value, "\n", ""), secret}
}

// declaredData returns the data of a ConfigMap or Secret, or nil if it is not declared in the clear.
func declaredData(d *build.Declared) map[string]string {
	if d == nil || compare.IsEncrypted(d.JSON) {
		return nil
	}
	var configMap struct {
		Data map[string]string `json:"data"`
	}
	var secret struct {
		Data       map[string][]byte `json:"data"`
		StringData map[string]string `json:"stringData"`
	}
	data := map[string]string{}
	switch {
	case d.Kind == "ConfigMap" && d.Decode(&configMap) == nil:
		maps.Copy(data, configMap.Data)
	case d.Kind == "Secret" && d.Decode(&secret) == nil:
		for key, value := range secret.Data {
			data[key] = string(value)
		}
		maps.Copy(data, secret.StringData)
	default:
		return nil
	}
	return data
}
