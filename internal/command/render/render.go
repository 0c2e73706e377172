// Package render prints the objects that the sources supply, as YAML, with credentials masked. It needs no cluster.
package render

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/driftd/driftd/internal/detect/engine"
	"github.com/driftd/driftd/internal/fields"
	"github.com/driftd/driftd/internal/output/text"
	"github.com/driftd/driftd/internal/report"
	"github.com/driftd/driftd/internal/secret"
	"github.com/driftd/driftd/internal/source"
	"github.com/driftd/driftd/pkg/manifest"
	"github.com/driftd/driftd/pkg/object"
)

// entry is one declaration of an object.
type entry struct {
	*manifest.Object
	application *source.Application
	id          object.ID
	scope       scope
}

// Write prints each object under a comment that says where it is from.
// It leaves out a declaration that another outranks.
// An object that cannot be printed is an error, and hides no other.
func Write(w io.Writer, s *source.Snapshot) error {
	out := bufio.NewWriter(w)
	known := secretsOf(s)
	var errs []error
	for _, e := range entries(s) {
		document, err := e.masked(known)
		if err != nil {
			id, place := text.Safe(e.id.String()), text.Safe(e.Source.String())
			errs = append(errs, fmt.Errorf("print %s from %s: %w", id, place, err))
			continue
		}
		fmt.Fprintf(out, "---\n# Source: %s\n", text.Safe(e.Source.String()))
		if e.application.Name != "" {
			fmt.Fprintf(out, "# Application: %s\n", text.Safe(e.application.Name))
		}
		if e.scope == unknownScope && e.Namespace == "" && e.id.Namespace != "" {
			fmt.Fprintf(out, "# Namespace: %s, unless the kind is cluster-scoped\n", text.Safe(e.id.Namespace))
		}
		_, _ = out.Write(document) // Flush reports the error
	}
	return errors.Join(append(errs, out.Flush())...)
}

// Summary describes what Write prints and what it lacks, as a report whose objects have no verdict.
func Summary(s *source.Snapshot) *report.Report {
	r := engine.DescribeSources(s, secretsOf(s))
	for _, e := range entries(s) {
		r.Objects = append(r.Objects, &report.Object{Application: e.application.Name})
	}
	r.CountObjects()
	return r
}

func secretsOf(s *source.Snapshot) *secret.Known {
	known := &secret.Known{}
	for _, a := range s.Applications {
		a.Policy.LearnValues(known, a.Name)
		for _, o := range cmp.Or(a.Whole, a.Manifests).Objects {
			a.Policy.Learn(known, o)
		}
	}
	return known
}

func entries(s *source.Snapshot) []entry {
	var all []entry
	scopes := newScopes(s)
	highest := map[object.ID]source.Rank{}
	for _, a := range s.Applications {
		for _, o := range a.Manifests.Objects {
			e := entry{Object: o, application: a, id: o.IDIn(a.Policy.Namespace), scope: scopes.of(o)}
			if e.scope == clusterScoped {
				e.id.Namespace = ""
			}
			if rank, seen := highest[e.id]; !seen || a.Policy.Rank > rank {
				highest[e.id] = a.Policy.Rank
			}
			all = append(all, e)
		}
	}
	return slices.DeleteFunc(all, func(e entry) bool { return e.application.Policy.Rank < highest[e.id] })
}

// masked returns the object as YAML. One that has a mask gets an annotation, by which check and apply know it.
func (e entry) masked(known *secret.Known) ([]byte, error) {
	content, err := object.Decode(e.JSON())
	if err != nil {
		return nil, err
	}
	metadata, _ := content["metadata"].(map[string]any)
	if e.scope == namespaced && e.id.Namespace != "" && metadata != nil {
		metadata["namespace"] = e.id.Namespace
	}
	content, hasMask := known.MaskObject(e.GroupVersionKind(), content)
	policy := e.application.Policy
	for _, steps := range policy.Sensitive[e.Object] {
		hasMask = true
		if len(steps) == 0 {
			return marshal(secret.Hidden, e.JSON())
		}
		secret.MaskField(content, steps)
	}
	for _, steps := range policy.Opaque[e.Object] {
		hasMask = true
		secret.ReplaceLeaves(content, steps, func(any) any { return secret.Hidden })
	}
	if hasMask {
		annotate(content)
	}
	return marshal(content, e.JSON())
}

func annotate(content map[string]any) {
	metadata := fields.AsMap(content["metadata"])
	if metadata == nil {
		return
	}
	annotations := fields.AsMap(metadata["annotations"])
	if annotations == nil {
		annotations = map[string]any{}
		if metadata["annotations"] == secret.Hidden {
			annotations[secret.Hidden] = secret.Hidden
		}
	}
	annotations[secret.MaskedAnnotation] = "true"
	metadata["annotations"] = annotations
}
