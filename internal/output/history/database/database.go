// Package database keeps sorted tables of keys and values, in a bbolt file or in memory.
package database

import "iter"

// Database is safe for concurrent use.
type Database interface {
	// View reads one consistent state.
	View(func(Tx) error) error
	// Update writes. In a file it is atomic, and has reached the disk when it returns.
	Update(func(Tx) error) error
	// Used is the number of bytes that the content takes. It leaves out space that is free for reuse.
	Used() int64
	Close() error
}

// Tx is one transaction. The values that it returns are valid only until it ends.
// A write that fails makes Update fail.
type Tx interface {
	// Get returns nil for a key that is absent.
	Get(table, key string) []byte
	Put(table, key string, value []byte)
	Delete(table, key string)
	// Ascend yields the keys from from up to, but not including, to. The table must not be written meanwhile.
	Ascend(table, from, to string) iter.Seq2[string, []byte]
	// Descend yields the same keys as Ascend, last first.
	Descend(table, from, to string) iter.Seq2[string, []byte]
}

// End sorts after every key that is text.
const End = "\xff"
