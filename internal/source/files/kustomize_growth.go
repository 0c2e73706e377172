package files

import (
	"bytes"
	"cmp"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/resid"
	"sigs.k8s.io/kustomize/kyaml/utils"
	"sigs.k8s.io/yaml"

	"github.com/driftd/driftd/pkg/manifest"
)

// Nothing interrupts kustomize, so work that multiplies must be found before it starts.
const (
	// maxCopies is how many values may end up in one field that is copied again.
	maxCopies = 1000
	// maxTypeVisits bounds the walk through the types in a file under crds.
	maxTypeVisits = 1_000_000
)

// checkGrowth refuses a kustomization whose own patches, replacements or types multiply without a useful end.
//
//nolint:staticcheck // Users still write the deprecated fields.
func (k *kustomizer) checkGrowth(spec *types.Kustomization, dir string) *manifest.Error {
	// read leaves any fault of a file to be reported when kustomize asks for it.
	read := func(entry, needs string) []byte {
		resolved, _ := k.find(dir, entry)
		data, err := k.readFile(resolved)
		if err != nil || !bytes.Contains(data, []byte(needs)) || checkLimits(string(data)) != nil {
			return nil
		}
		return data
	}
	var copies []fieldCopy
	for _, patch := range slices.Concat(spec.Patches, spec.PatchesJson6902) {
		if patch.Target == nil {
			continue
		}
		text := []byte(patch.Patch)
		if patch.Path != "" {
			text = read(patch.Path, "copy")
		}
		copies = append(copies, patchCopies(patch.Target.ResId, text)...)
	}
	for _, field := range spec.Replacements {
		replacements := []types.Replacement{field.Replacement}
		if field.Path != "" {
			if text := read(field.Path, ""); yaml.Unmarshal(text, &replacements[0]) != nil {
				_ = yaml.Unmarshal(text, &replacements) // kustomize reports a file that is neither
			}
		}
		for _, replacement := range replacements {
			copies = append(copies, replacementCopies(replacement)...)
		}
	}
	if multiplies(copies) {
		return manifest.Errorf(0, manifest.ReasonLimit, "its patches or replacements copy a field into itself, or copy such copies, more than %d times over", maxCopies)
	}
	for _, entry := range spec.Crds {
		if hasEndlessType(read(entry, "")) {
			return manifest.Errorf(0, manifest.ReasonLimit, "a type under crds refers to itself, or to more than %d others", maxTypeVisits)
		}
	}
	return nil
}

// selectedField is a field of the objects that a selector finds.
type selectedField struct {
	id    resid.ResId
	steps []string
}

type fieldCopy struct{ from, to selectedField }

func patchCopies(target resid.ResId, patch []byte) (copies []fieldCopy) {
	var operations []struct{ Op, From, Path string }
	if !bytes.Contains(patch, []byte("copy")) || yaml.Unmarshal(patch, &operations) != nil {
		return nil
	}
	at := func(pointer string) selectedField { return selectedField{target, strings.Split(pointer, "/")[1:]} }
	for _, o := range operations {
		if o.Op == "copy" {
			copies = append(copies, fieldCopy{at(o.From), at(o.Path)})
		}
	}
	return copies
}

func replacementCopies(r types.Replacement) (copies []fieldCopy) {
	at := func(id resid.ResId, path string) selectedField {
		return selectedField{id, utils.SmarterPathSplitter(cmp.Or(path, types.DefaultReplacementFieldPath), ".")}
	}
	for _, target := range r.Targets {
		if r.Source == nil || target == nil || target.Select == nil {
			continue
		}
		for _, path := range target.FieldPaths {
			c := fieldCopy{at(r.Source.ResId, r.Source.FieldPath), at(target.Select.ResId, path)}
			// A value that replaces itself whole is no larger.
			if !slices.Equal(c.from.steps, c.to.steps) || target.Options != nil && target.Options.Delimiter != "" {
				copies = append(copies, c)
			}
		}
	}
	return copies
}

// multiplies counts, for each copy in turn, the values that it may carry: its own, and those that were put there before.
func multiplies(copies []fieldCopy) bool {
	carried := make([]int, len(copies))
	for i, c := range copies {
		// A value comes from one object, so of the copies that name their target, only those of one name reach it.
		byName, most := map[string]int{}, 0
		for j, earlier := range copies[:i] {
			switch name := earlier.to.id.Name; {
			case !earlier.to.overlaps(c.from):
			case name == "" || strings.ContainsAny(name, `\.*+?|([{^$`): // a selector is a regular expression
				carried[i] += carried[j]
			default:
				byName[name] += carried[j]
				most = max(most, byName[name])
			}
		}
		if carried[i] += 1 + most; carried[i] > maxCopies {
			return true
		}
	}
	return false
}

func (f selectedField) overlaps(other selectedField) bool {
	for i := range min(len(f.steps), len(other.steps)) {
		if a, b := f.steps[i], other.steps[i]; a != b && a != "*" && b != "*" {
			return false
		}
	}
	mayMatch := func(a, b string) bool { return a == b || a == "" || b == "" || strings.ContainsAny(a+b, "*+|") }
	return mayMatch(f.id.Kind, other.id.Kind) && mayMatch(f.id.Name, other.id.Name) && mayMatch(f.id.Namespace, other.id.Namespace)
}

// hasEndlessType follows each $ref from each kind, as kustomize does with no check for a cycle.
func hasEndlessType(file []byte) bool {
	var definitions map[string]struct {
		Schema struct {
			Properties map[string]struct {
				Ref string `json:"$ref"`
			}
		}
	}
	_ = yaml.Unmarshal(file, &definitions) // kustomize reports the error
	visits := 0
	var endless func(name string, depth int) bool
	endless = func(name string, depth int) bool {
		for _, property := range definitions[name].Schema.Properties {
			if visits++; visits > maxTypeVisits || depth > 500 || property.Ref != "" && endless(property.Ref, depth+1) {
				return true
			}
		}
		return false
	}
	for name, definition := range definitions {
		if _, isKind := definition.Schema.Properties["apiVersion"]; isKind && endless(name, 0) {
			return true
		}
	}
	return false
}
