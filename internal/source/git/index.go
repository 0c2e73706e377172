package git

import (
	"bytes"
	"crypto/sha1"
	"crypto/sha256"
	"fmt"
	"os"
	"path"
	"path/filepath"

	"github.com/driftd/driftd/pkg/manifest"
)

// index is git's record of the files that it checked out. The format is in https://git-scm.com/docs/index-format.
type index struct {
	root string
	// hashes has the hash of each file, and nil for each submodule.
	hashes map[string][]byte
	// staged is set if anything has been added since the last commit.
	staged bool
}

const (
	modeSubmodule = 0o160000
	flagExtended  = 0x4000
)

// readIndex returns nil if there is none, or if it is split over several files.
func readIndex(gitDir, root string, hashSize int) *index {
	data, _ := os.ReadFile(filepath.Join(gitDir, "index"))
	c := &cursor{rest: data}
	if string(c.take(4)) != "DIRC" || hashSize == 0 {
		return nil
	}
	i := &index{root: root, hashes: map[string][]byte{}}
	version, count, name := c.number(4), c.number(4), ""
	for ; count > 0 && len(c.rest) > 0; count-- {
		start := len(c.rest)
		c.take(24) // times, device and inode
		mode := c.number(4)
		c.take(12) // owner and size
		hash := c.take(hashSize)
		if c.number(2)&flagExtended != 0 {
			c.take(2)
		}
		if version == 4 { // a name starts as the one before does
			kept := max(0, len(name)-c.varint())
			name = name[:kept] + c.text()
		} else {
			name = c.text()
			c.take((len(c.rest) - start) & 7) // an entry is padded to a multiple of eight bytes
		}
		if mode == modeSubmodule {
			hash = nil
		}
		i.hashes[name] = hash
	}
	for len(c.rest) > hashSize {
		switch signature, content := string(c.take(4)), c.take(c.number(4)); signature {
		case "link":
			return nil
		case "TREE": // git add marks the cached tree of the root as out of date
			i.staged = bytes.HasPrefix(content, []byte("\x00-1 "))
		}
	}
	return i
}

// Modified reports whether any of these files, by their paths in the checkout, is known not to be as it was committed.
func (r *Repository) Modified(files []string) bool {
	i := r.index()
	if i == nil {
		return false
	}
	for _, file := range files {
		if i.staged || i.differs(file) {
			return true
		}
	}
	return false
}

func (i *index) differs(file string) bool {
	content, err := manifest.ReadRegularFile(filepath.Join(i.root, filepath.FromSlash(file)))
	want := i.hashes[file]
	if want == nil {
		return err == nil && !i.inSubmodule(file)
	}
	sum := sha1.New()
	if len(want) == sha256.Size {
		sum = sha256.New()
	}
	_, _ = fmt.Fprintf(sum, "blob %d\x00%s", len(content), content)
	return !bytes.Equal(sum.Sum(nil), want)
}

func (i *index) inSubmodule(file string) bool {
	for dir := path.Dir(file); dir != "." && dir != "/"; dir = path.Dir(dir) {
		if _, ok := i.hashes[dir]; ok {
			return true
		}
	}
	return false
}
