package argocd

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/driftd/driftd/internal/secret"
	"github.com/driftd/driftd/internal/source/gitops/build"
	"github.com/driftd/driftd/pkg/object"
)

// MadeBy returns those of a namespace's live Applications that an ApplicationSet has made. Their source is the set's.
func MadeBy(set *build.Declared, applications []*object.Live) (made []*build.Declared) {
	for _, live := range applications {
		if live.Terminating || setOf(live.Metadata()) != set.Name {
			continue
		}
		d := build.FromLive(set.APIVersion, object.NewID(Application, live.Namespace, live.Name), live, set.Source)
		d.Sensitive = build.Sensitive{Fields: secret.Find(d.JSON(), set.Secrets), Secrets: set.Secrets}
		made = append(made, d)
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
