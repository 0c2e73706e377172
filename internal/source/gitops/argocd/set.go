package argocd

import (
	"encoding/json"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/driftd/driftd/internal/secret"
	"github.com/driftd/driftd/internal/source/gitops/build"
	"github.com/driftd/driftd/pkg/manifest"
	"github.com/driftd/driftd/pkg/object"
)

// MadeBy returns those of a namespace's live Applications that an ApplicationSet has made. Their source is the set's.
func MadeBy(set *build.Declared, applications []*object.Live) (made []*build.Declared) {
	for _, live := range applications {
		var a struct {
			Metadata metav1.ObjectMeta `json:"metadata"`
			Spec     json.RawMessage   `json:"spec"`
		}
		if live.Terminating || build.Decode(live.Body, &a) != nil || setOf(a.Metadata) != set.Name {
			continue
		}
		o := &manifest.Object{APIVersion: set.APIVersion, Kind: Application.Kind, Namespace: live.Namespace, Name: live.Name, Source: set.Source}
		o.JSON, _ = json.Marshal(map[string]json.RawMessage{"spec": a.Spec}) // it has just been read as JSON
		secrets := build.Sensitive{Fields: secret.Find(o.JSON, set.Secrets), Secrets: set.Secrets}
		made = append(made, &build.Declared{Object: o, ID: build.IDOf(o, ""), Sensitive: secrets})
	}
	return made
}

// setOf returns the name of the ApplicationSet that owns an Application, or "".
func setOf(application metav1.ObjectMeta) string {
	for _, owner := range application.OwnerReferences {
		if owner.Kind == ApplicationSet.Kind {
			return owner.Name
		}
	}
	return ""
}
