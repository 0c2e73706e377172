package storage

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"sync"
	"syscall"
	"time"
)

const (
	tempPrefix = "driftd-artifact-"
	// linger is how long a folder outlasts its last build.
	// After a commit, a source's Kustomizations are applied and built one by one.
	linger = 30 * time.Second
	// abandonedAfter is how long a folder goes unused before it is taken for that of a process that was killed.
	abandonedAfter = 10 * time.Minute
)

// Archive is an artifact whose digest has been checked. It is safe for concurrent use.
type Archive struct {
	packed *os.File
	size   int64
	// idle is called once the folder has not been asked for in a while.
	idle func()

	mu     sync.Mutex
	dir    string
	usedAt time.Time
	timer  *time.Timer
	// invalid is why it can never be unpacked.
	invalid error
}

// Unpack returns a folder with the artifact's files, which lasts at least until the Store's next Sweep.
func (a *Archive) Unpack() (string, error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.dir == "" {
		if err := a.unpack(); err != nil {
			return "", err
		}
		a.timer = time.AfterFunc(linger, a.idle)
	}
	a.usedAt = time.Now()
	a.timer.Reset(linger)
	return a.dir, os.Chtimes(a.dir, a.usedAt, a.usedAt)
}

func (a *Archive) unpack() error {
	if a.invalid != nil {
		return a.invalid
	}
	dir, err := os.MkdirTemp("", tempPrefix)
	if err != nil {
		return err
	}
	if err := untar(io.NewSectionReader(a.packed, 0, a.size), dir, defaultLimits); err != nil {
		_ = os.RemoveAll(dir)               // removeAbandoned deletes whatever is left
		if errors.Is(err, syscall.ENOSPC) { // the artifact may fit later
			return err
		}
		a.invalid = fmt.Errorf("%w: %w", ErrInvalid, err)
		return a.invalid
	}
	a.dir = dir
	return nil
}

// removeIdleFolder and close do nothing for a nil Archive.
func (a *Archive) removeIdleFolder() {
	if a != nil && time.Since(a.usedAt) >= linger {
		a.removeFolder()
	}
}

func (a *Archive) close() {
	if a != nil {
		a.removeFolder()
		_ = a.packed.Close()
		_ = os.Remove(a.packed.Name())
	}
}

func (a *Archive) removeFolder() {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.dir != "" {
		a.timer.Stop()
		_ = os.RemoveAll(a.dir) // removeAbandoned deletes whatever is left
		a.dir = ""
	}
}

// removeAbandoned deletes the folders that killed processes left. Those of other users are refused.
func removeAbandoned() {
	dirs, _ := filepath.Glob(filepath.Join(os.TempDir(), tempPrefix+"*"))
	for _, dir := range dirs {
		if info, err := os.Lstat(dir); err == nil && time.Since(info.ModTime()) > abandonedAfter {
			_ = os.RemoveAll(dir)
		}
	}
}
