package files

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"
	"testing"

	"sigs.k8s.io/kustomize/api/types"

	"github.com/driftd/driftd/internal/source/kustomize"
	"github.com/driftd/driftd/pkg/manifest"
)

func inputsOf(dir string) *Inputs {
	return NewInputs(dir, func(rel string) string { return "repo/" + rel })
}

func listing(resources ...string) kustomize.Options {
	return kustomize.Options{Dir: "app", AnyFile: true, Edit: func(k *types.Kustomization) error {
		k.Resources = append(k.Resources, resources...)
		return nil
	}}
}

func TestEditedKustomization(t *testing.T) {
	dir := t.TempDir()
	write(t, dir+"/app/a.yaml", configMaps("a"))
	write(t, dir+"/shared/b.yaml", configMaps("b"))
	expect(t, inputsOf(dir).Kustomize(t.Context(), listing()), "")

	in := inputsOf(dir)
	s := expect(t, in.Kustomize(t.Context(), listing("a.yaml", "../shared/b.yaml")), "a b")
	if o := s.Objects[1]; o.Source.File != "repo/shared/b.yaml" || o.Source.Line == 0 || o.Origin().File != resolved(dir+"/shared/b.yaml") {
		t.Errorf("the source is %s, and the origin %v", o.Source, o.Origin())
	}
	if files := in.Files(); !slices.Equal(files, []string{"app/a.yaml", "shared/b.yaml"}) || in.Changed() {
		t.Errorf("it read %v, or they have changed", files)
	}
	write(t, dir+"/app/kustomization.yml", "namePrefix: x-\nresources: [a.yaml]\n")
	if !in.Changed() {
		t.Error("a new kustomization is no change")
	}
	expect(t, inputsOf(dir).Kustomize(t.Context(), listing("../shared/b.yaml")), "x-a x-b")
}

func TestNoPathLeavesTheRepository(t *testing.T) {
	dir := t.TempDir()
	write(t, dir+"/outside/kustomization.yaml", "resources: [a.yaml]")
	write(t, dir+"/outside/a.yaml", configMaps("a"))
	write(t, dir+"/repo/app/patcher.yaml", "{apiVersion: builtin, kind: PatchTransformer, metadata: {name: p}, path: link/a.yaml}")
	link(t, dir+"/outside", dir+"/repo/app/link")
	transformer := kustomize.Options{Dir: "app", AnyFile: true, Edit: func(k *types.Kustomization) error {
		k.Transformers = []string{"patcher.yaml"}
		return nil
	}}
	for i, k := range []kustomize.Options{
		listing("../../outside"), listing("../../outside/a.yaml"), listing(dir + "/outside/a.yaml"), listing("link"), listing("link/a.yaml"),
		listing("../../absent"), transformer, {Dir: "app/link"}, {Dir: "../outside"},
	} {
		if s := inputsOf(dir+"/repo").Kustomize(t.Context(), k); len(s.Errors) != 1 || !errors.Is(s.Errors[0], manifest.ErrOutside) || len(s.Objects) > 0 {
			t.Errorf("case %d: %s", i, render(s))
		}
	}
	if _, err := inputsOf(dir + "/repo").ReadFile("app/link/a.yaml"); !errors.Is(err, manifest.ErrOutside) {
		t.Errorf("a read through a link: %v", err)
	}
}

func TestView(t *testing.T) {
	dir := t.TempDir()
	write(t, dir+"/real/a.yaml", configMaps("a"))
	in := inputsOf(dir)
	view := NewView(map[string]File{
		"app/deep/copy.yaml":     {In: in, Path: "real/a.yaml"},
		"app/kustomization.yaml": {In: in, Path: "made-up.yaml", Data: []byte("resources: [deep/copy.yaml]")},
	})
	if s := expect(t, view.Kustomize(t.Context(), kustomize.Options{Dir: "app"}), "a"); s.Objects[0].Source.File != "repo/real/a.yaml" {
		t.Errorf("the source is %s", s.Objects[0].Source)
	}
	if entries, err := view.ReadDir("app"); err != nil || len(entries) != 2 || !entries[0].IsDir() {
		t.Errorf("the listing is %v, %v", entries, err)
	}
	if write(t, dir+"/real/a.yaml", configMaps("b")); !in.Changed() {
		t.Error("the view's read was not recorded")
	}
}

