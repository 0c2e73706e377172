// Package reload reads files again when they change. It polls, which works however a file is replaced:
// a mounted ConfigMap or Secret has its links swapped.
package reload

import (
	"fmt"
	"log/slog"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/driftd/driftd/internal/report"
)

const (
	// Interval is how often Poll should be called.
	Interval = 250 * time.Millisecond
	// retryDelay follows a load that failed, since the cause may not be in the files.
	retryDelay = 5 * time.Second
)

// Files are loaded together. Only the methods of Failure are safe for concurrent use.
type Files struct {
	// Failure says why the present content is not in use.
	report.Failure
	reason string
	paths  []string
	// loaded is how the files stood at loadedAt, and seen how they stood at the last poll. Nil is no file.
	loaded, seen []os.FileInfo
	loadedAt     time.Time
}

// Follow notes how the files stand, so call it before they are first read. Reason is that of a failed load.
// It leaves out an empty path, and a pipe, which can be read only once.
func Follow(reason string, paths ...string) *Files {
	f := &Files{reason: reason}
	for _, path := range paths {
		if info, _ := os.Stat(path); path != "" && !isSpecial(info) {
			f.paths, f.seen = append(f.paths, path), append(f.seen, info)
		}
	}
	f.loaded = f.seen
	return f
}

// Poll calls load if the files have changed, and reports whether that succeeded. It waits for two polls
// to agree, because a file that is being written in place may be empty, and that may be valid.
func (f *Files) Poll(log *slog.Logger, load func() error) bool {
	previous := f.seen
	f.seen = make([]os.FileInfo, len(f.paths))
	for i, path := range f.paths {
		f.seen[i], _ = os.Stat(path) // load will name the error
	}
	changed := !slices.EqualFunc(f.seen, f.loaded, unchanged)
	retryDue := len(f.paths) > 0 && f.Errors() != nil && time.Since(f.loadedAt) >= retryDelay
	if !slices.EqualFunc(f.seen, previous, unchanged) || !changed && !retryDue {
		return false
	}
	f.loaded, f.loadedAt = f.seen, time.Now()
	if err := f.loadRegular(load); err != nil {
		f.Set(log, f.reason, fmt.Errorf("%w\nthe last good version stays in force", err))
		return false
	}
	f.Set(log, f.reason, nil)
	log.Info("reloaded", "file", strings.Join(f.paths, ", "))
	return true
}

// loadRegular refuses a pipe that has taken a file's place, since reading it may never end.
func (f *Files) loadRegular(load func() error) error {
	if i := slices.IndexFunc(f.seen, isSpecial); i >= 0 {
		return fmt.Errorf("%s: not a regular file", f.paths[i])
	}
	return load()
}

func isSpecial(info os.FileInfo) bool { return info != nil && !info.Mode().IsRegular() }

func unchanged(a, b os.FileInfo) bool {
	if a == nil || b == nil {
		return a == b
	}
	return os.SameFile(a, b) && a.Size() == b.Size() && a.Mode() == b.Mode() && a.ModTime().Equal(b.ModTime())
}
