package kustomize

import (
	"cmp"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/api/resmap"
	"sigs.k8s.io/kustomize/api/resource"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/filesys"
	"sigs.k8s.io/kustomize/kyaml/openapi"
	"sigs.k8s.io/kustomize/kyaml/resid"

	"github.com/driftd/driftd/internal/source/worker"
)

// Kustomize's time grows with the square of the objects, and thousands of them take a minute.
var job = worker.Job[request, result]{Name: "kustomize", CPU: 5 * time.Minute, Do: runKustomize}

//nolint:gochecknoinits // See worker.Job.Serve.
func init() { job.Serve() }

// maxReads ends a build whose bases each list the next one twice, which doubles the work at every level.
const maxReads = 1 << 15

var errTooManyReads = fmt.Errorf("it reads more than %d files, counting a base each time that it is listed", maxReads)

type request struct {
	Dir     string
	AnyFile bool
	// OwnSchema is set if a kustomization has an OpenAPI schema, which kustomize keeps in a global.
	OwnSchema bool
}

type result struct {
	Objects []*builtObject
	// Problem says why the build failed, and quotes no value.
	Problem string
}

type builtObject struct {
	JSON []byte
	ID   resid.ResId
	// First is the object's identity before kustomize changed it, and Namespaces has each one that it has been in.
	First      identity
	Namespaces []string

	// declared is set by the parent.
	declared *place
}

// runKustomize runs in the worker.
func runKustomize(r request, open worker.Open) (result, error) {
	if r.OwnSchema {
		openapi.ResetOpenAPI()
		defer openapi.ResetOpenAPI()
	}
	files := &callerFS{FileSystem: filesys.MakeFsInMemory(), open: open, files: map[string]worker.File{}}
	built, err := runKeepingFirstNames(r, files)
	if files.reads > maxReads {
		return result{}, errTooManyReads
	}
	if err != nil {
		return result{Problem: cmp.Or(unsupported(err), explain(err))}, nil
	}
	var out result
	for _, res := range built.Resources() {
		ids := append(res.PrevIds(), res.CurId())
		o := &builtObject{ID: res.CurId(), First: identityOf(ids[0].Kind, ids[0].Namespace, ids[0].Name)}
		for _, id := range ids {
			o.Namespaces = append(o.Namespaces, id.Namespace)
		}
		res.RemoveBuildAnnotations()
		o.JSON, err = toJSON(&res.RNode)
		if err != nil {
			problem := "it built a " + res.GetKind() + " that is not valid JSON"
			return result{Problem: problem}, nil //nolint:nilerr // err may quote a value.
		}
		out.Objects = append(out.Objects, o)
	}
	return out, nil
}

// runKeepingFirstNames stops kustomize from removing, at the end, its record of each object's earlier names.
func runKeepingFirstNames(r request, files filesys.FileSystem) (resmap.ResMap, error) {
	all := resource.BuildAnnotations
	defer func() { resource.BuildAnnotations = all }()
	resource.BuildAnnotations = slices.DeleteFunc(slices.Clone(all), func(key string) bool {
		return strings.Contains(key, "/previous")
	})

	options := krusty.MakeDefaultOptions() // no plugins and no Helm
	if r.AnyFile {
		options.LoadRestrictions = types.LoadRestrictionsNone
	}
	return krusty.MakeKustomizer(options).Run(files, r.Dir)
}

// callerFS is the file system that kustomize sees. The embedded one is empty: a build needs only these two methods.
type callerFS struct {
	filesys.FileSystem
	open  worker.Open
	files map[string]worker.File
	reads int
}

func (c *callerFS) find(path string) (worker.File, error) {
	file, known := c.files[path]
	if !known {
		file = c.open(path)
		c.files[path], c.files[file.Path] = file, file
	}
	if file.Path == "" {
		return file, fs.ErrNotExist
	}
	return file, nil
}

// CleanedAbs implements filesys.FileSystem.
func (c *callerFS) CleanedAbs(path string) (filesys.ConfirmedDir, string, error) {
	file, err := c.find(path)
	if err != nil || file.IsDir {
		return filesys.ConfirmedDir(file.Path), "", err
	}
	return filesys.ConfirmedDir(filepath.Dir(file.Path)), filepath.Base(file.Path), nil
}

// ReadFile implements filesys.FileSystem.
func (c *callerFS) ReadFile(path string) ([]byte, error) {
	c.reads++
	if c.reads > maxReads {
		return nil, fs.ErrInvalid
	}
	file, err := c.find(path)
	if file.IsDir {
		return nil, fs.ErrInvalid
	}
	return file.Data, err
}
