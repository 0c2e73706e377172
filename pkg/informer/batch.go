package informer

import (
	"cmp"
	"context"
	goruntime "runtime"
	"slices"

	"github.com/go-json-experiment/json/jsontext"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/util/workqueue"
)

// batchSize is how many bytes of a list are read at once.
const batchSize = 128 << 10

// batch reads the items of a list on every core, so that the largest kind does not hold up a start.
type batch struct {
	session *session
	// items are parts of text, which the next batch overwrites.
	text  []byte
	items [][]byte
	kept  []runtime.Object
}

// listItem stands for an item that has gone to a batch.
type listItem struct{}

func (b *batch) add(decoder *jsontext.Decoder, _ *listItem) error {
	data, err := decoder.ReadValue()
	if err != nil {
		return err
	}
	b.text = append(b.text, data...)
	b.items = append(b.items, b.text[len(b.text)-len(data):])
	if len(b.text) < batchSize {
		return nil
	}
	return b.flush()
}

func (b *batch) flush() error {
	s := b.session
	objects, errs := make([]runtime.Object, len(b.items)), make([]error, len(b.items))
	workqueue.ParallelizeUntil(s.ctx, goruntime.GOMAXPROCS(0), len(b.items), func(i int) {
		_, objects[i], _, errs[i] = s.read(b.items[i], Listed)
	})
	b.text, b.items = b.text[:0], b.items[:0]
	b.kept = append(b.kept, slices.DeleteFunc(objects, func(o runtime.Object) bool { return o == nil })...)
	return cmp.Or(cmp.Or(errs...), context.Cause(s.ctx))
}
