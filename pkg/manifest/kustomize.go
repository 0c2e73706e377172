package manifest

import (
	"errors"
	"path"
	"path/filepath"
	"sync"

	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/api/resmap"
	"sigs.k8s.io/kustomize/kyaml/filesys"
)

// kustomizeLock guards the OpenAPI schema that kustomize keeps in a global.
var kustomizeLock sync.Mutex

// kustomizer runs one build. It is also the file system that kustomize sees,
// which is how it learns the inputs, and vets each before kustomize acts on it.
type kustomizer struct {
	filesys.FileSystem
	*build
	root *root
	rel  string // of dir, from the root

	parser     parser
	asked      string             // the path that kustomize last asked for, before links were resolved
	top        string             // the kustomization file of dir
	keepOrigin bool               // the kustomization itself asks for origin annotations
	resources  map[string]content // the files listed as resources
	configs    map[string]bool    // the files and folders listed as generators or transformers
	refusal    *Error             // the first input that was refused
	muffler    muffler
}

// kustomize builds dir as `kubectl kustomize` would, but never leaves this machine or this process.
func kustomize(r *root, rel, dir string) (*build, content) {
	k := &kustomizer{
		FileSystem: filesys.MakeFsOnDisk(),
		build:      &build{dir: dir, lookups: map[string]string{}, files: map[string]version{}, bases: map[string]bool{}},
		root:       r,
		rel:        rel,
		top:        filepath.Join(dir, "kustomization.yaml"),
		resources:  map[string]content{},
		configs:    map[string]bool{},
	}
	kustomizeLock.Lock()
	defer kustomizeLock.Unlock()
	built, err := k.run(dir)
	k.muffler.restore()
	switch {
	case k.refusal != nil:
		return k.build, failure(k.refusal)
	case err != nil:
		return k.build, failure(errorAt(0, ReasonKustomize, "kustomize: %s; for more, run kubectl kustomize %s",
			explainKustomize(err), path.Join(r.base(), rel)).in(k.name(k.top)))
	}
	return k.build, k.collect(built)
}

func (k *kustomizer) run(dir string) (built resmap.ResMap, err error) {
	defer func() {
		// Odd input makes kustomize panic, and one bad folder must not end the daemon.
		if recover() != nil {
			built, err = nil, errKustomizePanic
		}
	}()
	options := krusty.MakeDefaultOptions() // no plugins, no Helm
	options.Reorder = krusty.ReorderOptionUnspecified
	return krusty.MakeKustomizer(options).Run(k, dir)
}

var errKustomizePanic = errors.New("it crashed on this input")

// relative returns a file's path from the root.
func (k *kustomizer) relative(file string) string {
	rel, err := filepath.Rel(k.dir, file)
	if err != nil {
		return filepath.ToSlash(file)
	}
	return path.Join(k.rel, filepath.ToSlash(rel))
}

// name returns a file's source. For a link, that is the name that kustomize asked for.
func (k *kustomizer) name(file string) string {
	if _, asked := k.lookups[file]; !asked {
		link := ""
		for path, resolved := range k.lookups {
			if resolved == file && (link == "" || path < link) {
				link = path
			}
		}
		if link != "" {
			file = link
		}
	}
	return k.root.name(k.relative(file))
}
