package git

import (
	"bytes"
	"compress/zlib"
	"encoding/binary"
	"encoding/hex"
	"io"
	"os"
	"path/filepath"
	"strings"
)

// The formats are in https://git-scm.com/docs/gitformat-pack.
const (
	typeOffsetDelta = 6
	typeHashDelta   = 7
	// maxObjectSize and maxDeltas are far above what a commit needs.
	maxObjectSize = 1 << 20
	maxDeltas     = 250
)

// object returns the content of a commit, or nil if it cannot be read.
// Deltas counts those that have led to it.
func (r *Repository) object(hash string, deltas int) []byte {
	if r.Dir() == "" || !commitHash.MatchString(hash) {
		return nil
	}
	objects := filepath.Join(r.Dir(), "objects")
	if loose, err := os.ReadFile(filepath.Join(objects, hash[:2], hash[2:])); err == nil {
		_, content, _ := bytes.Cut(inflate(bytes.NewReader(loose)), []byte{0})
		return content
	}
	name, _ := hex.DecodeString(hash) // it matches commitHash
	files, _ := os.ReadDir(filepath.Join(objects, "pack"))
	for _, file := range files {
		base, isIndex := strings.CutSuffix(filepath.Join(objects, "pack", file.Name()), ".idx")
		if !isIndex {
			continue
		}
		index, _ := os.ReadFile(base + ".idx")
		if offset := offsetInPack(index, name); offset > 0 {
			return r.unpack(base+".pack", offset, deltas)
		}
	}
	return nil
}

// offsetInPack looks a hash up in the index of a pack. It returns 0 if the pack lacks it.
func offsetInPack(index, hash []byte) int {
	c := &cursor{rest: index}
	if string(c.take(8)) != "\xfftOc\x00\x00\x00\x02" {
		return 0
	}
	c.take(255 * 4) // how many hashes begin with each byte or a lower one
	count := c.number(4)
	hashes, _, offsets := c.take(count*len(hash)), c.take(count*4), &cursor{rest: c.take(count * 4)}
	at := bytes.Index(hashes, hash)
	if at < 0 {
		return 0
	}
	offsets.take(at / len(hash) * 4)
	offset := offsets.number(4)
	if offset>>31 == 0 {
		return offset
	}
	c.take(offset & (1<<31 - 1) * 8) // beyond 2 GiB, it is a position in a table of wider offsets
	return c.number(8)
}

func (r *Repository) unpack(path string, offset, deltas int) []byte {
	if deltas > maxDeltas {
		return nil
	}
	pack, err := os.Open(path)
	if err != nil {
		return nil
	}
	defer func() { _ = pack.Close() }()
	header := make([]byte, 64)
	_, _ = pack.ReadAt(header, int64(offset)) // the last object may end sooner
	c, objectType := &cursor{rest: header}, header[0]>>4&7
	c.varint() // the type and the size
	content := func() []byte {
		return inflate(io.NewSectionReader(pack, int64(offset+len(header)-len(c.rest)), maxObjectSize))
	}
	switch objectType {
	case typeOffsetDelta:
		base := r.unpack(path, offset-c.varint(), deltas+1)
		return applyDelta(base, content())
	case typeHashDelta:
		base := r.object(hex.EncodeToString(c.take(len(r.Commit)/2)), deltas+1)
		return applyDelta(base, content())
	}
	return content()
}

func inflate(compressed io.Reader) []byte {
	r, err := zlib.NewReader(compressed)
	if err != nil {
		return nil
	}
	content, _ := io.ReadAll(io.LimitReader(r, maxObjectSize)) // what is read of an object is at its start
	return content
}

// applyDelta builds an object from pieces of its base, and the text between them.
func applyDelta(base, delta []byte) (content []byte) {
	c := &cursor{rest: delta}
	c.varint() // the size of the base
	c.varint() // the size of the result
	for len(c.rest) > 0 && len(content) < maxObjectSize {
		instruction := c.number(1)
		if instruction < 0x80 {
			content = append(content, c.take(instruction)...)
			continue
		}
		var numbers [8]byte // an offset and a size, of which the instruction says which bytes are given
		for i := range 7 {
			if instruction>>i&1 != 0 {
				numbers[i] = byte(c.number(1))
			}
		}
		piece := &cursor{rest: base}
		piece.take(int(binary.LittleEndian.Uint32(numbers[:])))
		copied := piece.take(int(binary.LittleEndian.Uint32(numbers[4:])))
		if len(copied) == 0 {
			return nil
		}
		content = append(content, copied...)
	}
	return content
}
