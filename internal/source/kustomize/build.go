package kustomize

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"maps"
	"path/filepath"
	"slices"

	"sigs.k8s.io/kustomize/api/types"

	"github.com/driftd/driftd/internal/phrase"
	"github.com/driftd/driftd/internal/source/worker"
	"github.com/driftd/driftd/pkg/manifest"
)

// builder has what one build needs and its result does not.
type builder struct {
	*Kustomization
	parser manifest.Parser
	// texts has the kustomizations and the resource files as the worker is to see them, and parsed the
	// content of the resource files. Any other file stays as it is, byte for byte. The keys have no links.
	texts  map[string]string
	parsed map[string]*manifest.Snapshot
}

// Build returns the objects that the kustomization yields, or an error. It returns at once when ctx ends.
func (k *Kustomization) Build(ctx context.Context) *manifest.Snapshot {
	if k.err != nil {
		return manifest.Failure(k.err)
	}
	b := builder{Kustomization: k, texts: map[string]string{}, parsed: map[string]*manifest.Snapshot{}}
	b.parser = manifest.Parser{Tools: k.options.Tools, Sent: k.options.Sent}
	if err := b.readResources(); err != nil {
		return manifest.Failure(err)
	}
	built, err := b.run(ctx)
	if err != nil {
		return manifest.Failure(err)
	}
	b.trace(built)
	sortAsKubectl(built, cmp.Or(k.top.spec.SortOptions, new(types.SortOptions)))
	return b.collect(built)
}

// readResources parses each file that is listed as a resource or a generator. Kustomize would give no line
// for its objects, or for a syntax error.
func (b *builder) readResources() *manifest.Error {
	for _, dir := range slices.Sorted(maps.Keys(b.folders)) {
		f := b.folders[dir]
		b.texts[f.resolved] = f.text
		for _, entry := range slices.Concat(f.spec.Resources, pathsOf(f.spec.Generators)) {
			resolved, isDir, _ := b.options.FS.LookUp(join(f.dir, entry)) // Load has reported any error
			if isDir || b.parsed[resolved] != nil {
				continue
			}
			name := b.options.Name(f.listedPath(entry))
			text, err := b.readText(resolved)
			if err != nil {
				return locate(err, name)
			}
			parsed := b.parser.Parse(name, []byte(text))
			for _, err := range parsed.Errors {
				if err.Reason == manifest.ReasonSyntax || err.Reason == manifest.ReasonLimit {
					return err
				}
			}
			b.texts[resolved], b.parsed[resolved] = text, parsed
		}
	}
	return nil
}

// run has a worker build the folder.
func (b *builder) run(ctx context.Context) ([]*builtObject, *manifest.Error) {
	r := request{Dir: b.options.Dir, AnyFile: b.options.AnyFile}
	for _, f := range b.folders {
		r.OwnSchema = r.OwnSchema || len(f.spec.OpenAPI) > 0
	}
	spec := b.top.spec
	spec.SortOptions = &types.SortOptions{Order: types.FIFOSortOrder} // trace needs the order of declaration
	top := worker.File{Path: filepath.Join(b.top.dir, filepath.Base(b.top.listed))}
	top.Data, _ = json.Marshal(spec) // it holds only strings, numbers and booleans

	built, err := job.Run(ctx, r, func(path string) (worker.File, error) {
		if path == top.Path {
			return top, nil
		}
		return b.open(path)
	})
	name := b.options.Name(b.top.listed)
	switch located, isLocated := errors.AsType[*manifest.Error](err); {
	case isLocated:
		return nil, located
	case errors.Is(err, worker.ErrLimit):
		return nil, manifest.Errorf(0, manifest.ReasonLimit, "kustomize was stopped: %w", err).In(name)
	case err != nil:
		return nil, failed(0, "kustomize: %w", err).In(name)
	case built.Problem == messageRemote, built.Problem == messagePlugin:
		return nil, notBuilt(0, built.Problem).In(name)
	case built.Problem != "":
		command := phrase.Command([]string{"kubectl", "kustomize", b.options.Command})
		return nil, failed(0, "kustomize: %s; for more, run %s", built.Problem, command).In(name)
	}
	return built.Objects, nil
}

// open serves one of the worker's reads.
func (b *builder) open(path string) (worker.File, error) {
	resolved, isDir, err := b.options.FS.LookUp(path)
	if err != nil {
		return worker.File{}, failed(0, "%w", err).In(b.options.Name(path))
	}
	file := worker.File{Path: resolved, IsDir: isDir}
	if resolved == "" || isDir {
		return file, nil
	}
	if text, ok := b.texts[resolved]; ok {
		file.Data = []byte(text)
		return file, nil
	}
	file.Data, err = b.options.FS.ReadFile(resolved)
	if err != nil {
		return worker.File{}, locate(err, b.options.Name(path))
	}
	return file, nil
}

// collect turns kustomize's output into objects that point at their declarations.
func (b *builder) collect(built []*builtObject) *manifest.Snapshot {
	out := new(manifest.Snapshot)
	dir := b.options.FS.OnDisk(b.options.Dir)
	for _, each := range built {
		at := each.declared
		parsed := b.parser.ParseBuilt(b.options.Name(at.listed), each.JSON, at.object)
		file := b.options.FS.OnDisk(at.resolved)
		parsed.SetOrigin(&manifest.Origin{File: file, Kustomization: dir, Layers: at.layers})
		for _, o := range parsed.Objects {
			if skipped, encrypted := o.SkipEncrypted(); encrypted {
				out.Skipped = append(out.Skipped, skipped)
			} else {
				out.Objects = append(out.Objects, o)
			}
		}
		out.Errors = append(out.Errors, parsed.Errors...)
		out.Skipped = append(out.Skipped, parsed.Skipped...)
	}
	// Kustomize leaves local configuration and empty files out of its output.
	for _, file := range slices.Sorted(maps.Keys(b.parsed)) {
		for _, s := range b.parsed[file].Skipped {
			if s.IsLocalConfig() || s.Empty {
				out.Skipped = append(out.Skipped, s)
			}
		}
	}
	return out
}

// sortAsKubectl puts objects in the order that kubectl would print. Kustomize's own sort takes quadratic time.
func sortAsKubectl(built []*builtObject, options *types.SortOptions) {
	if options.Order == types.FIFOSortOrder {
		return
	}
	rank := map[string]int{}
	if own := options.LegacySortOptions; own != nil {
		for i, kind := range own.OrderFirst {
			rank[kind] = i - len(own.OrderFirst)
		}
		for i, kind := range own.OrderLast {
			rank[kind] = i + 1
		}
	}
	slices.SortStableFunc(built, func(a, b *builtObject) int {
		switch x, y := a.ID, b.ID; {
		case rank[x.Kind] != rank[y.Kind]:
			return rank[x.Kind] - rank[y.Kind]
		case x.Gvk.Equals(y.Gvk):
			return cmp.Or(cmp.Compare(x.Namespace, y.Namespace), cmp.Compare(x.Name, y.Name))
		case x.IsLessThan(y.Gvk):
			return -1
		default:
			return 1
		}
	})
}
