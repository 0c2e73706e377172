package adopt

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/driftd/driftd/internal/cluster/discovery"
	"github.com/driftd/driftd/internal/fields"
	"github.com/driftd/driftd/internal/report"
	"github.com/driftd/driftd/internal/secret"
	"github.com/driftd/driftd/internal/write/yamledit"
	"github.com/driftd/driftd/pkg/compare"
	"github.com/driftd/driftd/pkg/informer"
	"github.com/driftd/driftd/pkg/object"
)

// createAll gives each undeclared object a new file, or a refusal.
func (p *Plan) createAll(ctx context.Context) {
	kindOf := func(o *report.Object) schema.GroupVersionKind {
		return schema.FromAPIVersionAndKind(o.APIVersion, o.Kind)
	}
	kinds := sets.New[schema.GroupVersionKind]()
	for _, o := range p.options.Undeclared {
		kinds.Insert(kindOf(o))
	}
	view := p.options.Cluster.Discovery.View(func() {})
	defer view.Close()
	view.Update(ctx, discovery.Interest{Kinds: kinds.UnsortedList()})
	for _, o := range p.options.Undeclared {
		file, err := p.create(ctx, o, view.Lookup(kindOf(o)))
		p.Outcomes = append(p.Outcomes, Outcome{ID: o.ID(), File: file, Refusal: err})
	}
}

// create adds an object's file to p.created, and lists it in its folder's kustomization, if there is one.
func (p *Plan) create(ctx context.Context, o *report.Object, kind discovery.Kind) (path string, err error) {
	in := compare.Input{ID: o.ID(), APIVersion: o.APIVersion, Schema: kind.Schema, ServerMinor: kind.ServerMinor}
	if secret.Is(in.ID) {
		return "", errSecret
	}
	if err := cmp.Or(context.Cause(ctx), kind.Err); err != nil && !errors.Is(err, informer.ErrPending) {
		return "", err
	}
	in.Live, err = p.options.Cluster.Client.Get(ctx, kind.Resource, o.Namespace, o.Name)
	if err != nil || in.Live == nil {
		return "", cmp.Or(err, errors.New("it has been deleted"))
	}
	content, err := cleanManifest(in)
	if err != nil {
		return "", err
	}
	gvk := schema.FromAPIVersionAndKind(in.APIVersion, in.ID.Kind)
	if _, masked := p.options.Secrets.MaskObject(gvk, runtime.DeepCopyJSON(content)); masked {
		return "", errHidden
	}
	text, err := yamledit.Marshal(content)
	if err != nil {
		return "", err
	}
	dir := p.folderFor(in.ID)
	if dir == "" {
		return "", errors.New("a new file needs a folder among the paths")
	}
	path = p.freePath(dir, in.ID)
	if err := p.boundary.check(path); err != nil {
		return "", err
	}
	if kustomization := kustomizationIn(dir); kustomization != "" {
		w := p.newWorkspace(p.created)
		if err := addResource(w, kustomization, filepath.Base(path), in.ID); err != nil {
			return "", err
		}
		created, err := w.result()
		if err != nil {
			return "", err
		}
		p.created = created
	}
	p.created[path], p.newObjects = text, append(p.newObjects, in)
	return path, nil
}

// cleanManifest returns a live object without its status, defaults, allocations and bookkeeping.
func cleanManifest(in compare.Input) (map[string]any, error) {
	live, err := object.Decode(in.Live.Body)
	if err != nil {
		return nil, err
	}
	name := map[string]any{"name": in.ID.Name}
	if in.ID.Namespace != "" {
		name["namespace"] = in.ID.Namespace
	}
	least := map[string]any{"apiVersion": in.APIVersion, "kind": in.ID.Kind, "metadata": name}
	metadata := with(name, "labels", fields.AsMap(live["metadata"])["labels"])
	annotations := copyOf(fields.At[any](live, "metadata.annotations"))
	delete(annotations, corev1.LastAppliedConfigAnnotation)
	if len(annotations) > 0 {
		metadata["annotations"] = annotations
	}
	maps.Copy(live, with(least, "metadata", metadata))
	return simplest(in, least, live), nil
}

// folderFor returns the folder that declares the most objects in the same namespace, or else the first that was given.
func (p *Plan) folderFor(id object.ID) string {
	folders := p.boundary.folders
	if len(folders) == 0 {
		return ""
	}
	counts := map[string]int{}
	for key, d := range p.declared.objects {
		dir := d.folder()
		isRead := key.application != "" || slices.ContainsFunc(folders,
			func(folder string) bool { return isInside(folder, dir) })
		if isRead && (d.Namespace == id.Namespace || d.Namespace == "" && d.policy.Namespace == id.Namespace) {
			counts[dir]++
		}
	}
	best := folders[0]
	for _, dir := range slices.Sorted(maps.Keys(counts)) {
		if counts[dir] > counts[best] {
			best = dir
		}
	}
	return best
}

var unsafeInFileName = regexp.MustCompile(`[^a-z0-9.-]+`)

// freePath returns KIND-NAME.yaml in dir, with a number if that is taken.
func (p *Plan) freePath(dir string, id object.ID) string {
	const longest = 200
	name := unsafeInFileName.ReplaceAllString(strings.ToLower(id.Kind+"-"+id.Name), "-")
	name = filepath.Join(dir, name[:min(len(name), longest)])
	for n, path := 2, name+".yaml"; ; n, path = n+1, fmt.Sprintf("%s-%d.yaml", name, n) {
		// Any other error will show when the file is written.
		if _, err := os.Lstat(path); err != nil && (p.created[path] == nil || !errors.Is(err, fs.ErrNotExist)) {
			return path
		}
	}
}

// transformers are the keys of a kustomization that change each of its resources.
var transformers = []string{"namePrefix", "nameSuffix", "commonLabels", "labels", "commonAnnotations"}

func addResource(w *workspace, kustomization, file string, id object.ID) error {
	d, err := w.kustomization(kustomization)
	if err != nil {
		return err
	}
	content := d.Value()
	for _, key := range transformers {
		if content[key] != nil {
			return fmt.Errorf("the kustomization's %s would change it", key)
		}
	}
	namespace := fields.AsString(content["namespace"])
	if namespace != "" && id.Namespace != "" && namespace != id.Namespace {
		return fmt.Errorf("the kustomization would move it to the namespace %s", namespace)
	}
	_, err = d.set(with(content, "resources", append(slices.Clip(fields.AsList(content["resources"])), file)))
	return err
}

// checkCreated loads the files from disk, and requires that each new object is declared and in sync, and that
// all else is as it was.
func (p *Plan) checkCreated(ctx context.Context) error {
	next, err := p.load(ctx, nil)
	if err == nil {
		err = p.declared.newError(next)
	}
	if err != nil {
		return err
	}
	for _, in := range p.newObjects {
		found := false
		for key, d := range next.objects {
			if key.ID != in.ID {
				continue
			}
			in.Desired, found = d.JSON(), true
			result, err := p.options.Comparator.Compare(in)
			if err != nil || len(result.Findings)+len(result.Problems) > 0 {
				return fmt.Errorf("%s would differ from the cluster once its new file is built", in.ID)
			}
			delete(next.objects, key)
		}
		if !found {
			return fmt.Errorf("the new file for %s would not be read, or would be renamed", in.ID)
		}
	}
	return p.harm(p.declared, next)
}
