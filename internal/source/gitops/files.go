package gitops

import (
	"context"
	"slices"
	"sync"

	"github.com/driftd/driftd/internal/source/files"
)

// fileWatch runs a files.Watcher in the background.
type fileWatch struct {
	changed chan []*files.Inputs

	watcher *files.Watcher
	inputs  []*files.Inputs
	cancel  context.CancelFunc
	running sync.WaitGroup
}

// watch sends the next change to the inputs on f.changed. With the same inputs as before it keeps
// the running wait, so that other events do not restart the wait for files to come to rest.
func (f *fileWatch) watch(ctx context.Context, inputs []*files.Inputs) {
	if slices.Equal(inputs, f.inputs) {
		return
	}
	if f.watcher == nil {
		f.watcher = files.NewWatcher()
	} else {
		f.cancel()
		f.running.Wait()
	}
	f.inputs = inputs
	ctx, f.cancel = context.WithCancel(ctx)
	f.running.Go(func() {
		if changed := f.watcher.Wait(ctx, inputs); changed != nil {
			select {
			case f.changed <- changed:
			case <-ctx.Done():
			}
		}
	})
}

func (f *fileWatch) close() {
	if f.watcher != nil {
		f.cancel()
		f.running.Wait()
		f.watcher.Close()
	}
}
