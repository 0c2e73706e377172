package files

import (
	"crypto/sha256"
	"errors"
	"os"
	"path/filepath"
	"time"

	"github.com/driftd/driftd/pkg/manifest"
)

// stamp is what the file system tells of a file's version.
type stamp struct {
	size, modified, changed int64
	inode                   uint64
}

// version identifies the content that a file had when it was read.
type version struct {
	stamp stamp
	sum   [sha256.Size]byte
	// recent is set if the file was so new that another write could leave the same stamp.
	recent bool
}

// timestampGrain is the coarsest clock that a file system is likely to have.
const timestampGrain = 2 * time.Second

// unchanged reports whether the file is sure to be unchanged, without reading it.
func (v version) unchanged(path string) bool {
	if v.recent {
		return false
	}
	info, err := os.Stat(path)
	return err == nil && stampOf(info) == v.stamp
}

var errIrregular = errors.New("not a regular file")

// readFile reads a regular file, and never blocks on anything else.
func readFile(path string) ([]byte, version, *manifest.Error) {
	info, err := os.Stat(path) // before the read, so that a write during it shows as a change
	if err != nil {
		return nil, version{}, manifest.Unreadable(err)
	}
	data, err := manifest.ReadRegularFile(path)
	if err != nil {
		return nil, version{}, manifest.Unreadable(err)
	}
	v := version{stamp: stampOf(info), sum: sha256.Sum256(data)}
	v.recent = time.Since(time.Unix(0, v.stamp.changed)).Abs() < timestampGrain
	return data, v, nil
}

func relativeTo(dir, path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(dir, path)
}

func skip(name, reason string) *manifest.Snapshot {
	return &manifest.Snapshot{Skipped: []manifest.Skipped{{Source: manifest.Source{File: name}, Reason: reason}}}
}

func checkLimits(text string) *manifest.Error {
	failed, _ := errors.AsType[*manifest.Error](manifest.CheckLimits("", []byte(text)))
	return failed
}
