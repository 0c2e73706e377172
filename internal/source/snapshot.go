package source

import (
	"fmt"
	"reflect"
	"slices"

	"github.com/driftd/driftd/internal/appname"
	"github.com/driftd/driftd/pkg/manifest"
	"github.com/driftd/driftd/pkg/object"
)

// Manifests returns the objects, errors and skipped entries of all applications, with the revision of the paths.
func (s *Snapshot) Manifests() *manifest.Snapshot {
	all := &manifest.Snapshot{Errors: slices.Clone(s.Errors), Revision: s.Revision()}
	for _, a := range s.Applications {
		all.Objects = append(all.Objects, a.Manifests.Objects...)
		all.Errors = append(all.Errors, a.Manifests.Errors...)
		all.Skipped = append(all.Skipped, a.Manifests.Skipped...)
	}
	return all
}

// Revision returns the commit that the paths on the command line came from, if it is known.
func (s *Snapshot) Revision() string {
	for _, a := range s.Applications {
		if a.Name == "" {
			return a.Manifests.Revision
		}
	}
	return ""
}

// NameOf returns the name of the application that an Application, a HelmRelease or a Kustomization stands for.
func NameOf(id object.ID) string {
	switch id.Group {
	case "argoproj.io":
		return appname.ArgoCD.Name(id.Namespace, id.Name)
	case "helm.toolkit.fluxcd.io":
		return appname.Helm.Name(id.Namespace, id.Name)
	}
	return appname.Flux.Name(id.Namespace, id.Name)
}

// Tool returns the application's deployer, or "" for the paths.
func (a *Application) Tool() appname.Tool { return appname.ToolOf(a.Name) }

func (s *Snapshot) reusePointers(last *Snapshot) {
	known := map[string]*Application{}
	for i, a := range last.Applications {
		if i >= len(s.Applications) || s.Applications[i] != a { // most are where they were, unchanged
			known[a.Name] = a
		}
	}
	for i, a := range s.Applications {
		old := known[a.Name]
		if old == nil || old == a || !a.Manifests.Equal(old.Manifests) {
			continue
		}
		next := *a
		next.Manifests, s.Applications[i] = old.Manifests, old
		if next != *old {
			s.Applications[i] = &next
		}
	}
}

// equal compares the applications by their pointers.
// It leaves out Reads, which only the first complete snapshot needs.
func (s *Snapshot) equal(other *Snapshot) bool {
	return s.Pending == other.Pending && slices.Equal(s.Applications, other.Applications) &&
		fmt.Sprint(s.Errors) == fmt.Sprint(other.Errors) && slices.Equal(s.Notes, other.Notes) &&
		reflect.DeepEqual(s.HelmReleases, other.HelmReleases)
}
