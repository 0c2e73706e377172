package helm

import (
	"context"
	"errors"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/driftd/driftd/pkg/informer"
)

// recordsPerPage is low because records are parsed as they arrive, and the server ends a request after a minute.
const recordsPerPage = 250

// scope says where to look for records.
type scope struct {
	// named has the namespaces that a pattern, a declared release or a known one is in.
	named sets.Set[string]
	// candidates is nil unless a pattern's namespace is a glob. Then the whole
	// cluster is read, and if that is forbidden, the namespaces that it returns.
	candidates func() (namespaces []string, pending bool)
}

// listing is the records of one storage at one moment.
type listing struct {
	// records has each release's, sorted by revision.
	records map[releaseID][]record
	// misnamed has the objects that are labelled as records, but lack a record's name.
	misnamed []record
	// failed has the namespaces that cannot be read, or informer.AllNamespaces.
	failed map[string]error
	// readable has the namespaces that were read, if they were read one by one.
	readable []string
	// refusal is why the whole cluster, though wanted, is not read.
	refusal error
	pending bool
}

// errorIn says why a namespace's records are unknown, or returns nil.
func (l *listing) errorIn(namespace string) error {
	if err := l.failed[informer.AllNamespaces]; err != nil {
		return err
	}
	return l.failed[namespace]
}

// canRead reports whether a namespace's records are known, or with "" those of any namespace.
func (l *listing) canRead(namespace string) bool {
	return l.errorIn(namespace) == nil && (l.refusal == nil || len(l.readable) > 0)
}

// refused returns the namespaces that the identity may not read, with "" for the whole cluster.
func (l *listing) refused() (namespaces []string) {
	if l.refusal != nil {
		namespaces = append(namespaces, metav1.NamespaceAll)
	}
	for namespace, err := range l.failed {
		if apierrors.IsForbidden(err) {
			namespaces = append(namespaces, namespace)
		}
	}
	return namespaces
}

// recordWatch follows the records in one storage. Its informers do not retry a 403 for what was never
// readable unless retryForbidden is called, so an identity with narrow rights sends next to nothing at rest.
type recordWatch struct {
	storage               *storage
	cluster, perNamespace *informer.Informer
	contents              *contents
}

// startRecordWatch reads nothing yet. It unpacks only the records of the releases that may be wanted.
func startRecordWatch(ctx context.Context, o *Options, s *storage, changed func()) *recordWatch {
	client, filter, unpacked := o.Client, newDocumentFilter(o.Names), newContents()
	// Which releases are declared can change, and a record is unpacked only as it arrives.
	mayWant := func(id releaseID) bool { return o.Declared || anyMatches(o.Patterns, id) }
	keep := func(meta *metav1.ObjectMeta, encoded []byte) {
		r, ok := identify(meta)
		if !ok || r.status == uninstalled || !mayWant(r.release) {
			return
		}
		unpacked.store(meta, func() content {
			c := newContent(r.release, encoded, filter.forRecord(r, o))
			if r.status == deployed && anyMatches(o.Patterns, r.release) {
				c.parse() // so that the texts of a whole list are never held at once
			}
			return c
		})
	}
	options := informer.Options{
		LabelSelector: recordSelector,
		PageSize:      recordsPerPage,
		Optional:      true,
		Typed:         &informer.Typed{Example: s.example, Trim: func(record runtime.Object) { s.trim(record, keep) }},
		Handler:       func(informer.Event) { changed() },
	}
	return &recordWatch{
		storage: s, contents: unpacked,
		cluster: client.Start(ctx, s.served(), options), perNamespace: client.Start(ctx, s.served(), options),
	}
}

func (w *recordWatch) stop() {
	w.cluster.Stop()
	w.perNamespace.Stop()
	_ = w.contents.unpacking.Wait() // no job returns an error
}

func (w *recordWatch) retryForbidden() {
	w.cluster.RetryForbidden()
	w.perNamespace.RetryForbidden()
}

// read has the watches cover a scope, and returns what they hold.
func (w *recordWatch) read(where scope) *listing {
	l := &listing{records: map[releaseID][]record{}, failed: map[string]error{}}
	namespaces := where.named
	if where.candidates != nil {
		w.cluster.Want(informer.Selection{informer.AllNamespaces: nil})
		_, err := w.cluster.Listers(informer.AllNamespaces)
		if !apierrors.IsForbidden(err) {
			w.perNamespace.Want(nil)
			w.add(l, w.cluster, informer.AllNamespaces)
			return l.sorted()
		}
		l.refusal = err
		var candidates []string
		candidates, l.pending = where.candidates()
		namespaces = namespaces.Clone().Insert(candidates...)
	}
	w.perNamespace.Want(selectAll(namespaces))
	for _, namespace := range sets.List(namespaces) {
		if w.add(l, w.perNamespace, namespace) {
			l.readable = append(l.readable, namespace)
		}
	}
	return l.sorted()
}

func selectAll(namespaces sets.Set[string]) informer.Selection {
	selection := informer.Selection{}
	for namespace := range namespaces {
		selection[namespace] = nil
	}
	return selection
}

// add puts a namespace's records in l, and reports whether they could be read.
func (w *recordWatch) add(l *listing, from *informer.Informer, namespace string) bool {
	listers, err := from.Listers(namespace)
	switch {
	case errors.Is(err, informer.ErrPending):
		l.pending = true
		return false
	case err != nil:
		l.failed[namespace] = err
		return false
	case namespace == informer.AllNamespaces:
		namespace = metav1.NamespaceAll
	}
	w.storage.list(listers, namespace, func(meta *metav1.ObjectMeta) {
		r, ok := identify(meta)
		r.storage = w.storage
		if !ok {
			l.misnamed = append(l.misnamed, r)
			return
		}
		r.setContent(w.contents.load(meta))
		l.records[r.release] = append(l.records[r.release], r)
	})
	return true
}

func (l *listing) sorted() *listing {
	for _, records := range l.records {
		slices.SortFunc(records, byRevision)
	}
	return l
}
