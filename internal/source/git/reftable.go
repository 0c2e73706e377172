package git

import (
	"bytes"
	"crypto/sha1"
	"crypto/sha256"
	"encoding/hex"
	"path/filepath"
	"strings"

	"github.com/driftd/driftd/pkg/manifest"
)

// The types of a reference's record. The format is in https://git-scm.com/docs/reftable.
const (
	recordDeleted = iota
	recordHash
	recordPeeled
	recordSymbolic
)

// readReftables adds the references in a git folder's tables, if it has any. A later table overrides an earlier one.
func readReftables(gitDir string, into map[string]string) {
	for name := range strings.FieldsSeq(readTrimmed(filepath.Join(gitDir, "reftable", "tables.list"))) {
		// Git may just have merged a table into another, and deleted it.
		table, _ := manifest.ReadRegularFile(filepath.Join(gitDir, "reftable", filepath.Base(name)))
		readReftable(table, into)
	}
}

func readReftable(table []byte, into map[string]string) {
	c, hashSize := &cursor{rest: table}, sha1.Size
	if string(c.take(4)) != "REFT" {
		return
	}
	version := c.number(1)
	c.take(19) // the block size, and the range of updates
	if version == 2 && string(c.take(4)) == "s256" {
		hashSize = sha256.Size
	}
	header := len(table) - len(c.rest) // it counts toward the first block's length
	for c.number(1) == 'r' {
		block := c.take(c.number(3) - 4 - header)
		if len(block) < 2 {
			return
		}
		restarts := (&cursor{rest: block[len(block)-2:]}).number(2)
		readRecords(&cursor{rest: block[:max(0, len(block)-2-3*restarts)]}, hashSize, into)
		c.rest, header = bytes.TrimLeft(c.rest, "\x00"), 0
	}
}

func readRecords(c *cursor, hashSize int, into map[string]string) {
	for name := ""; len(c.rest) > 0; {
		shared, lengthAndType := c.varint(), c.varint()
		name = name[:min(shared, len(name))] + string(c.take(lengthAndType>>3))
		c.varint() // the update that wrote it
		switch lengthAndType & 7 {
		case recordDeleted:
			delete(into, name)
		case recordHash:
			into[name] = hex.EncodeToString(c.take(hashSize))
		case recordPeeled:
			c.take(hashSize)
			into[name] = hex.EncodeToString(c.take(hashSize))
		case recordSymbolic:
			into[name] = "ref: " + string(c.take(c.varint()))
		}
	}
}
