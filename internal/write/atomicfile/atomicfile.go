// Package atomicfile replaces files so that a reader, or a crash, sees the old content or the new one.
package atomicfile

import (
	"bytes"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

var errChanged = errors.New("it changed while driftd was working: run the command again")

// Replace gives a file new content, if it still has the old. Nil stands for no file, on either side.
// The file keeps its permissions, and a link keeps pointing to it.
func Replace(path string, old, content []byte) error {
	if err := replace(path, old, content); err != nil {
		return fmt.Errorf("write %s: %w", path, err)
	}
	return nil
}

func replace(path string, old, content []byte) error {
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		path = resolved
	}
	info, err := os.Lstat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist) && old == nil:
	case err != nil:
		return err
	case !info.Mode().IsRegular():
		return errors.New("it is not a regular file")
	case info.Mode().Perm()&0o222 == 0:
		return errors.New("it is read-only")
	default:
		if present, err := os.ReadFile(path); err != nil {
			return err
		} else if old == nil || !bytes.Equal(present, old) {
			return errChanged
		}
	}
	if content == nil {
		return os.Remove(path)
	}
	// A hidden name, so that a daemon that watches the folder does not read it.
	temporary := filepath.Join(filepath.Dir(path), ".driftd-"+rand.Text()+".tmp")
	err = write(temporary, content, info)
	if err == nil {
		err = os.Rename(temporary, path)
	}
	if err != nil {
		_ = os.Remove(temporary) // it may never have been made
	}
	return err
}

// write makes a file with the permissions and owner of another, if that is not nil.
func write(path string, content []byte, like fs.FileInfo) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	if like != nil {
		copyOwner(file, like)
		err = file.Chmod(like.Mode().Perm())
	}
	if err == nil {
		_, err = file.Write(content)
	}
	return errors.Join(err, file.Sync(), file.Close())
}
