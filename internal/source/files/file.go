package files

import (
	"crypto/sha256"
	"errors"
	"os"
	"time"

	"github.com/driftd/driftd/pkg/manifest"
)

// stamp is what the file system tells of a file's version.
type stamp struct {
	size, modified, changed int64
	inode                   uint64
}

// version identifies the content that a file had when it was read. It is zero for a file that could not be read.
type version struct {
	stamp stamp
	sum   [sha256.Size]byte
	// settled is set if the file was old enough that any later write must change the stamp.
	settled bool
}

// timestampGrain is the coarsest clock that a file system is likely to have.
const timestampGrain = 2 * time.Second

// isCurrent reports whether the file is sure to be unchanged, without reading it.
func (v version) isCurrent(path string) bool {
	if !v.settled {
		return false
	}
	info, err := os.Stat(path)
	return err == nil && stampOf(info) == v.stamp
}

var errIrregular = errors.New("not a regular file")

// readVersion reads a regular file, and never blocks on anything else.
func readVersion(path string) ([]byte, version, error) {
	info, err := os.Stat(path) // before the read, so that a write during it shows as a change
	if err != nil {
		return nil, version{}, err
	}
	stamp := stampOf(info)
	settled := time.Since(time.Unix(0, stamp.changed)) >= timestampGrain
	data, err := manifest.ReadRegularFile(path)
	if err != nil {
		return nil, version{}, err
	}
	return data, version{stamp, sha256.Sum256(data), settled}, nil
}
