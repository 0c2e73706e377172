// Package manifest parses YAML and JSON into desired objects, each with its
// file and line. It knows nothing of any cluster.
package manifest

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/driftd/driftd/pkg/object"
)

// Source is a place in the manifests.
type Source struct {
	// File is relative to the path given, with forward slashes. If several
	// paths were given, it starts with its own.
	File string
	// Line counts from 1. It is 0 if the whole file is meant.
	Line int
}

// String reads "web/service.yaml:1".
func (s Source) String() string {
	if s.Line == 0 {
		return s.File
	}
	return s.File + ":" + strconv.Itoa(s.Line)
}

// Object is one declared object. It is never modified.
type Object struct {
	APIVersion, Kind string
	// Namespace is as written: it may be empty, or set on a cluster-scoped kind.
	Namespace, Name string
	Source          Source
	// Stale marks the last good version of an object whose file no longer loads.
	Stale bool

	// Unit is the name of the file or kustomization that yields the object.
	Unit string

	content content
	lines   lineTable
	origin  *Origin
}

// Origin says where on disk an object was first read. Its paths are absolute, with no links in them.
type Origin struct {
	// File holds the object's text, or is the kustomization that generates it.
	// It is "" for what came from a pipe or from memory.
	File string
	// Kustomization is the folder whose build yields the object, if any.
	Kustomization string
	// Layers are the kustomizations that lead from that folder to File, outermost first.
	Layers []Layer
	// LastChange is [Object.LastChange]. It may be nil.
	LastChange func() time.Time
	// SharesFiles is set if the files that yield the object yield others too.
	SharesFiles bool
}

// Layer is a kustomization. Its File is "" if it is only in memory, as when Flux builds a folder that has none.
type Layer struct{ Dir, File string }

// Origin returns where on disk the object was first read.
func (o *Object) Origin() Origin {
	if o.origin == nil {
		return Origin{}
	}
	return *o.origin
}

// LastChange returns when the files that yield the object last changed, or the zero time if that is not known.
// The first call reads from the disk.
func (o *Object) LastChange() time.Time {
	if lastChange := o.Origin().LastChange; lastChange != nil {
		return lastChange()
	}
	return time.Time{}
}

// At returns the object with another source, which then stands for all its fields.
func (o *Object) At(source Source) *Object {
	moved := *o
	moved.Source, moved.lines = source, ""
	return &moved
}

// identity is an object's name as far as it can be told without a cluster.
func (o *Object) identity() object.ID { return o.IDIn("") }

// IDIn returns the object's ID. One that names no namespace gets this one, whatever its kind's scope.
func (o *Object) IDIn(namespace string) object.ID {
	return object.NewID(o.GroupVersionKind().GroupKind(), cmp.Or(o.Namespace, namespace), o.Name)
}

// GroupVersionKind returns the object's declared type.
func (o *Object) GroupVersionKind() schema.GroupVersionKind {
	return schema.FromAPIVersionAndKind(o.APIVersion, o.Kind)
}

// Snapshot is the manifests at one moment. It is never modified.
type Snapshot struct {
	// Objects is in file order, and may name an object twice: only a cluster can
	// tell which kinds have a namespace. An unchanged object keeps its pointer
	// from one snapshot to the next.
	Objects []*Object
	Errors  []*Error
	Skipped []Skipped
	// Revision is git-sync's commit or the checkout's HEAD, if there is one.
	Revision string
}

// Skipped is a file, or an object in one, that is deliberately left out.
type Skipped struct {
	Source Source
	Reason string
	// Object is nil for what is not a manifest. Otherwise it tells a prune what
	// to keep; its JSON is nil, and its Name is empty if it is generated.
	Object *Object
	// Unread marks what may declare objects that cannot be named: an excluded
	// file that does not load, or an object whose very name is encrypted. No
	// prune is safe while there is one.
	Unread bool
	// Empty marks a file that is blank, or holds something other than manifests.
	// A failed render or download leaves such a file where objects were.
	Empty bool
}

// The values of [Error.Reason].
const (
	ReasonUnreadable      = "ManifestUnreadable" // a missing path, a broken link, or no permission
	ReasonSyntax          = "ManifestSyntax"     // a file is not valid YAML or JSON
	ReasonInvalid         = "ManifestInvalid"    // a document is no Kubernetes object, or is declared twice
	ReasonLimit           = "ManifestLimit"      // a file or a build passes a limit
	ReasonNoObjects       = "NoManifests"        // a path has no objects at all
	ReasonUnrenderedChart = "UnrenderedChart"    // a path has a Helm chart: render it, or use --helm-releases
	ReasonKustomize       = "KustomizeFailed"    // a kustomize build failed
)

// Error is a file, or a document in one, that could not be read.
type Error struct {
	Source Source
	// Reason is one of a fixed set of words, fit for a metric label.
	Reason string
	// Err never quotes a value, which may be a Secret's.
	Err error
}

// Errorf returns an Error whose file the caller has yet to fill in.
func Errorf(line int, reason, format string, args ...any) *Error {
	return &Error{Source: Source{Line: line}, Reason: reason, Err: fmt.Errorf(format, args...)}
}

// In sets the file of e, and returns e.
func (e *Error) In(file string) *Error {
	e.Source.File = file
	return e
}

func (e *Error) Error() string { return e.Source.String() + ": " + e.Err.Error() }

func (e *Error) Unwrap() error { return e.Err }

// ErrOutside is the cause of an Error for a path that leads out of a repository.
var ErrOutside = errors.New("the path leads out of the repository")

// ErrNotBuilt matches the Error for a sound kustomization that needs what
// driftd never does: a download, a plugin or Helm.
var ErrNotBuilt = errors.New("driftd does not build this")
