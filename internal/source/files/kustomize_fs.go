package files

import (
	"errors"
	"io/fs"
	"path/filepath"
	"slices"

	"sigs.k8s.io/kustomize/kyaml/filesys"

	"github.com/driftd/driftd/pkg/manifest"
)

// A base is read again for each overlay that lists it, so a few small files can
// double the work at every level. A build may read maxBuildInput bytes in all,
// where each read counts for minReadCost at least.
const (
	maxBuildInput = 256 << 20
	minReadCost   = 8 << 10
)

// CleanedAbs is kustomize's first step towards any file or folder. Its own
// version ends the process if a folder goes while it looks.
func (k *kustomizer) CleanedAbs(path string) (filesys.ConfirmedDir, string, error) {
	k.asked = path
	switch resolved, isDir := k.find(k.dir, path); {
	case resolved == "":
		return "", "", fs.ErrNotExist
	case isDir:
		return filesys.ConfirmedDir(resolved), "", nil
	default:
		return filesys.ConfirmedDir(filepath.Dir(resolved)), filepath.Base(resolved), nil
	}
}

// ReadFile hands kustomize an input, unless it is refused. After one refusal it hands over nothing.
func (k *kustomizer) ReadFile(path string) ([]byte, error) {
	if err := k.ctx.Err(); err != nil {
		return nil, err
	}
	if k.job.anyFile { // then kustomize does not call CleanedAbs first
		dir, file, err := k.CleanedAbs(path)
		if err != nil || file == "" {
			return nil, fs.ErrNotExist
		}
		path = dir.Join(file)
	}
	if k.refusal == nil {
		data, err := k.readInput(path)
		if err == nil {
			return data, nil
		}
		k.refuse(err, path)
	}
	return nil, k.refusal
}

func (k *kustomizer) refuse(err *manifest.Error, file string) {
	if k.refusal == nil {
		k.refusal = err.In(k.name(file))
	}
}

// find resolves an entry of the kustomization in dir. It returns "" if nothing is there, or if the entry is refused.
func (k *kustomizer) find(dir, entry string) (resolved string, isDir bool) {
	path := relativeTo(dir, entry)
	if edited := k.job.edited; edited != nil && path == edited.path {
		return path, false
	}
	if k.leavesRepository(path) {
		k.refuse(manifest.Errorf(0, manifest.ReasonKustomize, "%w", manifest.ErrOutside), path)
		return "", false
	}
	return k.lookUp(path)
}

func (k *kustomizer) leavesRepository(path string) bool {
	if k.job.within == "" {
		return false
	}
	if !isWithin(path, k.job.within) {
		return true
	}
	resolved, _ := k.lookUp(path)
	return resolved != "" && !isWithin(resolved, k.job.within)
}

// readInput returns a file as kustomize is to see it.
func (k *kustomizer) readInput(path string) ([]byte, *manifest.Error) {
	if edited := k.job.edited; edited != nil && path == edited.path {
		return k.validateKustomization(path, k.dir, edited.original, edited.spec)
	}
	data, err := k.readFile(path)
	if err != nil {
		return nil, err
	}
	if k.readCost += max(len(data), minReadCost); k.readCost > maxBuildInput {
		return nil, manifest.Errorf(0, manifest.ReasonLimit, "the build reads more than %d MiB or %d files, counting a base each time that it is listed",
			maxBuildInput>>20, maxBuildInput/minReadCost)
	}
	_, resource := k.resources[path]
	dir, isKustomization := k.kustomizationDir(path)
	if !resource && !isKustomization && !k.configs[path] {
		// A patch, or a generator's input, which must stay as it is, byte for byte.
		return data, checkLimits(string(data))
	}

	text, c, err := parseForKustomize(&k.parser, k.name(path), data)
	if err != nil {
		return nil, err
	}
	switch {
	case isKustomization:
		return k.validateKustomization(path, dir, text, []byte(text))
	case k.configs[path]:
		if _, err := validateConfigText(text); err != nil {
			return nil, err
		}
	}
	if resource {
		k.resources[path] = c
	}
	return []byte(text), nil
}

// parseForKustomize returns a file's text and content, unless it is past a limit or is not YAML.
func parseForKustomize(p *manifest.Parser, name string, data []byte) (string, *manifest.Snapshot, *manifest.Error) {
	text, err := manifest.Text(name, data)
	if err == nil {
		err = manifest.CheckLimits(name, []byte(text))
	}
	if failed, ok := errors.AsType[*manifest.Error](err); ok {
		return "", nil, failed
	}
	c := p.Parse(name, data)
	if i := slices.IndexFunc(c.Errors, func(e *manifest.Error) bool {
		return e.Reason == manifest.ReasonLimit || e.Reason == manifest.ReasonSyntax
	}); i >= 0 {
		return "", nil, c.Errors[i]
	}
	return text, c, nil
}

// kustomizationDir returns the folder that the file at resolved is the kustomization of, if any.
// Links hide both its name and its folder.
func (k *kustomizer) kustomizationDir(resolved string) (string, bool) {
	if k.lookups[k.asked] == resolved && isKustomizationName(filepath.Base(k.asked)) {
		dir := filepath.Dir(k.asked)
		_, isBase := k.bases[dir]
		return dir, isBase || dir == k.dir
	}
	return "", false
}
