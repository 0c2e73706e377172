package app

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/driftd/driftd/internal/source/gitops/build"
	"github.com/driftd/driftd/pkg/manifest"
	"github.com/driftd/driftd/pkg/object"
)

// resource is an entry of the status's resources, or of a sync's.
type resource struct {
	Group           string `json:"group"`
	Kind            string `json:"kind"`
	Namespace       string `json:"namespace"`
	Name            string `json:"name"`
	Status          string `json:"status"`
	Hook            bool   `json:"hook"`
	RequiresPruning bool   `json:"requiresPruning"`
}

func (r resource) id() object.ID {
	return object.ID{Group: r.Group, Kind: r.Kind, Namespace: r.Namespace, Name: r.Name}
}

// Applied returns the objects that the last sync applied. A cluster-scoped one may have the destination's namespace.
func (a *Application) Applied() (ids []object.ID) {
	if last := a.lastSync(); last != nil && last.SyncResult != nil {
		for _, r := range last.SyncResult.Resources {
			if !strings.HasPrefix(r.Status, "Prune") {
				ids = append(ids, r.id())
			}
		}
	}
	return ids
}

// Inventory returns all the objects that Argo CD lists for the Application, or nil. It has none of an excluded kind.
func (a *Application) Inventory() sets.Set[object.ID] {
	ids := a.Applied()
	for _, r := range a.Status.Resources {
		ids = append(ids, r.id())
	}
	if len(ids) == 0 {
		return nil
	}
	return sets.New(ids...)
}

// Unpruned returns the live objects that bear the Application's mark, and that the compared revision lacks.
// Hooks are left out, as is what IgnoreExtraneous excuses.
func (a *Application) Unpruned() (ids []object.ID) {
	for _, r := range a.Status.Resources {
		if r.RequiresPruning && !r.Hook && r.Status != "" {
			ids = append(ids, r.id())
		}
	}
	slices.SortFunc(ids, object.ID.Compare)
	return ids
}

// Shared returns the objects, as KIND/NAME, that the Application declares and another has synced since.
func (a *Application) Shared() (names []string) {
	for _, c := range a.Status.Conditions {
		if c.Type == "SharedResourceWarning" {
			name, _, _ := strings.Cut(c.Message, " is part of ")
			names = append(names, name)
		}
	}
	return names
}

type namespaceMetadata struct {
	Labels      map[string]string `json:"labels"`
	Annotations map[string]string `json:"annotations"`
}

// The annotation that Argo CD puts on a Namespace that it manages.
const (
	SyncOptionsKey          = "argocd.argoproj.io/sync-options"
	ManagedNamespaceOptions = "ServerSideApply=true"
)

// ManagedNamespace returns, as JSON, the Namespace that Argo CD applies for managedNamespaceMetadata, or "".
func (a *Application) ManagedNamespace() string {
	policy, name := a.Spec.SyncPolicy, a.Spec.Destination.Namespace
	managed := policy.ManagedNamespaceMetadata
	if last := a.lastSync(); last != nil && last.SyncResult != nil {
		managed = last.SyncResult.ManagedNamespaceMetadata
	}
	if managed == nil || name == "" || !slices.Contains(policy.SyncOptions, "CreateNamespace=true") {
		return ""
	}
	annotations := map[string]string{}
	maps.Copy(annotations, managed.Annotations)
	annotations[SyncOptionsKey] = ManagedNamespaceOptions
	metadata := map[string]any{"name": name, "annotations": annotations}
	if len(managed.Labels) > 0 {
		metadata["labels"] = managed.Labels
	}
	namespace := map[string]any{"apiVersion": "v1", "kind": "Namespace", "metadata": metadata}
	data, _ := json.Marshal(namespace) // cannot fail for strings
	return string(data)
}

// AddNamespace declares what ManagedNamespace gave, unless that is "" or a source declares the Namespace.
// No file declares it, so its source is the application's name.
func AddNamespace(r *build.Result, application, name, managed string) {
	o := &manifest.Object{APIVersion: "v1", Kind: "Namespace", Name: name}
	o.SetJSON([]byte(managed))
	o.Source.File = application
	isSame := func(other *manifest.Object) bool { return other.IDIn("") == o.IDIn("") }
	if managed != "" && !slices.ContainsFunc(r.Manifests.Objects, isSame) {
		r.Manifests.Objects, r.Secondary = append(r.Manifests.Objects, o), append(r.Secondary, o.IDIn(""))
	}
}
