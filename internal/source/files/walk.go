package files

import (
	"context"
	"errors"
	"io/fs"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"sigs.k8s.io/kustomize/api/konfig"

	"github.com/driftd/driftd/internal/source/kustomize"
	"github.com/driftd/driftd/pkg/manifest"
)

// walker lists one path.
type walker struct {
	*tree
	root *root
	old  *tree // the last scan
	// entered has the folders listed so far, with no links in them.
	entered map[string]bool
	// loads are the jobs that parse a file or build a kustomization. They run after the walk, and each fills a unit.
	loads []func(*manifest.Parser)
	known map[string]*unit // the plain files of the last scan, by name
}

// walk reads what has changed at r since its last scan.
func walk(ctx context.Context, r *root) *tree {
	w := walker{
		tree: &tree{inputs: r.newInputs()}, root: r, old: r.trees[scanned],
		entered: map[string]bool{}, known: map[string]*unit{},
	}
	for _, u := range w.old.units {
		if u.isFile {
			w.known[u.name] = u
		}
	}
	w.start()
	w.chooseOverlays(ctx)
	w.load()
	if !slices.ContainsFunc(w.units, func(u *unit) bool { return hasContent(u.Snapshot) }) {
		w.add(".", r.noObjects())
	}
	return w.tree
}

func (w *walker) start() {
	w.inputs.lookUp(w.root.abs)
	at := anchorAt(w.root.abs)
	w.inputs.anchor = at
	if at.err != nil {
		w.fail(".", manifest.Unreadable(at.err))
		return
	}
	name := filepath.Base(w.root.abs)
	w.root.single = !at.info.IsDir()
	switch {
	case at.info.IsDir():
		w.folder(".", at.resolved)
	case kustomize.IsFileName(name):
		w.kustomization(".", filepath.Dir(at.resolved))
	default:
		w.file(name, at.resolved)
	}
}

// folder lists the folder at resolved, which is rel from the root.
func (w *walker) folder(rel, resolved string) {
	if w.entered[resolved] {
		w.skip(rel, "a link leads to this folder twice")
		return
	}
	w.entered[resolved] = true
	entries, err := w.inputs.readDir(resolved)
	has := func(names ...string) bool {
		return slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return slices.Contains(names, e.Name()) })
	}
	switch {
	case err != nil:
		w.fail(rel, manifest.Unreadable(err))
	case has(konfig.RecognizedKustomizationFileNames()...):
		w.kustomization(rel, resolved)
	case has("Chart.yaml") && has("templates", "charts"):
		w.add(rel, manifest.Failure(manifest.Errorf(0, manifest.ReasonUnrenderedChart,
			"a Helm chart must be rendered first: helm template RELEASE %s | driftd check -",
			path.Join(w.root.given, rel),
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
		// The kubelet keeps its own entries in a mounted ConfigMap under names that start with two dots.
		mayDeclare := mode.IsDir() || mode.IsRegular() && isManifestName(name)
		if mayDeclare && name != ".git" && !strings.HasPrefix(name, "..") {
			w.skip(rel, "hidden")
		}
		return
	}
	if mode&fs.ModeSymlink != 0 {
		w.inputs.lookUp(resolved)
		target, info, err := resolve(resolved)
		if err != nil {
			w.brokenLink(rel, err)
			return
		}
		resolved, mode = target, info.Mode()
		if mode.IsDir() && isWithin(w.inputs.anchor.resolved, resolved) {
			w.skip(rel, "a link back to a folder above it")
			return
		}
	}
	switch {
	case mode.IsDir():
		w.folder(rel, resolved)
	case !isManifestName(name):
	case !mode.IsRegular():
		w.skip(rel, errIrregular.Error())
	case name == "Chart.yaml":
		w.skip(rel, "not a manifest: it describes a Helm chart")
	default:
		w.file(rel, resolved)
	}
}

func isManifestName(name string) bool {
	ext := filepath.Ext(name)
	return strings.EqualFold(ext, ".yaml") || strings.EqualFold(ext, ".yml") || strings.EqualFold(ext, ".json")
}

// brokenLink is an error if the link is named like a manifest, or once led to some.
func (w *walker) brokenLink(rel string, err error) {
	link := unit{name: w.root.name(rel)}
	ledToObjects := slices.ContainsFunc(w.root.trees[published].units, func(u *unit) bool {
		return len(u.Objects) > 0 && link.covers(u.name)
	})
	if !isManifestName(rel) && !ledToObjects {
		w.skip(rel, "a broken link")
		return
	}
	cause := errors.Unwrap(manifest.Unreadable(err).Err)
	w.fail(rel, manifest.Errorf(0, manifest.ReasonUnreadable, "a broken link: %w", cause))
}

func (w *walker) file(rel, resolved string) {
	index := len(w.units)
	w.units = append(w.units, nil)
	w.loads = append(w.loads, func(parser *manifest.Parser) { w.units[index] = w.loadFile(parser, rel, resolved) })
}

// loadFile parses a file, unless the last scan found the same content under its name.
func (w *walker) loadFile(parser *manifest.Parser, rel, resolved string) *unit {
	name := w.root.name(rel)
	old := w.known[name]
	if v := w.old.inputs.versionOf(resolved); old != nil && old.sum == v.sum && v.isCurrent(resolved) {
		w.inputs.addFile(resolved, v)
		return old
	}
	data, err := w.inputs.readFile(resolved)
	sum := w.inputs.versionOf(resolved).sum
	var parsed *manifest.Snapshot
	switch {
	case err != nil:
		parsed = manifest.Failure(manifest.Unreadable(err).In(name))
	case old != nil && old.sum == sum:
		return old
	default:
		parsed = parser.Parse(name, data)
		parsed.SetOrigin(&manifest.Origin{File: resolved})
		parsed.SetLastChange(lastChangeOf(resolved))
	}
	u := w.root.newUnit(rel, parsed)
	u.isFile, u.sum = true, sum
	return u
}

// load runs the loads on every core.
func (w *walker) load() {
	var next atomic.Int64
	var loaders sync.WaitGroup
	for range min(runtime.GOMAXPROCS(0), len(w.loads)) {
		loaders.Go(func() {
			parser := manifest.Parser{Tools: w.root.tools}
			for i := next.Add(1) - 1; i < int64(len(w.loads)); i = next.Add(1) - 1 {
				w.loads[i](&parser)
			}
		})
	}
	loaders.Wait()
}

// add appends a unit for something that is not read.
func (w *walker) add(rel string, s *manifest.Snapshot) {
	w.units = append(w.units, w.root.newUnit(rel, s))
}

func (w *walker) fail(rel string, err *manifest.Error) {
	w.add(rel, manifest.Failure(err.In(w.root.name(rel))))
}

func (w *walker) skip(rel, reason string) { w.add(rel, skipped(w.root.name(rel), reason)) }

func skipped(name, reason string) *manifest.Snapshot {
	return &manifest.Snapshot{Skipped: []manifest.Skipped{{Source: manifest.Source{File: name}, Reason: reason}}}
}
