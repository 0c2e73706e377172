package helm

import (
	"cmp"
	"errors"
	"runtime"
	"sync"
	"weak"

	"golang.org/x/sync/errgroup"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/driftd/driftd/pkg/manifest"
)

// content is what is kept of a record's data. Its text is parsed when first needed, and is then let go.
type content struct {
	// namespace is that of the objects that name none.
	namespace string
	// values are those that the release was given, as JSON.
	values []byte
	// operation is how Helm sent the objects, in the words of managedFields.
	operation metav1.ManagedFieldsOperationType
	// manifest, hooks and crds are nil if err says why.
	manifest, hooks, crds func() *manifest.Snapshot
	err                   error
}

// newContent unpacks a record's data.
func newContent(id releaseID, encoded []byte, filter documentFilter) content {
	p, err := decode(encoded, !filter.withoutCRDs)
	if err == nil && p.Name != id.name {
		err = errors.New("it holds another release than its labels say")
	}
	if err != nil {
		return content{namespace: id.namespace, err: err}
	}
	namespace, operation := cmp.Or(p.Namespace, id.namespace), metav1.ManagedFieldsOperationUpdate
	if p.ApplyMethod == "ssa" {
		operation = metav1.ManagedFieldsOperationApply
	}
	if filter.rulesOut(p) {
		p = payload{}
	}
	text, crds := filter.narrow(p.Manifest), filter.allOrNone(p.Chart.CRDs)
	hooks := map[string][]byte{"hooks": p.Hooks.since(parseTime(p.Info.LastDeployed))}
	return content{
		namespace: namespace, values: p.Values, operation: operation,
		manifest: sync.OnceValue(func() *manifest.Snapshot { return parseManifest(id, text, namespace) }),
		hooks:    sync.OnceValue(func() *manifest.Snapshot { return parseUnmanaged(id, hooks) }),
		crds:     sync.OnceValue(func() *manifest.Snapshot { return parseUnmanaged(id, crds) }),
	}
}

// parse reads the text now, and so lets it go.
func (c content) parse() {
	if c.err == nil {
		c.manifest()
		c.crds()
	}
}

// contents has the content of each cached record, for as long as a cache holds that record.
// A typed cache has room only for bytes, and so would keep each manifest's text beside its objects.
type contents struct {
	byRecord  sync.Map
	unpacking errgroup.Group
}

// maxUnpacking bounds the records that are unpacked at once, as each may briefly take several times maxUnpacked.
const maxUnpacking = 4

func newContents() *contents {
	c := &contents{}
	c.unpacking.SetLimit(min(runtime.GOMAXPROCS(0), maxUnpacking))
	return c
}

// store calls unpack in the background. It waits for a free slot, so that packed records do not pile up.
func (c *contents) store(record *metav1.ObjectMeta, unpack func() content) {
	key, unpacked := weak.Make(record), sync.OnceValue(unpack)
	c.byRecord.Store(key, unpacked)
	runtime.AddCleanup(record, c.byRecord.Delete, any(key))
	c.unpacking.Go(func() error {
		unpacked()
		return nil
	})
}

func (c *contents) load(record *metav1.ObjectMeta) content {
	if unpacked, found := c.byRecord.Load(weak.Make(record)); found {
		return unpacked.(func() content)()
	}
	return content{namespace: record.Namespace, err: errors.New("it was not unpacked")}
}
