package argocd

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/util/intstr"
	"sigs.k8s.io/kustomize/api/types"

	"github.com/driftd/driftd/internal/source/gitops/build"
	"github.com/driftd/driftd/internal/source/kustomize"
)

type kustomizeOptions struct {
	NamePrefix string        `json:"namePrefix"`
	NameSuffix string        `json:"nameSuffix"`
	Namespace  string        `json:"namespace"`
	Images     []string      `json:"images"`
	Patches    []types.Patch `json:"patches"`
	Replicas   []struct {
		Name  string             `json:"name"`
		Count intstr.IntOrString `json:"count"`
	} `json:"replicas"`

	CommonLabels              map[string]string `json:"commonLabels"`
	LabelWithoutSelector      bool              `json:"labelWithoutSelector"`
	LabelIncludeTemplates     bool              `json:"labelIncludeTemplates"`
	CommonAnnotations         map[string]string `json:"commonAnnotations"`
	CommonAnnotationsEnvsubst bool              `json:"commonAnnotationsEnvsubst"`

	Components              []string `json:"components"`
	IgnoreMissingComponents bool     `json:"ignoreMissingComponents"`
}

func (b *builder) kustomize(ctx context.Context, at location) error {
	if build.FindKustomization(at.Inputs, at.dir) == "" {
		return fmt.Errorf("it has settings for kustomize, but %s has no kustomization", at.Path)
	}
	o := at.Kustomize
	o.Components = slices.DeleteFunc(slices.Clone(o.Components), func(component string) bool {
		_, err := at.Stat(path.Join(at.dir, component))
		return o.IgnoreMissingComponents && errors.Is(err, fs.ErrNotExist)
	})
	edit := func(k *types.Kustomization) error {
		return o.applyTo(k, func(text string) string { return b.expand(ctx, at, text) })
	}
	// Argo CD's settings may lift the limit on files outside the folder. If they do not, nothing was deployed.
	built := at.Inputs.Kustomize(ctx, kustomize.Options{Dir: at.dir, AnyFile: true, Edit: edit})
	b.Result.Add(built)
	b.ignoreKustomizeVersion(built.Objects)
	return nil
}

// applyTo makes the changes for which Argo CD runs kustomize edit.
func (o kustomizeOptions) applyTo(k *types.Kustomization, expand func(string) string) error {
	k.NamePrefix = cmp.Or(o.NamePrefix, k.NamePrefix)
	k.NameSuffix = cmp.Or(o.NameSuffix, k.NameSuffix)
	k.Namespace = cmp.Or(o.Namespace, k.Namespace)
	k.Patches = append(k.Patches, o.Patches...)
	for _, component := range o.Components {
		if !slices.Contains(k.Components, component) {
			k.Components = append(k.Components, component)
		}
	}
	for _, image := range o.Images {
		k.Images = setImage(k.Images, expand(image))
	}
	for _, r := range o.Replicas {
		count, err := strconv.ParseInt(r.Count.String(), 10, 32)
		if err != nil {
			return fmt.Errorf("the count of replicas for %s is not a number", r.Name)
		}
		k.Replicas = slices.DeleteFunc(k.Replicas, func(other types.Replica) bool { return other.Name == r.Name })
		k.Replicas = append(k.Replicas, types.Replica{Name: r.Name, Count: count})
	}
	merge := func(into, from map[string]string, expanded bool) map[string]string {
		merged := map[string]string{}
		maps.Copy(merged, into)
		for key, value := range from {
			merged[key] = value
			if expanded {
				merged[key] = expand(value)
			}
		}
		return merged
	}
	k.CommonAnnotations = merge(k.CommonAnnotations, o.CommonAnnotations, o.CommonAnnotationsEnvsubst)
	if !o.LabelWithoutSelector {
		//nolint:staticcheck // It is the field that kustomize edit sets.
		k.CommonLabels = merge(k.CommonLabels, o.CommonLabels, true)
	} else if len(o.CommonLabels) > 0 {
		pairs := merge(nil, o.CommonLabels, true)
		k.Labels = append(k.Labels, types.Label{Pairs: pairs, IncludeTemplates: o.LabelIncludeTemplates})
	}
	return nil
}

// setImage reads [OLD=]NAME[:TAG][@DIGEST] and replaces the entry for that image. A * keeps that part of the entry.
func setImage(images []types.Image, text string) []types.Image {
	var image types.Image
	old, reference, renamed := strings.Cut(text, "=")
	if !renamed {
		reference = text
	}
	image.Name, image.Digest, _ = strings.Cut(reference, "@")
	if colon := strings.LastIndex(image.Name, ":"); colon > strings.LastIndex(image.Name, "/") {
		image.Name, image.NewTag = image.Name[:colon], image.Name[colon+1:]
	}
	if renamed {
		image.Name, image.NewName = old, image.Name
	}
	var existing types.Image
	if i := slices.IndexFunc(images, func(other types.Image) bool { return other.Name == image.Name }); i >= 0 {
		existing = images[i]
		images = slices.Delete(images, i, i+1)
	}
	keep := func(part *string, old string) {
		if *part == "*" {
			*part = old
		}
	}
	keep(&image.NewName, existing.NewName)
	keep(&image.NewTag, existing.NewTag)
	keep(&image.Digest, existing.Digest)
	images = append(images, image)
	slices.SortStableFunc(images, func(a, b types.Image) int { return cmp.Compare(a.Name, b.Name) })
	return images
}
