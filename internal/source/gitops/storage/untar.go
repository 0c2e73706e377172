package storage

import (
	"archive/tar"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
)

// limits bound what one artifact may unpack to.
type limits struct {
	bytes int64
	// entries counts files and folders.
	entries int
}

var defaultLimits = limits{bytes: 512 << 20, entries: 100_000}

// unpacker writes the entries of one archive beneath a folder.
type unpacker struct {
	root *os.Root
	limits
	// written is in bytes, and made has each file and folder.
	written int64
	made    map[string]bool
}

// untar unpacks a gzipped tar archive into an empty folder. Like Flux, it takes only files and folders.
func untar(packed io.Reader, dir string, limits limits) error {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer func() { _ = root.Close() }()
	plain, err := gzip.NewReader(packed)
	if err != nil {
		return fmt.Errorf("it is not a gzipped tar archive: %w", err)
	}
	// This bounds the headers, which are written nowhere.
	bounded := &io.LimitedReader{R: plain, N: 2 * limits.bytes}
	entries, u := tar.NewReader(bounded), &unpacker{root: root, limits: limits, made: map[string]bool{".": true}}
	for {
		header, err := entries.Next()
		switch {
		case bounded.N == 0:
			return u.tooLarge()
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return fmt.Errorf("it is not a gzipped tar archive: %w", err)
		}
		if err := u.unpack(header, entries); err != nil {
			return err
		}
	}
}

func (u *unpacker) unpack(header *tar.Header, content io.Reader) error {
	name := path.Clean(header.Name)
	switch {
	case header.Typeflag == tar.TypeXGlobalHeader:
		return nil
	case !filepath.IsLocal(name):
		return fmt.Errorf("the path %.200q leads out of it", header.Name)
	case header.Typeflag != tar.TypeReg && header.Typeflag != tar.TypeDir:
		return fmt.Errorf("%.200q is a link or a special file", header.Name)
	case header.Size > u.bytes-u.written:
		return u.tooLarge()
	}
	for entry := name; !u.made[entry]; entry = path.Dir(entry) {
		u.made[entry] = true
		if len(u.made) > u.entries {
			return fmt.Errorf("it is too large: it has more than %d files and folders", u.entries)
		}
	}
	if header.Typeflag == tar.TypeDir {
		return u.root.MkdirAll(name, 0o700)
	}
	u.written += header.Size
	return u.writeFile(name, content)
}

func (u *unpacker) writeFile(name string, content io.Reader) error {
	if err := u.root.MkdirAll(path.Dir(name), 0o700); err != nil {
		return err
	}
	file, err := u.root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, content)
	return errors.Join(err, file.Close())
}

func (u *unpacker) tooLarge() error {
	return fmt.Errorf("it is too large: it unpacks to more than %d MiB", u.bytes>>20)
}
