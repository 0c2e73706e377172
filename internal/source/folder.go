package source

import (
	"context"

	"github.com/driftd/driftd/internal/source/files"
	"github.com/driftd/driftd/pkg/manifest"
)

// Folder supplies the manifests at the paths on the command line, as one application with no name.
type Folder struct {
	Loader *files.Loader
	// Namespace is for objects that name none.
	Namespace string
	// Once reads the files without watching them.
	Once bool
}

// Run implements Source.
func (f Folder) Run(ctx context.Context, publish func(*Snapshot)) {
	policy := &Policy{Namespace: f.Namespace}
	publisher := NewPublisher(publish)
	defer publisher.Idle()
	supply := func(manifests *manifest.Snapshot) {
		publisher.Publish(&Snapshot{Applications: []*Application{{Manifests: manifests, Policy: policy}}})
	}
	if !f.Once {
		f.Loader.Watch(ctx, supply, func(reading bool) {
			if reading {
				publisher.Reading()
			} else {
				publisher.Idle()
			}
		})
		return
	}
	loaded := make(chan *manifest.Snapshot, 1)
	go func() { loaded <- f.Loader.Load() }() // not awaited: standard input may never end
	select {
	case manifests := <-loaded:
		supply(manifests)
	case <-ctx.Done():
	}
}
