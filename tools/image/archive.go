package main

import (
	"archive/tar"
	"bytes"
	"encoding/json"
	"errors"
	"io"

	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/partial"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
	"github.com/google/go-containerregistry/pkg/v1/types"
)

type file struct {
	name    string
	mode    int64
	content []byte
}

// archive returns an OCI image layout as a tar file. It also has the
// manifest.json that `docker load` and `crane push` look for.
func archive(image v1.Image, tag name.Tag) ([]byte, error) {
	descriptor, descriptorErr := partial.Descriptor(image)
	manifest, manifestErr := image.RawManifest()
	config, configErr := image.RawConfigFile()
	configName, nameErr := image.ConfigName()
	layers, layersErr := image.Layers()
	if err := errors.Join(descriptorErr, manifestErr, configErr, nameErr, layersErr); err != nil {
		return nil, err
	}
	files := []file{blob(descriptor.Digest, manifest), blob(configName, config)}
	docker := tarball.Descriptor{Config: blob(configName, nil).name, RepoTags: []string{tag.String()}}
	for _, layer := range layers {
		f, err := layerBlob(layer)
		if err != nil {
			return nil, err
		}
		files, docker.Layers = append(files, f), append(docker.Layers, f.name)
	}

	descriptor.Annotations = map[string]string{
		"org.opencontainers.image.ref.name": tag.TagStr(),
		"io.containerd.image.name":          fullName(tag),
	}
	index, indexErr := json.Marshal(v1.IndexManifest{
		SchemaVersion: 2, MediaType: types.OCIImageIndex, Manifests: []v1.Descriptor{*descriptor},
	})
	dockerIndex, dockerErr := json.Marshal(tarball.Manifest{docker})
	if err := errors.Join(indexErr, dockerErr); err != nil {
		return nil, err
	}
	return tarOf(append(files,
		file{"oci-layout", 0o644, []byte(`{"imageLayoutVersion":"1.0.0"}`)},
		file{"index.json", 0o644, index},
		file{"manifest.json", 0o644, dockerIndex},
	)...)
}

// fullName returns the name under which a kubelet asks for the image. containerd imports a name as it is written.
func fullName(tag name.Tag) string {
	if tag.RegistryStr() == name.DefaultRegistry {
		return "docker.io/" + tag.RepositoryStr() + ":" + tag.TagStr()
	}
	return tag.Name()
}

func blob(digest v1.Hash, content []byte) file {
	return file{"blobs/" + digest.Algorithm + "/" + digest.Hex, 0o644, content}
}

func layerBlob(layer v1.Layer) (file, error) {
	digest, err := layer.Digest()
	if err != nil {
		return file{}, err
	}
	compressed, err := layer.Compressed()
	if err != nil {
		return file{}, err
	}
	content, err := io.ReadAll(compressed)
	return blob(digest, content), errors.Join(err, compressed.Close())
}

func tarOf(files ...file) ([]byte, error) {
	var out bytes.Buffer
	w := tar.NewWriter(&out)
	for _, f := range files {
		if err := w.WriteHeader(&tar.Header{Name: f.name, Mode: f.mode, Size: int64(len(f.content))}); err != nil {
			return nil, err
		}
		if _, err := w.Write(f.content); err != nil {
			return nil, err
		}
	}
	err := w.Close()
	return out.Bytes(), err
}
