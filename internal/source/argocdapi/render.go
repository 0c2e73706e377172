package argocdapi

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/driftd/driftd/internal/fields"
	"github.com/driftd/driftd/internal/source/gitops/argocd/app"
	"github.com/driftd/driftd/pkg/manifest"
	"github.com/driftd/driftd/pkg/object"
)

// render is Argo CD's answer for one revision of an Application. It is never modified.
type render struct {
	revision app.Revision
	// namespace is the destination's at the time, for objects that name none.
	namespace string
	manifests *manifest.Snapshot
	// hooks has those of the objects that are hooks.
	hooks []*manifest.Object
	// masked leads to the values that Argo CD has replaced by plus signs.
	masked map[*manifest.Object][][]string
}

// parseRender fails as a whole, since objects that are left out would look as if the revision had dropped them.
func parseRender(a *app.Application, revision app.Revision, texts []string) (*render, error) {
	r := &render{
		revision: revision, namespace: a.Spec.Destination.Namespace,
		manifests: &manifest.Snapshot{Revision: revision.String()}, masked: map[*manifest.Object][][]string{},
	}
	var parser manifest.Parser
	at := manifest.Source{File: nameOf(a)}
	for i, text := range texts {
		parsed := parser.Parse(at.File, []byte(text))
		if len(parsed.Errors) > 0 {
			return nil, badAnswer("manifest %d: %w", i+1, parsed.Errors[0].Err)
		}
		for _, o := range parsed.Objects {
			r.manifests.Objects = append(r.manifests.Objects, o.At(at))
		}
		for _, skipped := range parsed.Skipped {
			if skipped.Object == nil {
				return nil, badAnswer("manifest %d is no Kubernetes object", i+1)
			}
			r.addSkipped(skipped.Object, skipped.Reason, at, text)
		}
	}
	r.manifests.Objects = manifest.LastOfEach(r.manifests.Objects, r.namespace)
	for _, o := range r.manifests.Objects {
		if steps := maskedFields(o); len(steps) > 0 {
			r.masked[o] = steps
		}
	}
	return r, nil
}

// addSkipped takes what the parser has passed over. A hook that stays after its sync is judged like any object.
func (r *render) addSkipped(o *manifest.Object, reason string, at manifest.Source, text string) {
	if o.Name != "" && app.IsLastingHook(o.Kind, object.DecodeMetadata([]byte(text)).Annotations) {
		parser := manifest.Parser{Sent: true}
		if hooks := parser.Parse(at.File, []byte(text)).Objects; len(hooks) == 1 {
			hook := hooks[0].At(at)
			r.manifests.Objects, r.hooks = append(r.manifests.Objects, hook), append(r.hooks, hook)
			return
		}
	}
	r.manifests.Skipped = append(r.manifests.Skipped, manifest.Skipped{Source: at, Reason: reason, Object: o})
}

// maskedFields returns the steps to a Secret's values, and to the annotations that argocd-cm calls sensitive.
func maskedFields(o *manifest.Object) (steps [][]string) {
	if o.APIVersion != "v1" || o.Kind != "Secret" {
		return nil
	}
	content, _ := object.Decode(o.JSON()) // it has just been parsed
	for _, section := range []string{"data", "stringData"} {
		for _, key := range slices.Sorted(maps.Keys(fields.AsMap(content[section]))) {
			steps = append(steps, []string{section, key})
		}
	}
	annotations := o.Metadata().Annotations
	for _, key := range slices.Sorted(maps.Keys(annotations)) {
		if strings.HasPrefix(annotations[key], "++++++++") {
			steps = append(steps, []string{"metadata", "annotations", key})
		}
	}
	return steps
}

// is reports whether r, which may be nil, is a render of that revision.
func (r *render) is(revision app.Revision) bool { return r != nil && r.revision.Equal(revision) }

// movedFrom returns the namespace that the last sync applied the objects to, if the destination has changed since.
func (r *render) movedFrom(applied []object.ID) string {
	namespaces := map[object.ID]string{}
	for _, id := range applied {
		namespaces[id.WithoutNamespace()] = id.Namespace
	}
	namesakes := map[object.ID]int{}
	for _, o := range r.manifests.Objects {
		namesakes[o.IDIn("").WithoutNamespace()]++
	}
	for _, o := range r.manifests.Objects {
		id := o.IDIn(r.namespace)
		former := namespaces[id.WithoutNamespace()]
		if r.namespace != "" && id.Namespace == r.namespace &&
			namesakes[id.WithoutNamespace()] == 1 && former != "" && former != r.namespace {
			return former
		}
	}
	return ""
}

// versionsToAsk returns the versions to request so that Argo CD renders a revision again, or else why it cannot.
func versionsToAsk(a *app.Application, revision app.Revision) (versions []string, obstacle string) {
	hydrated := a.Status.SourceHydrator.LastSuccessfulOperation
	switch {
	case revision.IsZero():
		return nil, "Argo CD has not synced it yet"
	case !revision.HasSources(a.Spec.AllSources()):
		return nil, "its source has changed since the last sync, and Argo CD renders only the present one"
	case a.Spec.SourceHydrator == nil:
		return revision.Versions, ""
	case hydrated.HydratedSHA != revision.Versions[0]: // Argo CD renders the dry source, not the synced branch
		return nil, fmt.Sprintf("Argo CD no longer says which commit %s was hydrated from", revision)
	}
	return []string{hydrated.DrySHA}, ""
}
