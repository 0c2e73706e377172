package files

import (
	"fmt"
	"hash/maphash"
	"io/fs"
	"os"
	"time"

	"github.com/driftd/driftd/internal/source/git"
)

// changeKind grades a change by how much it looks like a write that is half done.
type changeKind int

const (
	unchanged changeKind = iota
	modified
	shrunk // a file is shorter, or gone
	emptied
)

// change is how the file system differs from what some Inputs have read.
type change struct {
	inputs []*Inputs // those that differ
	kind   changeKind
	// sum is a hash of the changed inputs as they are now. It stops changing when the writes stop.
	sum uint64
}

var changeSeed = maphash.MakeSeed()

// compare checks the records against the file system as it is now.
func compare(inputs []*Inputs) change {
	var c change
	for _, in := range inputs {
		differs := false
		in.differences(func(kind changeKind, state ...any) {
			differs, c.kind = true, max(c.kind, kind)
			c.sum += maphash.String(changeSeed, fmt.Sprint(state...))
		})
		if differs {
			c.inputs = append(c.inputs, in)
		}
	}
	return c
}

// differences calls found for each read that would now give another answer, with that answer.
func (in *Inputs) differences(found func(kind changeKind, state ...any)) {
	in.mu.Lock()
	defer in.mu.Unlock()
	if !in.expires.IsZero() && !time.Now().Before(in.expires) {
		found(modified)
	}
	if now, moved := in.anchor.moved(); moved {
		found(modified, now.resolved, now.checkout.Revision)
	}
	for path, old := range in.lookups {
		if now := targetOf(path); now != old {
			found(modified, path, now)
		}
	}
	for dir, old := range in.listings {
		entries, _ := os.ReadDir(dir) // a folder that could not be listed was recorded as empty
		if now := listingOf(entries); now != old {
			found(modified, dir, now)
		}
	}
	for path, old := range in.files {
		if old.isCurrent(path) {
			continue
		}
		switch _, now, err := readVersion(path); {
		case now.sum == old.sum:
			in.files[path] = now
		case err == nil && now.stamp.size == 0:
			found(emptied, path)
		case now.stamp.size < old.stamp.size:
			found(shrunk, path, now.sum)
		default:
			found(modified, path, now.sum)
		}
	}
}

// anchor is where a path leads, and the checkout that it is in. Both can change
// with no notification from the folders beneath it, and are cheap to look at.
type anchor struct {
	path, resolved string
	info           fs.FileInfo // nil if nothing is there
	err            error
	checkout       git.Checkout
}

func anchorAt(path string) *anchor {
	resolved, info, err := resolve(path)
	if err != nil {
		return &anchor{path: path, err: err}
	}
	return &anchor{path: path, resolved: resolved, info: info, checkout: git.FindCheckout(resolved)}
}

// moved returns the anchor as it is now, and whether that differs. A nil anchor never moves.
func (a *anchor) moved() (*anchor, bool) {
	if a == nil {
		return nil, false
	}
	now := anchorAt(a.path)
	replaced := a.info != nil && a.info.IsDir() && !os.SameFile(a.info, now.info)
	return now, replaced || now.resolved != a.resolved || now.checkout != a.checkout
}
