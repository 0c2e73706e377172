// Package app models an Argo CD Application: what it has deployed, whether it is
// behind, and when its objects must be left alone. It does no I/O, so it serves
// an Application from Argo CD's API, from the cluster or from a file alike.
package app

import (
	"cmp"
	"encoding/json"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/driftd/driftd/internal/source/gitops/build"
	"github.com/driftd/driftd/pkg/object"
)

// Resource is where a cluster serves Applications.
var Resource = schema.GroupVersionResource{Group: "argoproj.io", Version: "v1alpha1", Resource: "applications"}

// Managers are the field managers under which Argo CD syncs.
var Managers = []string{"argocd-controller", "argocd-application-controller"}

// Application has the fields that driftd reads.
type Application struct {
	metav1.ObjectMeta `json:"metadata"`

	Spec Spec `json:"spec"`
	// Operation is set from the request of a sync until its end.
	Operation *operation `json:"operation"`
	Status    Status     `json:"status"`

	// match is set by ResolveMatch.
	match match
}

// Spec says what is to be deployed, and where.
type Spec struct {
	Project        string   `json:"project"`
	Source         Source   `json:"source"`
	Sources        []Source `json:"sources"`
	SourceHydrator *struct {
		DrySource  Source `json:"drySource"`
		SyncSource struct {
			RepoURL      string `json:"repoURL"`
			TargetBranch string `json:"targetBranch"`
			Path         string `json:"path"`
		} `json:"syncSource"`
	} `json:"sourceHydrator"`
	Destination       Destination        `json:"destination"`
	IgnoreDifferences []IgnoreDifference `json:"ignoreDifferences"`
	SyncPolicy        SyncPolicy         `json:"syncPolicy"`
}

// SyncPolicy says when and how Argo CD syncs.
type SyncPolicy struct {
	Automated *struct {
		Enabled  *bool `json:"enabled"`
		SelfHeal bool  `json:"selfHeal"`
	} `json:"automated"`
	SyncOptions              []string           `json:"syncOptions"`
	ManagedNamespaceMetadata *namespaceMetadata `json:"managedNamespaceMetadata"`
}

// Destination names a cluster, by its name in Argo CD or by its URL.
type Destination struct {
	Server    string `json:"server"`
	Name      string `json:"name"`
	Namespace string `json:"namespace"`
}

// Status is what Argo CD's controller has recorded.
type Status struct {
	ControllerNamespace string   `json:"controllerNamespace"`
	SourceType          string   `json:"sourceType"`
	SourceTypes         []string `json:"sourceTypes"`
	// Sync tells what was last compared, which need never have been deployed.
	Sync struct {
		Status string `json:"status"`
		synced
		ComparedTo synced `json:"comparedTo"`
	} `json:"sync"`
	// ReconciledAt is when the sources were last looked up for a comparison.
	ReconciledAt   time.Time       `json:"reconciledAt"`
	History        []historyEntry  `json:"history"`
	OperationState *operationState `json:"operationState"`
	Resources      []resource      `json:"resources"`
	Conditions     []condition     `json:"conditions"`
	SourceHydrator struct {
		LastSuccessfulOperation struct {
			DrySHA      string `json:"drySHA"`
			HydratedSHA string `json:"hydratedSHA"`
		} `json:"lastSuccessfulOperation"`
	} `json:"sourceHydrator"`
}

type condition struct {
	Type    string `json:"type"`
	Message string `json:"message"`
}

// FromLive reads an Application of the cluster.
func FromLive(live *object.Live) (*Application, error) {
	a := &Application{}
	if err := build.Decode(live.Body, a); err != nil {
		return nil, err
	}
	if live.Status != nil {
		if err := build.Decode(live.Status, &a.Status); err != nil {
			return nil, err
		}
	}
	a.Namespace, a.Name = live.Namespace, live.Name
	if live.Terminating {
		a.DeletionTimestamp = &metav1.Time{}
	}
	for _, m := range live.Managers {
		a.ManagedFields = append(a.ManagedFields, metav1.ManagedFieldsEntry{
			Manager: m.Name, Operation: metav1.ManagedFieldsOperationType(m.Operation),
			Time: &metav1.Time{Time: m.Time()}, FieldsV1: metav1.NewFieldsV1(m.Fields.Value()),
		})
	}
	return a, nil
}

// String names the Application in a message.
func (a *Application) String() string { return "the Argo CD Application " + a.Namespace + "/" + a.Name }

// AllSources returns the sources that a sync would deploy now.
func (s *Spec) AllSources() []Source {
	h := s.SourceHydrator
	if h == nil {
		return synced{Source: s.Source, Sources: s.Sources}.sources()
	}
	hydrated := Source{
		RepoURL:        cmp.Or(h.SyncSource.RepoURL, h.DrySource.RepoURL),
		TargetRevision: h.SyncSource.TargetBranch, Path: h.SyncSource.Path,
	}
	text, _ := json.Marshal(hydrated)
	_ = hydrated.UnmarshalJSON(text) // it has only strings, and this takes its digest
	return []Source{hydrated}
}

// InCluster is Argo CD's name for the cluster that it runs in.
const InCluster = "in-cluster"

// Is reports whether the destination is the cluster with that name or URL.
func (d Destination) Is(cluster string) bool {
	wanted := plainCluster(cluster)
	return cluster != "" && (plainCluster(d.Name) == wanted || plainCluster(d.Server) == wanted)
}

// plainCluster gives the spellings of one cluster the same text.
func plainCluster(cluster string) string {
	cluster = strings.TrimSuffix(strings.TrimRight(cluster, "/"), ":443")
	if strings.TrimSuffix(cluster, ".cluster.local") == "https://kubernetes.default.svc" {
		return InCluster
	}
	return cluster
}
