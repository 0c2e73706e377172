package informer

import (
	"time"

	"k8s.io/apimachinery/pkg/runtime"

	"github.com/driftd/driftd/pkg/object"
)

const (
	// DefaultRenewal is the longest that one watch request lasts.
	DefaultRenewal = time.Minute
	// DefaultGrace is how long a watch may be down before that is reported.
	DefaultGrace = 5 * time.Second
)

// Options adjusts an Informer.
type Options struct {
	LabelSelector, FieldSelector string
	// PageSize is how many objects one request lists. Zero means 1000.
	PageSize int
	// MetadataOnly leaves out all but the objects' metadata.
	MetadataOnly bool
	// Optional stops asking after a 403 for what it has never been allowed to read, until RetryForbidden is called.
	Optional bool

	// Typed, if set, serves a built-in kind through client-go's shared factory and typed listers.
	Typed *Typed
	// Filter, if set, sees each selected object as it is read. It must not block or call the Informer.
	Filter Filter

	// Handler receives events in order. It must not block or call the Informer.
	Handler func(Event)
	// OnKindChange is called when the kind's definition may have changed: the resource has
	// vanished, or is back after a failure. It must not block or call the Informer.
	OnKindChange func()
}

// Typed says how to read a built-in kind into its Go type.
type Typed struct {
	// Example is an empty object of the type, such as &corev1.ConfigMap{}.
	Example runtime.Object
	// Trim, if set, may change each object before it is cached. Its managedFields are gone already.
	// It is called concurrently for different objects.
	Trim func(runtime.Object)
}

// Filter decides what an Informer keeps of the objects that it reads. It is called
// concurrently for different objects.
type Filter interface {
	// Listing is called before each list of a namespace, or with "" of the whole
	// cluster. A health event follows once the list is whole, or has failed.
	Listing(namespace string)
	// Keep returns what to cache of a version, or nil to treat the object as absent.
	Keep(version *object.Live, how Arrival) *object.Live
}

// Arrival is the way in which a version was read.
type Arrival int

// The ways in which a version is read: in a list, or in one of the watch's events.
const (
	Listed Arrival = iota
	Created
	Updated
	Deleted
)

// Timing says how a Client's informers keep up.
type Timing struct {
	// Once lists without watching, and gives up on an error that lasts.
	Once bool
	// A watch that outlives Renewal by Grace has hung.
	Renewal, Grace time.Duration
}

// Event tells of one selected object or, if Name is empty, of a namespace's health.
type Event struct {
	Namespace, Name string
	// Live is nil if the object is absent, or if Err says why it cannot be seen.
	// With Options.Typed it has only the name, namespace, uid and resourceVersion.
	Live *object.Live
	Err  error
	// Gap is set if there may have been writes since the last event that were not seen one by one.
	Gap bool
	// Listers is set with Options.Typed, unless Err is. The lister of that type has the namespace's objects.
	Listers Listers
}

// Selection maps namespaces to the names wanted in each. Nil names mean every
// object there. Cluster-scoped objects are in the namespace "".
type Selection map[string][]string

// AllNamespaces is the only key, with nil names, of a Selection that wants a
// namespaced kind in the whole cluster. Health events, List and Listers use it
// as their namespace, and an object's events have its own.
const AllNamespaces = "*"
