package files

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/driftd/driftd/internal/source/git"
	"github.com/driftd/driftd/pkg/manifest"
)

// tree is one path as a scan found it.
type tree struct {
	units []*unit
	// resolved is the path with no links in it, and info what is there. Both are zero if nothing is.
	resolved string
	info     fs.FileInfo
	checkout git.Checkout

	// builds has every kustomization, also those that units has a skipped unit in place of.
	builds map[unitKey]*unit

	// A change matters if it is in one of folders or to one of paths.
	folders, paths map[string]bool
}

// walker lists one path.
type walker struct {
	*tree
	root  *root
	ctx   context.Context   //nolint:containedctx // A walker lasts for one call.
	old   map[unitKey]*unit // the last scan's units
	jobs  []fileJob
	found []kustomization
}

func isManifestName(name string) bool {
	ext := filepath.Ext(name)
	return strings.EqualFold(ext, ".yaml") || strings.EqualFold(ext, ".yml") || strings.EqualFold(ext, ".json")
}

func isKustomizationName(name string) bool {
	return name == "kustomization.yaml" || name == "kustomization.yml" || name == "Kustomization"
}

func (w *walker) walk() {
	w.trace(w.root.abs)
	resolved, info, err := resolve(w.root.abs)
	if err != nil {
		w.addSkipped(".", manifest.Failure(manifest.Unreadable(err).In(w.root.name("."))))
		return
	}
	w.resolved, w.info, w.checkout = resolved, info, git.FindCheckout(resolved)
	name := filepath.Base(w.root.abs)
	w.root.single = !info.IsDir()
	switch {
	case info.IsDir():
		w.folder(".", resolved)
	case isKustomizationName(name):
		w.kustomization(".", filepath.Dir(resolved))
	default:
		w.file(name, resolved)
	}
}

func resolve(path string) (string, fs.FileInfo, error) {
	info, err := os.Stat(path)
	if err != nil {
		return "", nil, err
	}
	resolved, err := filepath.EvalSymlinks(path)
	return resolved, info, err
}

// folder lists the folder at resolved, which is rel from the root.
func (w *walker) folder(rel, resolved string) {
	if w.folders[resolved] {
		w.addSkipped(rel, skip(w.root.name(rel), "a link leads to this folder twice"))
		return
	}
	w.folders[resolved] = true
	entries, err := os.ReadDir(resolved)
	if err != nil {
		w.addSkipped(rel, manifest.Failure(manifest.Unreadable(err).In(w.root.name(rel))))
		return
	}
	has := func(names ...string) bool {
		return slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return slices.Contains(names, e.Name()) })
	}
	switch {
	case slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return isKustomizationName(e.Name()) }):
		w.kustomization(rel, resolved)
	case has("Chart.yaml") && has("templates", "charts"):
		w.addSkipped(rel, manifest.Failure(manifest.Errorf(0, manifest.ReasonUnrenderedChart,
			"a Helm chart must be rendered first: helm template RELEASE %s | driftd check -", path.Join(w.root.given, rel),
		).In(w.root.name(path.Join(rel, "Chart.yaml")))))
	default:
		for _, entry := range entries {
			w.entry(path.Join(rel, entry.Name()), filepath.Join(resolved, entry.Name()), entry)
		}
	}
}

func (w *walker) entry(rel, resolved string, entry fs.DirEntry) {
	name, mode := entry.Name(), entry.Type()
	if strings.HasPrefix(name, ".") {
		// Names with two dots are the workings of a mounted ConfigMap.
		if name != ".git" && !strings.HasPrefix(name, "..") && (mode.IsDir() || mode.IsRegular() && isManifestName(name)) {
			w.addSkipped(rel, skip(w.root.name(rel), "hidden"))
		}
		return
	}
	if mode&fs.ModeSymlink != 0 {
		w.trace(resolved)
		target, info, err := resolve(resolved)
		if err != nil {
			w.brokenLink(rel, err)
			return
		}
		resolved, mode = target, info.Mode()
		if mode.IsDir() && isWithin(w.resolved, resolved) {
			w.addSkipped(rel, skip(w.root.name(rel), "a link back to a folder above it"))
			return
		}
	}
	switch {
	case mode.IsDir():
		w.folder(rel, resolved)
	case !isManifestName(name):
	case !mode.IsRegular():
		w.addSkipped(rel, skip(w.root.name(rel), errIrregular.Error()))
	case name == "Chart.yaml":
		w.addSkipped(rel, skip(w.root.name(rel), "not a manifest: it describes a Helm chart"))
	default:
		w.file(rel, resolved)
	}
}

func isWithin(path, dir string) bool {
	rel, err := filepath.Rel(dir, path)
	return err == nil && filepath.IsLocal(rel)
}

// brokenLink is an error if the link is named like a manifest, or once led to some.
func (w *walker) brokenLink(rel string, err error) {
	name := w.root.name(rel)
	if isManifestName(rel) || slices.ContainsFunc(w.root.current.units, func(u *unit) bool {
		return len(u.Objects) > 0 && (u.name == name || strings.HasPrefix(u.name, name+"/"))
	}) {
		w.addSkipped(rel, manifest.Failure(manifest.Errorf(0, manifest.ReasonUnreadable, "a broken link: %w", errors.Unwrap(manifest.Unreadable(err).Err)).In(name)))
		return
	}
	w.addSkipped(rel, skip(name, "a broken link"))
}

func (w *walker) file(rel, resolved string) {
	name := w.root.name(rel)
	w.jobs = append(w.jobs, fileJob{index: len(w.units), name: name, path: resolved, excluded: w.root.excludes(rel), old: w.old[unitKey{name: name}]})
	w.units = append(w.units, nil)
}

// addSkipped adds a unit for something that is not read.
func (w *walker) addSkipped(rel string, c *manifest.Snapshot) {
	w.units = append(w.units, w.newSkippedUnit(rel, c))
}

func (w *walker) newSkippedUnit(rel string, c *manifest.Snapshot) *unit {
	u := w.root.newUnit(skippedUnit, rel, c)
	if old := w.old[u.unitKey]; old != nil && old.sameErrorsAndSkips(u) {
		return old
	}
	return u
}

// trace notes every place that decides what path leads to: each link on the
// way, and the last name or the first that is missing.
func (t *tree) trace(path string) {
	const maxLinks = 40
	separator := string(filepath.Separator)
	at, rest := "", path
	for links := 0; rest != "" && links < maxLinks; {
		if filepath.IsAbs(rest) {
			at = filepath.VolumeName(rest) + separator
			rest = rest[len(at):]
		}
		var name string
		name, rest, _ = strings.Cut(rest, separator)
		rest = strings.TrimLeft(rest, separator)
		next := filepath.Join(at, name)
		if target, err := os.Readlink(next); err == nil {
			t.paths[next] = true
			rest = target + separator + rest
			links++
			continue
		} else if rest == "" || errors.Is(err, fs.ErrNotExist) {
			t.paths[next] = true
			return
		}
		at = next
	}
}
