package render

import (
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/kustomize/kyaml/openapi"
	kyaml "sigs.k8s.io/kustomize/kyaml/yaml"

	"github.com/driftd/driftd/internal/source"
	"github.com/driftd/driftd/pkg/manifest"
)

type scope int

const (
	unknownScope scope = iota
	namespaced
	clusterScoped
)

// scopes has the scope of each kind whose CRD is declared.
type scopes map[schema.GroupKind]scope

func newScopes(s *source.Snapshot) scopes {
	known := scopes{}
	for _, o := range s.Manifests().Objects {
		if kind, crd, ok := o.CRD(); ok {
			known[kind] = scopeOf(crd.Scope != "Cluster")
		}
	}
	return known
}

// of takes the scope of a built-in kind from kustomize's table.
func (s scopes) of(o *manifest.Object) scope {
	if isNamespaced, found := openapi.IsNamespaceScoped(kyaml.TypeMeta{APIVersion: o.APIVersion, Kind: o.Kind}); found {
		return scopeOf(isNamespaced)
	}
	return s[o.GroupVersionKind().GroupKind()]
}

func scopeOf(isNamespaced bool) scope {
	if isNamespaced {
		return namespaced
	}
	return clusterScoped
}
