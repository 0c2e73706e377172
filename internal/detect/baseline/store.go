package baseline

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"

	"github.com/driftd/driftd/internal/write/atomicfile"
	"github.com/driftd/driftd/pkg/manifest"
)

// DefaultFile is the baseline in the working folder, which counts if it exists and no other is named.
const DefaultFile = "driftd-baseline.yaml"

// Store is where a baseline is kept: a File or a ConfigMap.
type Store interface {
	// Load reads the baseline.
	Load(ctx context.Context) (*Baseline, error)
	// Edit stores what change returns, unless that is nil. It gives change the stored baseline, or
	// an empty one and false, and may call it again if someone else writes meanwhile.
	Edit(ctx context.Context, change func(old *Baseline, exists bool) *Baseline) error
}

// File is a baseline in a file.
type File struct {
	Path string
	// Optional makes an absent file stand for no baseline, where it would be an error.
	Optional bool
}

// Load implements Store.
func (f File) Load(context.Context) (*Baseline, error) {
	// The working folder of a container is often one that its user may not enter.
	if _, err := os.Lstat(f.Path); f.Optional && err != nil {
		return &Baseline{path: f.Path, unused: true}, nil
	}
	data, err := manifest.ReadFile(f.Path)
	if err != nil {
		return nil, fmt.Errorf("read the baseline %s: %w", f.Path, err)
	}
	return Parse(f.Path, data)
}

// Edit implements Store.
func (f File) Edit(_ context.Context, change func(*Baseline, bool) *Baseline) error {
	before, err := manifest.ReadFile(f.Path)
	exists := !errors.Is(err, fs.ErrNotExist)
	if exists && err != nil {
		return fmt.Errorf("read the baseline %s: %w", f.Path, err)
	}
	if exists && before == nil {
		before = []byte{} // to Replace, nil is no file
	}
	old, err := Parse(f.Path, before)
	if err != nil {
		return err
	}
	next := change(old, exists)
	if next == nil {
		return nil
	}
	return atomicfile.Replace(f.Path, before, next.Bytes())
}
