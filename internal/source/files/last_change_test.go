package files

import (
	"os"
	"path"
	"testing"
	"time"
)

func TestLastChange(t *testing.T) {
	dir, patched := t.TempDir(), time.Now().Add(time.Hour).Truncate(time.Second)
	write(t, dir+"/built/kustomization.yaml", "resources: [web.yaml]\npatches: [{path: patch.yaml}]\n")
	write(t, dir+"/built/web.yaml", webDeployment)
	for file, want := range map[string]time.Time{
		"plain/web.yaml":   patched,
		"built/patch.yaml": patched,
		"mounted/..2026_01_05_09_30_00.123456789/web.yaml": {},
	} {
		write(t, dir+"/"+file, webDeployment)
		if err := os.Chtimes(dir+"/"+file, patched, patched); err != nil {
			t.Fatal(err)
		}
		loader, err := NewLoader(Options{Paths: []string{path.Dir(dir + "/" + file)}})
		if err != nil {
			t.Fatal(err)
		}
		if s := loader.Load(); len(s.Objects) != 1 || !s.Objects[0].LastChange().Equal(want) {
			t.Errorf("%s: got %+v, want one object that changed at %v", file, s, want)
		}
	}
}
