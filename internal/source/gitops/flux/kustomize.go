package flux

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"path"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/types"

	"github.com/driftd/driftd/internal/source/gitops/build"
	"github.com/driftd/driftd/internal/source/kustomize"
	"github.com/driftd/driftd/pkg/manifest"
)

// kustomize builds dir, with the Kustomization's own settings added to the folder's kustomization.
func (b *builder) kustomize(ctx context.Context, from *artifact, dir string) (err error) {
	var resources []string
	generated := build.FindKustomization(from.Inputs, dir) == ""
	if generated {
		resources, err = listResources(from, dir)
		if err != nil {
			return err
		}
	}
	components := slices.DeleteFunc(slices.Clone(b.spec.Components), func(component string) bool {
		_, err := from.Stat(path.Join(dir, component))
		return b.spec.IgnoreMissingComponents && errors.Is(err, fs.ErrNotExist)
	})
	edit := func(k *types.Kustomization) error {
		k.Resources = append(k.Resources, resources...)
		// Kustomize refuses an empty kustomization. These are the settings with which Flux avoids one.
		switch {
		case len(k.Resources) > 0:
		case generated:
			k.Namespace = "_placeholder"
		default:
			k.BuildMetadata = []string{types.OriginAnnotations}
		}
		k.Components = append(k.Components, components...)
		b.spec.applyTo(k, func() bool { return b.runningController(ctx).mergesImages() })
		return nil
	}
	built := from.Kustomize(ctx, kustomize.Options{Dir: dir, Edit: edit, AnyFile: true, Lenient: true, Sent: true})
	if generated && len(built.Errors) == 1 && isOfWholeKustomization(built.Errors[0]) {
		return b.explainGenerated(from, dir, resources, built.Errors[0])
	}
	b.Result.Add(built)
	return nil
}

func isOfWholeKustomization(err *manifest.Error) bool {
	return err.Reason == manifest.ReasonKustomize && err.Source.Line == 0 &&
		!errors.Is(err, manifest.ErrNotBuilt) && !build.IsTransient(err)
}

var errNotManifest = errors.New(
	"not a manifest, so Flux cannot build its folder: list it in .sourceignore, or add a kustomization")

// explainGenerated restates an error that points to a kustomization which Flux generates, and so nobody can open.
func (b *builder) explainGenerated(from *artifact, dir string, resources []string, err *manifest.Error) error {
	for _, resource := range resources {
		if file := path.Join(dir, resource); build.IsFile(from.Inputs, file) {
			for _, skipped := range from.Parse(file).Skipped {
				if skipped.Object == nil && !skipped.Unread {
					return &manifest.Error{Source: skipped.Source, Reason: err.Reason, Err: errNotManifest}
				}
			}
		}
	}
	cause, _, _ := strings.Cut(err.Err.Error(), "; for more, run ")
	return b.App.Errorf(err.Reason, "spec.path", "%s", cause)
}

// listResources finds what Flux lists for a folder with no kustomization: each
// YAML file at any depth, except that a folder with a kustomization is listed whole.
func listResources(from *artifact, dir string) (resources []string, _ error) {
	err := build.Walk(from.Inputs, dir, func(file string, entry fs.DirEntry) error {
		relative := "./" + strings.TrimPrefix(file, dir+"/")
		if entry.IsDir() {
			kustomization := build.FindKustomization(from.Inputs, file)
			if kustomization == "" {
				return nil
			}
			if omitted, err := from.omits(kustomization); omitted || err != nil {
				return err
			}
			resources = append(resources, relative)
			return fs.SkipDir
		}
		if ext := path.Ext(file); ext != ".yaml" && ext != ".yml" {
			return nil
		}
		has, err := from.has(file, entry)
		if has {
			resources = append(resources, relative)
		}
		return err
	})
	return resources, err
}

//nolint:staticcheck // Flux's v1beta2 still has the deprecated kinds of patch.
func (s *spec) applyTo(k *types.Kustomization, mergesImages func() bool) {
	k.Namespace = cmp.Or(s.TargetNamespace, k.Namespace)
	k.NamePrefix = cmp.Or(s.NamePrefix, k.NamePrefix)
	k.NameSuffix = cmp.Or(s.NameSuffix, k.NameSuffix)
	for _, p := range s.Patches {
		k.Patches = append(k.Patches, types.Patch{Patch: p.Patch, Target: p.Target})
	}
	for _, p := range s.PatchesStrategicMerge {
		k.PatchesStrategicMerge = append(k.PatchesStrategicMerge, types.PatchStrategicMerge(p))
	}
	for _, p := range s.PatchesJSON6902 {
		k.PatchesJson6902 = append(k.PatchesJson6902, types.Patch{Patch: string(p.Patch), Target: p.Target})
	}
	for _, image := range s.Images {
		i := slices.IndexFunc(k.Images, func(other types.Image) bool { return other.Name == image.Name })
		if i < 0 {
			k.Images = append(k.Images, image)
			continue
		}
		if !mergesImages() {
			k.Images[i] = image
			continue
		}
		k.Images[i].NewName = cmp.Or(image.NewName, k.Images[i].NewName)
		if image.NewTag != "" || image.Digest != "" { // either one replaces both
			k.Images[i].NewTag, k.Images[i].Digest = image.NewTag, image.Digest
		}
	}
	if len(s.BuildMetadata) > 0 {
		k.BuildMetadata = s.BuildMetadata
	}
}
