package storage

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

var smallLimits = limits{bytes: 64 << 10, entries: 20}

func file(name string, size int64) tar.Header {
	return tar.Header{Name: name, Typeflag: tar.TypeReg, Size: size, Mode: 0o777}
}

// plainTar fills each file with zeros.
func plainTar(t testing.TB, headers ...tar.Header) []byte {
	t.Helper()
	var out bytes.Buffer
	w := tar.NewWriter(&out)
	for _, h := range headers {
		if err := w.WriteHeader(&h); err != nil {
			t.Fatal(err)
		}
		_, _ = w.Write(make([]byte, h.Size)) // Close reports the error
	}
	if err := w.Close(); err != nil {
		t.Fatal(err)
	}
	return out.Bytes()
}

func gzipped(plain []byte) []byte {
	var out bytes.Buffer
	w, _ := gzip.NewWriterLevel(&out, gzip.BestSpeed)
	_, _ = w.Write(plain)
	_ = w.Close()
	return out.Bytes()
}

var untarCases = map[string]struct {
	headers []tar.Header
	err     string
}{
	"files and folders": {headers: []tar.Header{{Name: "./", Typeflag: tar.TypeDir}, file("./a/b/c.yaml", 10), file("d", 0)}},
	"a path upward":     {[]tar.Header{file("a/../../out", 1)}, "leads out"},
	"an absolute path":  {[]tar.Header{file("/out", 1)}, "leads out"},
	"a symbolic link":   {[]tar.Header{{Name: "a", Typeflag: tar.TypeSymlink, Linkname: ".."}, file("a/out", 1)}, "is a link"},
	"a hard link":       {[]tar.Header{{Name: "a", Typeflag: tar.TypeLink, Linkname: "../out"}}, "is a link"},
	"a pipe":            {[]tar.Header{{Name: "a", Typeflag: tar.TypeFifo}}, "special file"},
	"too many bytes":    {[]tar.Header{file("a", 40<<10), file("b", 40<<10)}, "too large"},
	"too many folders":  {[]tar.Header{file(strings.Repeat("a/", 30)+"b", 1)}, "more than 20 files"},
	"too large headers": {[]tar.Header{{Name: "a", PAXRecords: map[string]string{"comment": strings.Repeat("a", 200<<10)}}}, "too large"},
}

func TestUntar(t *testing.T) {
	for name, c := range untarCases {
		err := untarChecked(t, gzipped(plainTar(t, c.headers...)))
		if (err == nil) != (c.err == "") || err != nil && !strings.Contains(err.Error(), c.err) {
			t.Errorf("%s: got %v, want %q", name, err, c.err)
		}
	}
	if err := untarChecked(t, []byte("<html>")); err == nil {
		t.Error("a page was taken for an archive")
	}
}

func FuzzUntar(f *testing.F) {
	for _, c := range untarCases {
		if plain := plainTar(f, c.headers...); len(plain) < 8<<10 {
			f.Add(plain)
		}
	}
	f.Fuzz(func(t *testing.T, plain []byte) {
		_ = untarChecked(t, gzipped(plain)) // any error will do
	})
}

// untarChecked fails the test unless all that was written is private, plain, within the folder and within the limits.
func untarChecked(t *testing.T, packed []byte) error {
	t.Helper()
	outer := t.TempDir()
	dir := filepath.Join(outer, "dir")
	if err := os.Mkdir(dir, 0o700); err != nil {
		t.Fatal(err)
	}
	outcome := untar(bytes.NewReader(packed), dir, smallLimits)
	var size int64
	entries := 0
	err := filepath.Walk(outer, func(path string, info fs.FileInfo, err error) error {
		if err != nil || path == outer {
			return err
		}
		if !strings.HasPrefix(path+"/", dir+"/") || info.Mode()&^(fs.ModeDir|0o700) != 0 {
			t.Errorf("it wrote %s, with the mode %s", path, info.Mode())
		}
		if !info.IsDir() {
			size += info.Size()
		}
		entries++
		return nil
	})
	if size > smallLimits.bytes || entries > smallLimits.entries {
		t.Errorf("it wrote %d bytes in %d entries (%v)", size, entries, err)
	}
	return outcome
}
