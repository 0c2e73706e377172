package flux

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"strings"

	jsonpatch "gopkg.in/evanphx/json-patch.v4"

	"github.com/driftd/driftd/internal/secret"
	"github.com/driftd/driftd/internal/source/gitops/build"
	"github.com/driftd/driftd/pkg/manifest"
)

const substituteKey = markPrefix + "substitute"

// postBuild substitutes variables, if there are any, and then sets commonMetadata. An object that fails is left out.
func (b *builder) postBuild(ctx context.Context, v *variables) {
	built := b.Result.Manifests
	objects := built.Objects
	built.Objects = nil
	expansions, err := v.expandAll(ctx, objects, built.Skipped)
	if err != nil {
		built.Skipped = nil // their names are not known
		b.Fail(b.App.Errorf(build.ReasonVariable, "spec.postBuild", "substitute the variables: %w", err))
		return
	}
	for _, o := range objects {
		changed, err := expansions[o].applyTo(o)
		if err == nil {
			changed, err = b.spec.CommonMetadata.setOn(changed)
		}
		if err != nil {
			b.Fail(err)
			continue
		}
		built.Objects = append(built.Objects, changed)
		b.Result.MarkSensitive(changed, expansions[o].Sensitive)
	}
	for i, skipped := range built.Skipped {
		if skipped.Object != nil {
			built.Skipped[i] = expansions[skipped.Object].rename(skipped, b.inheritedSecrets())
		}
	}
	if v != nil && len(v.unknown) > 0 {
		b.Result.Uncover("with no cluster, the variables in %s are left as written", strings.Join(v.unknown, " and "))
	}
}

// expandAll has a worker substitute the variables in the objects, and in the names of the skipped ones.
// The result lacks those that stay as they are. v may be nil.
func (v *variables) expandAll(
	ctx context.Context, objects []*manifest.Object, skipped []manifest.Skipped,
) (map[*manifest.Object]expansion, error) {
	if v == nil {
		return nil, nil
	}
	request := v.substitution
	var sent []*manifest.Object
	for _, o := range objects {
		if bytes.Contains(o.JSON(), []byte("$")) && !substitutionDisabled(o) {
			sent, request.Objects = append(sent, o), append(request.Objects, o.JSON())
		}
	}
	for _, s := range skipped {
		if o := s.Object; o != nil && strings.Contains(o.Namespace+o.Name, "$") {
			data, _ := json.Marshal(map[string]any{ // cannot fail for strings
				"apiVersion": o.APIVersion, "kind": o.Kind,
				"metadata": map[string]string{"namespace": o.Namespace, "name": o.Name},
			})
			sent, request.Objects = append(sent, o), append(request.Objects, data)
		}
	}
	if len(sent) == 0 {
		return nil, nil
	}
	results, err := substitutionJob.Run(ctx, request, nil)
	expansions := make(map[*manifest.Object]expansion, len(results))
	for i, result := range results {
		expansions[sent[i]] = result
	}
	return expansions, err
}

// applyTo returns what o becomes. The zero expansion changes nothing.
func (e expansion) applyTo(o *manifest.Object) (*manifest.Object, error) {
	switch {
	case e.Problem != "":
		err := fmt.Errorf("%s %s: %s", o.Kind, o.Name, e.Problem)
		return nil, &manifest.Error{Source: o.Locate(e.ProblemAt), Reason: build.ReasonVariable, Err: err}
	case e.JSON == nil:
		return o, nil
	}
	return o.WithJSON(e.JSON)
}

// rename substitutes variables in the name of a skipped object, which is all that is kept of it.
func (e expansion) rename(s manifest.Skipped, inherited []string) manifest.Skipped {
	hidden := secret.Contains(s.Object.Name, inherited) || secret.Contains(s.Object.Namespace, inherited)
	renamed, err := e.applyTo(s.Object)
	s.Object = renamed
	if hidden || err != nil || len(e.Sensitive.Fields) > 0 {
		s.Object, s.Unread = nil, true
	}
	return s
}

func substitutionDisabled(o *manifest.Object) bool {
	m := o.Metadata()
	return m.Labels[substituteKey] == "disabled" || m.Annotations[substituteKey] == "disabled"
}

// setOn returns the object with m's labels and annotations, which replace any of its own.
func (m metadata) setOn(o *manifest.Object) (*manifest.Object, error) {
	if len(m.Labels)+len(m.Annotations) == 0 {
		return o, nil
	}
	patch, _ := json.Marshal(map[string]metadata{"metadata": m}) // cannot fail for strings
	data, err := jsonpatch.MergePatch(o.JSON(), patch)
	if err != nil {
		return nil, err
	}
	return o.WithJSON(data)
}
