package database

import (
	"cmp"
	"errors"
	"fmt"
	"iter"
	"os"
	"runtime/debug"
	"time"

	"go.etcd.io/bbolt"
	bolterrors "go.etcd.io/bbolt/errors"
)

const (
	// lockWait is how long a process that is stopping may take to let go of the file.
	lockWait = 10 * time.Second
	// growth is how much the file grows at a time. bbolt's default, 16 MiB, would overshoot a small limit.
	growth = 256 << 10
	// fill packs pages tightly, since most keys are added at the end of their table.
	fill = 0.9
)

// ErrInUse says that another process has the file open.
var ErrInUse = errors.New("another process is using it")

type file struct {
	db *bbolt.DB
}

// Open opens or creates a file. One that exists is first read whole and given to
// check, and nothing is written to it unless all of that succeeds.
func Open(path string, check func(tx Tx, tables []string) error) (Database, error) {
	if info, err := os.Stat(path); err == nil && info.Size() > 0 {
		if err := verify(path, check); err != nil {
			return nil, err
		}
	}
	return open(path, false)
}

func open(path string, readOnly bool) (*file, error) {
	f := &file{}
	err := guard(func() (err error) {
		options := &bbolt.Options{Timeout: lockWait, ReadOnly: readOnly, PreLoadFreelist: true}
		f.db, err = bbolt.Open(path, 0o600, options)
		return err
	})
	switch {
	case errors.Is(err, bolterrors.ErrTimeout):
		return nil, ErrInUse
	case errors.Is(err, bolterrors.ErrInvalid), errors.Is(err, bolterrors.ErrChecksum):
		return nil, fmt.Errorf("it is damaged: %w", err)
	case err != nil:
		return nil, err
	}
	f.db.AllocSize = growth
	return f, nil
}

func verify(path string, check func(Tx, []string) error) error {
	f, err := open(path, true)
	if err != nil {
		return err
	}
	err = guard(func() error {
		return f.db.View(func(tx *bbolt.Tx) error {
			var tables []string
			err := tx.ForEach(func(name []byte, table *bbolt.Bucket) error {
				tables = append(tables, string(name))
				return table.ForEach(func(_, _ []byte) error { return nil })
			})
			return cmp.Or(err, check(&fileTx{tx: tx}, tables))
		})
	})
	return errors.Join(err, f.Close())
}

// guard turns the ways in which bbolt meets a damaged file, a panic or a fault in its memory map, into an error.
func guard(use func() error) (err error) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("it is damaged: %v", cause)
		}
	}()
	return use()
}

func (f *file) View(read func(Tx) error) error {
	return guard(func() error {
		return f.db.View(func(tx *bbolt.Tx) error { return read(&fileTx{tx: tx}) })
	})
}

func (f *file) Update(write func(Tx) error) error {
	return guard(func() error {
		return f.db.Update(func(tx *bbolt.Tx) error {
			t := &fileTx{tx: tx}
			err := write(t)
			return cmp.Or(err, t.err)
		})
	})
}

func (f *file) Used() (used int64) {
	_ = f.db.View(func(tx *bbolt.Tx) error { // it fails only once the file is closed
		used = tx.Size() - int64(f.db.Stats().FreeAlloc)
		return nil
	})
	return used
}

func (f *file) Close() error { return f.db.Close() }

type fileTx struct {
	tx *bbolt.Tx
	// err is from the first write that failed.
	err error
}

func (t *fileTx) Get(table, key string) []byte {
	if bucket := t.tx.Bucket([]byte(table)); bucket != nil {
		return bucket.Get([]byte(key))
	}
	return nil
}

func (t *fileTx) Put(table, key string, value []byte) {
	t.write(table, func(bucket *bbolt.Bucket) error { return bucket.Put([]byte(key), value) })
}

func (t *fileTx) Delete(table, key string) {
	t.write(table, func(bucket *bbolt.Bucket) error { return bucket.Delete([]byte(key)) })
}

func (t *fileTx) write(table string, change func(*bbolt.Bucket) error) {
	bucket, err := t.tx.CreateBucketIfNotExists([]byte(table))
	if err == nil {
		bucket.FillPercent = fill
		err = change(bucket)
	}
	t.err = cmp.Or(t.err, err)
}

func (t *fileTx) Ascend(table, from, to string) iter.Seq2[string, []byte] {
	return func(yield func(string, []byte) bool) {
		bucket := t.tx.Bucket([]byte(table))
		if bucket == nil {
			return
		}
		cursor := bucket.Cursor()
		for key, value := cursor.Seek([]byte(from)); key != nil && string(key) < to; key, value = cursor.Next() {
			if !yield(string(key), value) {
				return
			}
		}
	}
}

func (t *fileTx) Descend(table, from, to string) iter.Seq2[string, []byte] {
	return func(yield func(string, []byte) bool) {
		bucket := t.tx.Bucket([]byte(table))
		if bucket == nil {
			return
		}
		cursor := bucket.Cursor()
		last := cursor.Prev
		if beyond, _ := cursor.Seek([]byte(to)); beyond == nil {
			last = cursor.Last
		}
		for key, value := last(); key != nil && string(key) >= from; key, value = cursor.Prev() {
			if !yield(string(key), value) {
				return
			}
		}
	}
}
