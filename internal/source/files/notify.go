package files

import (
	"context"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/fsnotify/fsnotify"

	"github.com/driftd/driftd/internal/source/kustomize"
)

// notifier gathers the file system's notifications. It may miss any of them:
// the inotify limits can run out, and NFS has none. Rescans make up for that.
type notifier struct {
	watcher  *fsnotify.Watcher // nil if there is none to be had
	events   <-chan fsnotify.Event
	failures <-chan error

	// An event matters if it is in one of folders, or to one of paths.
	folders, paths map[string]bool
	watched        map[string]bool
	lastEvent      time.Time
}

func newNotifier() *notifier {
	watcher, err := fsnotify.NewBufferedWatcher(256)
	if err != nil {
		return new(notifier)
	}
	return &notifier{watcher: watcher, events: watcher.Events, failures: watcher.Errors}
}

func (n *notifier) close() {
	if n.watcher != nil {
		_ = n.watcher.Close()
	}
}

// follow watches the folders that decide what the inputs read, and no others.
func (n *notifier) follow(inputs []*Inputs) {
	n.folders, n.paths = map[string]bool{}, map[string]bool{}
	for _, in := range inputs {
		in.mu.Lock()
		for path := range in.lookups {
			n.trace(path)
		}
		for dir := range in.listings {
			n.folders[dir] = true
		}
		in.mu.Unlock()
	}
	if n.watcher == nil {
		return
	}
	wanted := maps.Clone(n.folders)
	for path := range n.paths {
		wanted[filepath.Dir(path)] = true
	}
	for folder := range n.watched {
		if !wanted[folder] {
			_ = n.watcher.Remove(folder) // it fails if the folder is gone, and the watch with it
		}
	}
	for folder := range wanted {
		_ = n.watcher.Add(folder) // adding it again moves the watch, if another folder has taken the name
	}
	n.watched = wanted
}

// wait reports whether an event that matters comes within the timeout.
func (n *notifier) wait(ctx context.Context, timeout time.Duration) bool {
	timer := time.NewTimer(timeout)
	defer timer.Stop()
	for {
		select {
		case <-ctx.Done():
			return false
		case <-timer.C:
			return false
		case <-n.failures: // the kernel's queue overflowed
		case event := <-n.events:
			if !n.matters(filepath.Clean(event.Name)) {
				continue
			}
		}
		n.lastEvent = time.Now()
		return true
	}
}

// matters tells a change that may alter the inputs from an editor's swap file or a log.
func (n *notifier) matters(path string) bool {
	if n.paths[path] || n.folders[path] {
		return true
	}
	name := filepath.Base(path)
	if !n.folders[filepath.Dir(path)] || strings.HasPrefix(name, ".") {
		return false
	}
	if isManifestName(name) || kustomize.IsFileName(name) {
		return true
	}
	info, err := os.Lstat(path)
	return err == nil && info.Mode()&(fs.ModeDir|fs.ModeSymlink) != 0
}

// trace notes every place that decides what path leads to: each link on the
// way, and the last name or the first that is missing.
func (n *notifier) trace(path string) {
	const maxLinks = 40
	separator := string(filepath.Separator)
	at, rest := "", path
	for links := 0; rest != "" && links < maxLinks; {
		if filepath.IsAbs(rest) {
			at = filepath.VolumeName(rest) + separator
			rest = rest[len(at):]
		}
		var name string
		name, rest, _ = strings.Cut(rest, separator)
		rest = strings.TrimLeft(rest, separator)
		next := filepath.Join(at, name)
		if target, err := os.Readlink(next); err == nil {
			n.paths[next] = true
			rest = target + separator + rest
			links++
			continue
		} else if rest == "" || errors.Is(err, fs.ErrNotExist) {
			n.paths[next] = true
			return
		}
		at = next
	}
}
