package files

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/fsnotify/fsnotify"
)

// notifier gathers the file system's notifications. It may miss any of them:
// the inotify limits can run out, and NFS has none. Rescans make up for that.
type notifier struct {
	watcher    *fsnotify.Watcher // nil if there is none to be had
	trees      []*tree
	watched    map[string]bool
	nextRescan time.Time
	onRead     func(reading bool) // may be nil

	// These describe the change in progress.
	edited       map[string]bool // the paths that events named; nil if anything may have changed
	missedEvents bool            // a rescan found it, so no event will show when it is over
	last         time.Time       // of the last event
}

func newNotifier() *notifier {
	watcher, err := fsnotify.NewBufferedWatcher(256)
	if err != nil {
		return new(notifier)
	}
	return &notifier{watcher: watcher}
}

func (n *notifier) close() {
	if n.watcher != nil {
		_ = n.watcher.Close()
	}
}

func (n *notifier) reading(now bool) {
	if n.onRead != nil {
		n.onRead(now)
	}
}

func (n *notifier) reset() { n.edited, n.missedEvents = map[string]bool{}, false }

func (n *notifier) lost() { n.edited, n.missedEvents = nil, true }

// follow watches what the drafts were read from. It reports whether that takes
// in a new folder, where something may have happened before the watch began.
func (n *notifier) follow(roots []*root) (widened bool) {
	n.trees = n.trees[:0]
	listed := false
	for _, r := range roots {
		n.trees = append(n.trees, r.draft)
		listed, r.listed = listed || r.listed, false
	}
	return (listed || n.watched == nil) && n.updateWatches()
}

// updateWatches watches the folders that the trees depend on, and no others. It reports whether any is new.
func (n *notifier) updateWatches() (widened bool) {
	if n.watcher == nil {
		return false
	}
	wanted := map[string]bool{}
	for _, t := range n.trees {
		for folder := range t.folders {
			wanted[folder] = true
		}
		for path := range t.paths {
			wanted[filepath.Dir(path)] = true
		}
	}
	for folder := range n.watched {
		if !wanted[folder] {
			_ = n.watcher.Remove(folder) // it fails if the folder is gone, and the watch with it
		}
	}
	for folder := range wanted {
		// Adding it again moves the watch, if another folder has taken the name.
		if n.watcher.Add(folder) == nil && !n.watched[folder] {
			widened = true
		}
	}
	n.watched = wanted
	return widened
}

// wait reports whether an event that matters comes within the timeout.
func (n *notifier) wait(ctx context.Context, timeout time.Duration) bool {
	var events <-chan fsnotify.Event
	var failures <-chan error
	if n.watcher != nil {
		events, failures = n.watcher.Events, n.watcher.Errors
	}
	timer := time.NewTimer(timeout)
	defer timer.Stop()
	for {
		select {
		case <-ctx.Done():
			return false
		case <-timer.C:
			return false
		case <-failures: // the kernel's queue overflowed
			n.edited = nil
		case event := <-events:
			path := filepath.Clean(event.Name)
			if !slices.ContainsFunc(n.trees, func(t *tree) bool { return t.concerns(path) }) {
				continue
			}
			if n.edited != nil {
				n.edited[path] = true
			}
		}
		n.last = time.Now()
		return true
	}
}

// concerns tells a change that may alter t from an editor's swap file or a log.
func (t *tree) concerns(path string) bool {
	if t.paths[path] || t.folders[path] {
		return true
	}
	name := filepath.Base(path)
	if !t.folders[filepath.Dir(path)] || strings.HasPrefix(name, ".") {
		return false
	}
	if isManifestName(name) || isKustomizationName(name) {
		return true
	}
	info, err := os.Lstat(path)
	return err == nil && info.Mode()&(fs.ModeDir|fs.ModeSymlink) != 0
}
