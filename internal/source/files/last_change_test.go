package files

import (
	"os"
	"path"
	"testing"
	"time"
)

func TestObjectsOfOneFileOrBuildShareItsTime(t *testing.T) {
	const other = "{apiVersion: v1, kind: ConfigMap, metadata: {name: a}}"
	dir := t.TempDir()
	write(t, dir+"/together/all.yaml", webDeployment+"\n---\n"+other)
	write(t, dir+"/built/kustomization.yaml", "resources: [web.yaml, other.yaml]\n")
	for _, folder := range []string{"/apart", "/built"} {
		write(t, dir+folder+"/web.yaml", webDeployment)
		write(t, dir+folder+"/other.yaml", other)
	}
	for folder, want := range map[string]bool{"/apart": false, "/together": true, "/built": true} {
		loader, err := NewLoader(Options{Paths: []string{dir + folder}})
		if err != nil {
			t.Fatal(err)
		}
		if s := loader.Load(); len(s.Objects) != 2 || s.Objects[0].Origin().SharesFiles != want {
			t.Errorf("%s: got %+v, want SharesFiles %t", folder, s, want)
		}
	}
}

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
