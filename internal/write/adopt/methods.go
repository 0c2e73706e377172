package adopt

import (
	"errors"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/konfig"

	"github.com/driftd/driftd/pkg/manifest"
)

var errBase = errors.New("its file is in a base, and no overlay for it is on disk")

// namesBase matches a path that has a folder called base or bases.
var namesBase = regexp.MustCompile(`(^|/)bases?(/|$)`).MatchString

// methods lists the ways to write a change, best first.
func (c *change) methods(w *workspace) ([]method, error) {
	origin := c.manifest.Origin()
	if origin.Kustomization == "" {
		// A controller may build a tree that is not on disk, as Flux does with an ArtifactGenerator's copies.
		if c.isBuilt && namesBase(c.manifest.Source.File) {
			return nil, errBase
		}
		return []method{c.inPlace}, nil
	}
	isGenerated := origin.File == kustomizationIn(filepath.Dir(origin.File))
	if isGenerated && manifest.HasNameHash(c.manifest.Name) {
		return nil, errHashedName
	}
	overlays, ownsFile := ownOverlays(origin)
	var methods []method
	if ownsFile {
		methods = append(methods, c.inPlace)
	} else if o, _ := c.findWritten(w); o.content != nil {
		// A patch could replace the variable, but it would cut the value off from its source.
		if _, err := carry(c.declared, c.wanted, o.content); errors.Is(err, errVariable) {
			return nil, err
		}
	}
	for _, path := range overlays {
		methods = append(methods, c.newOverlay(w, path).methods()...)
	}
	return methods, nil
}

// ownOverlays returns the build's own kustomization files on the way to an object, innermost first, and whether
// the object's file is its own too. What lies under a kustomization's folder is its own, unless it is called a base.
func ownOverlays(origin manifest.Origin) (overlays []string, ownsFile bool) {
	for i, layer := range origin.Layers {
		next := origin.File
		if i+1 < len(origin.Layers) {
			next = origin.Layers[i+1].Dir
		}
		listed := filepath.Base(next)
		if layer.File == "" {
			listed = strings.TrimPrefix(next, layer.Dir) // Flux has walked each folder on the way
		} else {
			overlays = slices.Insert(overlays, 0, layer.File)
		}
		if next == layer.File || !isInside(layer.Dir, next) || namesBase(listed) {
			return overlays, false
		}
	}
	return overlays, true
}

// kustomizationIn returns the path of a folder's kustomization file, with no links in it, or "".
func kustomizationIn(dir string) string {
	for _, name := range konfig.RecognizedKustomizationFileNames() {
		if path, err := filepath.EvalSymlinks(filepath.Join(dir, name)); err == nil {
			return path
		}
	}
	return ""
}

func isInside(dir, path string) bool {
	relative, err := filepath.Rel(dir, path)
	return err == nil && filepath.IsLocal(relative)
}
