package main

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"

	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
	"github.com/google/go-containerregistry/pkg/v1/validate"
)

func TestArchiveLoadsAndIsReproducible(t *testing.T) {
	dir := t.TempDir()
	o := options{binary: filepath.Join(dir, "driftd"), arch: "arm64", name: "registry.example.com/driftd:v1"}
	if err := os.WriteFile(o.binary, []byte("a program"), 0o755); err != nil {
		t.Fatal(err)
	}
	var builds [2][]byte
	for i, file := range []string{"first.tar", "new/second.tar"} {
		o.output = filepath.Join(dir, file)
		err := run(o)
		if err == nil {
			builds[i], err = os.ReadFile(o.output)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	if !bytes.Equal(builds[0], builds[1]) {
		t.Error("two builds differ")
	}

	tag, err := name.NewTag(o.name)
	if err != nil {
		t.Fatal(err)
	}
	image, err := tarball.ImageFromPath(o.output, &tag)
	if err != nil {
		t.Fatal(err)
	}
	if err := validate.Image(image); err != nil {
		t.Error(err)
	}
	if config, err := image.ConfigFile(); err != nil || config.Platform().String() != "linux/arm64" {
		t.Errorf("config = %+v, %v; want one for linux/arm64", config, err)
	}
}

func TestArchiveHasTheNameThatAKubeletAsksFor(t *testing.T) {
	for given, want := range map[string]string{
		"driftd:v1":                      "docker.io/library/driftd:v1",
		"platform/driftd":                "docker.io/platform/driftd:latest",
		"localhost/driftd:v1":            "localhost/driftd:v1",
		"registry.example.com/driftd:v1": "registry.example.com/driftd:v1",
	} {
		tag, err := name.NewTag(given)
		if err != nil {
			t.Fatal(err)
		}
		content, err := archive(empty.Image, tag)
		if err != nil {
			t.Fatal(err)
		}
		if !bytes.Contains(content, []byte(`"io.containerd.image.name":"`+want+`"`)) {
			t.Errorf("the archive of %s is not named %s", given, want)
		}
	}
}
