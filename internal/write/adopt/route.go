package adopt

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/konfig"

	"github.com/driftd/driftd/internal/fields"
)

var errBase = errors.New("its file is in a base, and no overlay for it is on disk")

func isBase(folder string) bool { return folder == "base" || folder == "bases" }

// methods lists the ways to write a change, best first.
func (c *change) methods(w *workspace) ([]method, error) {
	origin := c.manifest.Origin()
	if origin.Kustomization == "" {
		// A controller may build a tree that is not on disk, as Flux does with an ArtifactGenerator's copies.
		if c.isBuilt && slices.ContainsFunc(strings.Split(filepath.ToSlash(c.manifest.Source.File), "/"), isBase) {
			return nil, errBase
		}
		return []method{c.inPlace}, nil
	}
	if c.isGenerated() && nameHash.MatchString(c.manifest.Name) {
		return nil, errHashedName
	}
	r := findRoute(w, origin.Kustomization, origin.File, nil)
	var methods []method
	if r.owned {
		methods = append(methods, c.inPlace)
	} else if o, _ := c.findWritten(w); o.content != nil {
		// A patch could replace the variable, but it would cut the value off from its source.
		if _, err := carry(c.declared, c.wanted, o.content); errors.Is(err, errVariable) {
			return nil, err
		}
	}
	for _, path := range r.overlays {
		methods = append(methods, c.newOverlay(w, path).methods()...)
	}
	return methods, nil
}

// route is how the folder of a build comes to include a file.
type route struct {
	includes bool
	// owned is set if the file is the build's own, and no base that others may share.
	owned bool
	// overlays are the build's own kustomization files on the way to it, innermost first.
	overlays []string
}

// findRoute follows references from dir. What lies under dir is its own, unless it is called a base.
func findRoute(w *workspace, dir, file string, visiting []string) (r route) {
	if slices.Contains(visiting, dir) {
		return r
	}
	own := kustomizationIn(dir)
	r.includes = own == file // it is generated here
	for _, reference := range included(w, dir, own) {
		path, err := filepath.EvalSymlinks(filepath.Join(dir, reference))
		if err != nil {
			continue
		}
		inner := route{includes: path == file, owned: path == file}
		if info, err := os.Stat(path); err == nil && info.IsDir() {
			inner = findRoute(w, path, file, append(visiting, dir))
		}
		r.includes = r.includes || inner.includes
		if isInside(dir, path) && !isBase(filepath.Base(path)) {
			r.owned, r.overlays = r.owned || inner.owned, append(r.overlays, inner.overlays...)
		}
	}
	if r.includes && own != "" {
		r.overlays = append(r.overlays, own)
	}
	return r
}

// included returns what a folder's kustomization includes. Flux takes all of a folder that has none.
func included(w *workspace, dir, kustomization string) (names []string) {
	if kustomization == "" {
		entries, _ := os.ReadDir(dir) // what cannot be listed was not built
		for _, entry := range entries {
			if !strings.HasPrefix(entry.Name(), ".") {
				names = append(names, entry.Name())
			}
		}
	} else if d, err := w.kustomization(kustomization); err == nil {
		for _, name := range slices.Concat(fields.AsList(d.Value()["resources"]), fields.AsList(d.Value()["bases"]),
			fields.AsList(d.Value()["components"])) {
			names = append(names, asText(name))
		}
	}
	return names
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
