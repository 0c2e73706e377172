package manifest

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"os"
	"syscall"
)

var errIrregular = errors.New("not a regular file")

// ReadFile reads a regular file or a pipe, up to the size limit of a manifest. Its error is an *Error.
func ReadFile(path string) ([]byte, error) {
	if info, err := os.Stat(path); err != nil || info.Mode()&fs.ModeNamedPipe == 0 {
		return ReadRegularFile(path)
	}
	pipe, err := os.Open(path)
	if err != nil {
		return nil, Unreadable(err).In(path)
	}
	defer func() { _ = pipe.Close() }()
	return ReadAll(path, pipe)
}

// ReadRegularFile is ReadFile for a caller that must not wait: it refuses a pipe.
func ReadRegularFile(path string) ([]byte, error) {
	f, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, Unreadable(err).In(path)
	}
	defer func() { _ = f.Close() }()
	info, err := f.Stat()
	switch {
	case err != nil:
		return nil, Unreadable(err).In(path)
	case !info.Mode().IsRegular():
		return nil, Unreadable(errIrregular).In(path)
	case info.Size() > maxFileSize:
		return nil, tooLarge().In(path)
	}
	return readAll(path, f, info.Size())
}

// ReadAll reads a stream, up to the size limit of a manifest. Its error is an *Error with that name as its source.
func ReadAll(name string, r io.Reader) ([]byte, error) { return readAll(name, r, 0) }

func readAll(name string, r io.Reader, size int64) ([]byte, error) {
	buffer := bytes.NewBuffer(make([]byte, 0, size+bytes.MinRead))
	if _, err := buffer.ReadFrom(io.LimitReader(r, maxFileSize+1)); err != nil {
		return nil, Unreadable(err).In(name)
	}
	if buffer.Len() > maxFileSize {
		return nil, tooLarge().In(name)
	}
	return buffer.Bytes(), nil
}

// Unreadable returns the Error for a failed read. The caller has yet to fill in its file.
func Unreadable(err error) *Error {
	if known, ok := errors.AsType[*Error](err); ok {
		return &Error{Reason: known.Reason, Err: known.Err}
	}
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	return Errorf(0, ReasonUnreadable, "cannot read: %w", err)
}
