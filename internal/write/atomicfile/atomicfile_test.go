package atomicfile

import (
	"errors"
	"os"
	"path/filepath"
	"testing"
)

func TestReplace(t *testing.T) {
	dir := t.TempDir()
	path, link := filepath.Join(dir, "file"), filepath.Join(dir, "link")
	one, two := []byte("one"), []byte("two")
	if err := errors.Join(Replace(path, nil, one), os.Chmod(path, 0o640), os.Symlink("file", link), Replace(link, one, two)); err != nil {
		t.Fatal(err)
	}
	if info, err := os.Lstat(path); err != nil || info.Mode() != 0o640 {
		t.Errorf("got %v, %v", info, err)
	}
	for _, stale := range [][]byte{nil, one} {
		if err := Replace(path, stale, []byte("three")); !errors.Is(err, errChanged) {
			t.Errorf("over %q: got %v", stale, err)
		}
	}
	if err := errors.Join(os.Chmod(path, 0o440), Replace(path, two, one)); err == nil {
		t.Error("a read-only file was replaced")
	}
	entries, _ := os.ReadDir(dir)
	if content, _ := os.ReadFile(path); string(content) != "two" || len(entries) != 2 {
		t.Errorf("the file has %q, and the folder %v", content, entries)
	}
}