// A custom schema is a global of kustomize's. Here it makes a list merge that is otherwise replaced.
func TestParallelBuildsKeepTheirOwnSchema(t *testing.T) {
	const widget = "{apiVersion: example.com/v1, kind: Widget, metadata: {name: w}, items2: [{name: %s}]}"
	dir := t.TempDir()
	write(t, dir+"/w.yaml", strings.Replace(widget, "%s", "old", 1))
	write(t, dir+"/patch.yaml", strings.Replace(widget, "%s", "new", 1))
	write(t, dir+"/schema.json", `{"definitions": {"Widget": {
		"x-kubernetes-group-version-kind": [{"group": "example.com", "version": "v1", "kind": "Widget"}],
		"properties": {"items2": {"type": "array", "items": {"type": "object"},
			"x-kubernetes-patch-strategy": "merge", "x-kubernetes-patch-merge-key": "name"}}}}}`)
	const plain = "resources: [../w.yaml]\npatches: [{path: ../patch.yaml}]\n"
	write(t, dir+"/plain/kustomization.yaml", plain)
	write(t, dir+"/custom/kustomization.yaml", plain+"openapi: {path: ../schema.json}\n")
	var builds sync.WaitGroup
	for _, name := range []string{"plain", "custom", "plain", "plain"} {
		builds.Go(func() {
			s := inputsOf(dir).Kustomize(t.Context(), kustomize.Options{Dir: name, AnyFile: true})
			if len(s.Objects) != 1 || strings.Contains(string(s.Objects[0].JSON()), "old") != (name == "custom") {
				t.Errorf("%s: %s", name, render(s))
			}
		})
	}
	builds.Wait()
}

func TestWatcherReturnsWhatChanged(t *testing.T) {
	dir := t.TempDir()
	write(t, dir+"/a/a.yaml", configMaps("a"))
	write(t, dir+"/b/b.yaml", configMaps("b"))
	file, folder := inputsOf(dir), inputsOf(dir)
	expect(t, file.Parse("a/a.yaml"), "a")
	_, err := folder.ReadDir("b")
	must(t, err)
	w := NewWatcher()
	defer w.Close()

	write(t, dir+"/b/new.yaml", configMaps("new"))
	if changed := w.Wait(t.Context(), []*Inputs{file, folder}); !slices.Equal(changed, []*Inputs{folder}) {
		t.Errorf("after a new file, %d inputs have changed", len(changed))
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if changed := w.Wait(ctx, []*Inputs{file}); changed != nil {
		t.Errorf("after the end, %d inputs have changed", len(changed))
	}
}

func TestOverlayAndWithJSON(t *testing.T) {
	dir := t.TempDir()
	write(t, dir+"/k/kustomization.yaml", "resources: [a.yaml]")
	write(t, dir+"/k/a.yaml", configMaps("a"))
	write(t, dir+"/web.yaml", configMaps("b"))
	overlay := map[string][]byte{resolved(dir + "/k/a.yaml"): []byte(configMaps("edited")), resolved(dir + "/web.yaml"): []byte(webDeployment)}
	web := expect(t, newLoader(t, Options{Paths: []string{dir}, Overlay: overlay}).Load(), "edited web").Objects[1]

	renamed, err := web.WithJSON([]byte(strings.ReplaceAll(string(web.JSON()), `"web"`, `"shop"`)))
	must(t, err)
	if at := renamed.Locate(strings.Fields("spec template spec containers 0 image")).String(); renamed.Name != "shop" || at != "web.yaml:10" {
		t.Errorf("%s has its image at %s", renamed.Name, at)
	}
}

func TestLenientDropsUnknownKeys(t *testing.T) {
	dir := t.TempDir()
	write(t, dir+"/a.yaml", configMaps("a"))
	write(t, dir+"/kustomization.yaml", "resources: [a.yaml]\nprune: true\n")
	expect(t, inputsOf(dir).Kustomize(t.Context(), kustomize.Options{Dir: "."}), "!"+manifest.ReasonKustomize)
	expect(t, inputsOf(dir).Kustomize(t.Context(), kustomize.Options{Dir: ".", Lenient: true}), "a")
}
