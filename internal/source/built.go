package source

import (
	"path/filepath"
	"slices"

	"github.com/driftd/driftd/pkg/manifest"
)

// BuiltFiles has the files that controllers build. As it is written, such a
// file may lack its namespace or hold variables, and so name objects that were never deployed.
type BuiltFiles map[builtFile]bool

// builtFile is a Source.File, and the way from it to the kustomization that lists
// it, if any. Neither changes when git-sync checks a commit out in a new folder.
type builtFile struct{ name, kustomization string }

func builtFileOf(o *manifest.Object) builtFile {
	f := builtFile{name: o.Source.File}
	if origin := o.Origin(); origin.Kustomization != "" {
		f.kustomization, _ = filepath.Rel(origin.File, origin.Kustomization)
	}
	return f
}

// Add notes an object that a controller builds.
func (b BuiltFiles) Add(o *manifest.Object) {
	b[builtFileOf(o)], b[builtFile{name: o.Source.File}] = true, true
}

// Covers reports whether an object at the paths is from one of the files. One
// that the paths build with an overlay of their own is a deployment of its own.
func (b BuiltFiles) Covers(o *manifest.Object) bool { return b[builtFileOf(o)] }

// dropBuiltFromPaths removes from the paths the raw objects of files that a controller also builds.
func (s *Snapshot) dropBuiltFromPaths() {
	if !slices.ContainsFunc(s.Applications, func(a *Application) bool { return a.Policy.Rank == RankPath }) {
		return
	}
	built := BuiltFiles{}
	for _, a := range s.Applications {
		if a.Policy.Rank == RankBuild {
			for _, o := range a.Manifests.Objects {
				built.Add(o)
			}
		}
	}
	for i, a := range s.Applications {
		if len(built) > 0 && a.Policy.Rank == RankPath && slices.ContainsFunc(a.Manifests.Objects, built.Covers) {
			rest, manifests := *a, *a.Manifests
			manifests.Objects = slices.DeleteFunc(slices.Clone(manifests.Objects), built.Covers)
			rest.Manifests, s.Applications[i] = &manifests, &rest
		}
	}
}
