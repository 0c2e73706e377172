// Command image wraps the static driftd binary in a container image, with no
// base image and no Docker daemon. The same binary always gives the same bytes.
package main

import (
	"bytes"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
	"github.com/google/go-containerregistry/pkg/v1/types"
)

type options struct {
	binary, arch, name, version, commit, output string
}

func main() {
	var o options
	flag.StringVar(&o.binary, "binary", "", "driftd, built for Linux")
	flag.StringVar(&o.arch, "arch", "amd64", "the binary's architecture")
	flag.StringVar(&o.name, "name", "driftd:dev", "the image's name and tag")
	flag.StringVar(&o.version, "version", "dev", "driftd's version")
	flag.StringVar(&o.commit, "commit", "unknown", "driftd's commit")
	flag.StringVar(&o.output, "output", "driftd-image.tar", "the archive to write")
	flag.Parse()
	if err := run(o); err != nil {
		fmt.Fprintln(os.Stderr, "image:", err)
		os.Exit(1)
	}
}

func run(o options) error {
	tag, err := name.NewTag(o.name)
	if err != nil {
		return fmt.Errorf("-name: %w", err)
	}
	image, err := assemble(o)
	if err != nil {
		return err
	}
	content, err := archive(image, tag)
	if err != nil {
		return err
	}
	digest, err := image.Digest()
	err = errors.Join(err, os.MkdirAll(filepath.Dir(o.output), 0o755), os.WriteFile(o.output, content, 0o644))
	if err != nil {
		return err
	}
	fmt.Printf("%s: %s for linux/%s, %d MiB, %s\n", o.output, o.name, o.arch, len(content)>>20, digest)
	return nil
}

func assemble(o options) (v1.Image, error) {
	binary, err := os.ReadFile(o.binary)
	if err != nil {
		return nil, err
	}
	root, err := tarOf(file{"driftd", 0o755, binary})
	if err != nil {
		return nil, err
	}
	open := func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(root)), nil }
	layer, err := tarball.LayerFromOpener(open, tarball.WithMediaType(types.OCILayer), tarball.WithCompressedCaching)
	if err != nil {
		return nil, err
	}
	image := mutate.ConfigMediaType(mutate.MediaType(empty.Image, types.OCIManifestSchema1), types.OCIConfigJSON)
	image, err = mutate.ConfigFile(image, &v1.ConfigFile{
		OS: "linux", Architecture: o.arch,
		RootFS: v1.RootFS{Type: "layers"},
		Config: v1.Config{
			Entrypoint:   []string{"/driftd"},
			User:         "65532:65532",
			ExposedPorts: map[string]struct{}{"8080/tcp": {}},
			Labels: map[string]string{
				"org.opencontainers.image.title":    "driftd",
				"org.opencontainers.image.licenses": "Apache-2.0",
				"org.opencontainers.image.version":  o.version,
				"org.opencontainers.image.revision": o.commit,
			},
		},
	})
	if err != nil {
		return nil, err
	}
	return mutate.AppendLayers(image, layer)
}
