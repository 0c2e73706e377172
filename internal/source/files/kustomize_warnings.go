package files

import (
	"bytes"
	"encoding/json"
	"io"
	"log"
	"slices"
	"strconv"
	"strings"

	"sigs.k8s.io/kustomize/api/provider"
	"sigs.k8s.io/kustomize/api/types"
)

// replaceDeprecated rewrites deprecated fields into others that build the same.
// Kustomize writes a warning to standard error for each that it meets, and has
// no option against that. vars has no equivalent, so its warning remains.
//
//nolint:staticcheck // Users still write the deprecated fields.
func replaceDeprecated(spec *types.Kustomization) error {
	if len(spec.CommonLabels) > 0 {
		spec.Labels = append(spec.Labels, types.Label{Pairs: spec.CommonLabels, IncludeSelectors: true})
	}
	spec.CommonLabels = nil

	// Kustomize applies these just before the other patches.
	var patches []types.Patch
	for _, entry := range spec.PatchesStrategicMerge {
		patches = append(patches, asPatch(string(entry)))
	}
	spec.Patches, spec.PatchesStrategicMerge = append(patches, spec.Patches...), nil

	// Kustomize applies replicas, images and replacements between these patches
	// and the transformers. If there are any, a move could change the result.
	if len(spec.Replicas)+len(spec.Images)+len(spec.Replacements) > 0 {
		return nil
	}
	for i, patch := range slices.Backward(spec.PatchesJson6902) {
		config, err := json.Marshal(jsonPatchConfig{
			APIVersion: "builtin", Kind: "PatchJson6902Transformer",
			Metadata: types.ObjectMeta{Name: "patches-json6902-" + strconv.Itoa(i)},
			Target:   patch.Target, Path: patch.Path, Operations: patch.Patch,
		})
		if err != nil {
			return err
		}
		spec.Transformers = slices.Insert(spec.Transformers, 0, string(config))
	}
	spec.PatchesJson6902 = nil
	return nil
}

type jsonPatchConfig struct {
	APIVersion string           `json:"apiVersion"`
	Kind       string           `json:"kind"`
	Metadata   types.ObjectMeta `json:"metadata"`
	Target     *types.Selector  `json:"target,omitempty"`
	Path       string           `json:"path,omitempty"`
	Operations string           `json:"jsonOp,omitempty"`
}

// asPatch converts an entry of patchesStrategicMerge, which is a path unless it reads as objects.
func asPatch(entry string) types.Patch {
	if _, err := provider.NewDefaultDepProvider().GetResourceFactory().SliceFromBytes([]byte(entry)); err != nil {
		return types.Patch{Path: entry}
	}
	// Kustomize trims the space around a patch. Comments protect its indentation and its last line end.
	if strings.HasSuffix(entry, "\n") {
		entry += "#"
	}
	return types.Patch{Patch: "#\n" + entry}
}

// warningFilter drops what kustomize tells the standard logger about vars,
// which may quote a Secret's value. All other output passes.
type warningFilter struct{ output io.Writer }

func (f *warningFilter) install() {
	if f.output == nil {
		f.output = log.Writer()
		log.SetOutput(f)
	}
}

func (f *warningFilter) restore() {
	if f.output != nil {
		log.SetOutput(f.output)
	}
}

func (f *warningFilter) Write(line []byte) (int, error) {
	if bytes.Contains(line, []byte("vars that were never replaced")) || bytes.Contains(line, []byte("MakePrimitiveReplacer")) {
		return len(line), nil
	}
	return f.output.Write(line)
}
