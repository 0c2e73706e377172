package files

import (
	"cmp"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/resmap"
	"sigs.k8s.io/kustomize/api/resource"
	"sigs.k8s.io/kustomize/kyaml/resid"

	"github.com/driftd/driftd/pkg/manifest"
)

// collect turns kustomize's output into objects that point at their sources.
func (k *kustomizer) collect(built resmap.ResMap) *manifest.Snapshot {
	out := new(manifest.Snapshot)
	resources := built.Resources()
	if k.unsorted {
		sortAsKubectl(resources)
	}
	for _, r := range resources {
		file := k.originOf(r)
		data, err := k.read(r)
		if err != nil {
			out.Errors = append(out.Errors, manifest.Errorf(0, manifest.ReasonKustomize, "kustomize built a %s that is not valid JSON", r.GetKind()).In(k.name(file)))
			continue
		}
		p := k.parser.ParseBuilt(k.name(file), data, declaration(k.resources[k.lookups[file]], r))
		p.SetOrigin(&manifest.Origin{File: k.onDisk(cmp.Or(k.lookups[file], file)), Kustomization: k.onDisk(k.dir)})
		for _, o := range p.Objects {
			o.Unit = k.job.source(k.job.rel)
			switch skipped, encrypted := o.SkipEncrypted(); {
			case encrypted:
				out.Skipped = append(out.Skipped, skipped)
			case k.job.excludes(k.relative(file)):
				out.Skipped = append(out.Skipped, o.Skip(skipExcluded))
			default:
				out.Objects = append(out.Objects, o)
			}
		}
		out.Errors = append(out.Errors, p.Errors...)
		out.Skipped = append(out.Skipped, p.Skipped...)
	}
	// Kustomize drops these without a word.
	for _, file := range slices.Sorted(maps.Keys(k.resources)) {
		for _, s := range k.resources[file].Skipped {
			if s.IsLocalConfig() {
				out.Skipped = append(out.Skipped, s)
			}
		}
	}
	return out
}

// sortAsKubectl orders resources by kind, namespace and name. Kustomize's own sort takes quadratic time.
func sortAsKubectl(resources []*resource.Resource) {
	ids := make(map[*resource.Resource]resid.ResId, len(resources))
	for _, r := range resources {
		ids[r] = r.CurId()
	}
	slices.SortStableFunc(resources, func(x, y *resource.Resource) int {
		switch a, b := ids[x], ids[y]; {
		case a.Gvk.Equals(b.Gvk):
			return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name))
		case a.IsLessThan(b.Gvk):
			return -1
		default:
			return 1
		}
	})
}

// originOf returns the file that declares r, or the kustomization that generates it.
func (k *kustomizer) originOf(r *resource.Resource) string {
	origin, err := r.GetOrigin()
	if err != nil || origin == nil || origin.Path+origin.ConfiguredIn == "" {
		return k.top
	}
	return filepath.Join(k.dir, cmp.Or(origin.Path, origin.ConfiguredIn))
}

func (k *kustomizer) read(r *resource.Resource) ([]byte, error) {
	if !k.keepOrigin {
		if err := r.SetOrigin(nil); err != nil {
			return nil, err
		}
	}
	return r.MarshalJSON()
}

// declaration finds the object of a file that r was made from. Kustomize may
// have changed its namespace, and added to both ends of its name.
func declaration(file *manifest.Snapshot, r *resource.Resource) *manifest.Object {
	if file == nil {
		return nil
	}
	kind, namespace, name := r.GetKind(), r.GetNamespace(), r.GetName()
	candidates := slices.Clone(file.Objects)
	for _, s := range file.Skipped {
		if s.Object != nil {
			candidates = append(candidates, s.Object)
		}
	}
	var best *manifest.Object
	bestScore := -1
	for _, o := range candidates {
		if o.Kind != kind {
			continue
		}
		score := 0
		if strings.Contains(name, o.Name) {
			score = 2 * len(o.Name)
		}
		if o.Namespace == namespace {
			score++
		}
		if score > bestScore {
			best, bestScore = o, score
		}
	}
	return best
}
