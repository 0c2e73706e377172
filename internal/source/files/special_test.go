//go:build unix

package files

import (
	"os"
	"syscall"
	"testing"

	"github.com/driftd/driftd/pkg/manifest"
)

func TestFIFOInAFolder(t *testing.T) {
	dir := t.TempDir()
	write(t, dir+"/a.yaml", configMaps("a"))
	must(t, syscall.Mkfifo(dir+"/pipe.yaml", 0o644))
	if s := expect(t, loaderOf(t, dir).Load(), "a"); len(s.Skipped) != 1 {
		t.Errorf("the pipe is not listed:\n%s", render(s))
	}
	write(t, dir+"/kustomization.yaml", "resources: [pipe.yaml]\n")
	expect(t, loaderOf(t, dir).Load(), "!"+manifest.ReasonUnreadable)
}

// That is what a shell makes of <(helm template).
func TestFIFOAsThePath(t *testing.T) {
	pipe := t.TempDir() + "/63"
	must(t, syscall.Mkfifo(pipe, 0o644))
	written := make(chan error)
	go func() { written <- os.WriteFile(pipe, []byte(configMaps("a")), 0) }()
	l := loaderOf(t, pipe)
	expect(t, l.Load(), "a")
	must(t, <-written)
	expect(t, l.Load(), "a")
}
