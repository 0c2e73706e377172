package audit

import (
	"context"
	"errors"
	"io"
	"os"

	"github.com/driftd/driftd/internal/backoff"
)

// tail reads a file as it grows.
// It ends once the file has been read to its end and is no longer at its path, or has been emptied.
type tail struct {
	ctx    context.Context
	path   string
	file   *os.File
	offset int64
	// rotated is set once the file has been replaced. What was written just before that is still read.
	rotated bool
}

func (t *tail) Read(p []byte) (int, error) {
	for t.ctx.Err() == nil {
		n, err := t.file.Read(p)
		t.offset += int64(n)
		if n > 0 || !errors.Is(err, io.EOF) || t.rotated {
			return n, err
		}
		own, err := t.file.Stat()
		if err != nil {
			return 0, err
		}
		if own.Size() < t.offset {
			return 0, io.EOF
		}
		current, err := os.Stat(t.path) // between two files, the path has none
		t.rotated = err == nil && !os.SameFile(own, current)
		if !t.rotated {
			backoff.Sleep(t.ctx, pollInterval)
		}
	}
	return 0, t.ctx.Err()
}
