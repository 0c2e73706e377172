package rules

import (
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/structured-merge-diff/v4/fieldpath"

	"github.com/driftd/driftd/internal/fields"
	"github.com/driftd/driftd/internal/knowntools"
	"github.com/driftd/driftd/internal/wildcard"
	"github.com/driftd/driftd/pkg/compare"
	"github.com/driftd/driftd/pkg/object"
)

// ReasonVariable is the Reason of a finding that is left because its manifest has yet to be filled in.
const ReasonVariable = "the manifest has a ${VARIABLE} or the like that a pipeline or Flux may fill in, " +
	"and that was never seen live"

const fluxSubstitute = "kustomize.toolkit.fluxcd.io/substitute"

var variable = regexp.MustCompile(`\$\{[A-Za-z_][^}]*\}`)

// unfilledVariable leaves a finding whose declared value has yet to be filled in.
func (w *Write) unfilledVariable(f compare.Finding) string {
	if f.Change == compare.Added {
		return ""
	}
	return w.unsubstituted(f.Path)
}

// unfilledManifest keeps an object from being created with a variable that has yet to be filled in.
func (w *Write) unfilledManifest() string { return w.unsubstituted(nil) }

// filledInKey leaves an addition that may be a declared key with its variable filled in.
// A variable in a key shows as a removal, beside an addition that has the real key.
func (w *Write) filledInKey(f compare.Finding) string {
	if f.Change == compare.Added && w.unfilledMaps().Has(fields.Parent(f.Path).String()) {
		return ReasonVariable
	}
	return ""
}

// mapsWithUnfilledKeys returns the paths of the maps and lists that lack a declared key with a variable in it.
func (w *Write) mapsWithUnfilledKeys() sets.Set[string] {
	parents := sets.New[string]()
	for _, f := range w.Result.Findings {
		if f.Change == compare.Removed && w.unsubstituted(f.Path) != "" {
			parents.Insert(fields.Parent(f.Path).String())
		}
	}
	return parents
}

// BlocksRelease reports whether a variable keeps a deployer's value from being replaced. To apply the
// rest of the object would deploy half a release, or a template that the pipeline has not filled in.
func (l Left) BlocksRelease() bool { return l.Reason == ReasonVariable && l.Class == compare.Deployer }

// unsubstituted returns ReasonVariable if the declared value at path must not be written, and otherwise "".
//
// A variable that no live version has had was never deployed as it stands, so no repair writes it. An
// apply may be bringing it for the first time, as in a shell script. So an apply leaves it only if it is
// one word in place of a live value, or if the object shows that its variables are filled in.
func (w *Write) unsubstituted(path fieldpath.Path) string {
	if w.Overwrite || w.Input.Deployed {
		return ""
	}
	_, replaces := w.liveAt(path)
	declared := w.textsAt(w.declaredAt, path)
	seen := slices.Concat(w.textsAt(w.liveAt, path), w.textsAt(w.previousAt, path), w.textsAt(w.formerAt(), path))
	switch {
	case w.repair && losesInstruction(declared, seen),
		replaces && w.Live != nil && hasUnfilledToken(fields.LastName(path), declared, seen):
		return ReasonVariable
	case !w.hasUnseenVariable(path):
		return ""
	}
	isWord := func(text string) bool {
		return variable.MatchString(text) && !strings.ContainsAny(variable.ReplaceAllString(text, ""), " \t\n")
	}
	if w.repair || variable.MatchString(path.String()) && w.Live != nil || w.substituted() ||
		replaces && w.Live != nil && slices.ContainsFunc(declared, isWord) {
		return ReasonVariable
	}
	return ""
}

func (w *Write) hasUnseenVariable(path fieldpath.Path) bool {
	variables := w.variablesAt(w.declaredAt, path)
	if len(variables) == 0 {
		return false
	}
	seen := slices.Concat(w.variablesAt(w.liveAt, path), w.variablesAt(w.previousAt, path),
		w.variablesAt(w.formerAt(), path))
	return slices.ContainsFunc(variables, func(v string) bool { return !slices.Contains(seen, v) })
}

// variablesAt returns the variables in the value at path, and in the keys that lead to it.
func (w *Write) variablesAt(valueAt lookup, path fieldpath.Path) (found []string) {
	if _, ok := valueAt(path); !ok {
		return nil
	}
	for _, text := range append(w.textsAt(valueAt, path), path.String()) {
		found = append(found, variable.FindAllString(text, -1)...)
	}
	return found
}

// textsAt returns the keys and strings in the value at path. A Secret's values are decoded.
func (w *Write) textsAt(valueAt lookup, path fieldpath.Path) []string {
	node, _ := valueAt(path)
	if !w.is("Secret") || len(path) > 0 && !fields.Within(path, secretData) {
		return textsIn(node)
	}
	texts := []string{decoded(node)}
	if len(path) == 0 {
		texts = textsIn(node)
		node, _ = valueAt(secretData)
	}
	for _, value := range fields.AsMap(node) {
		texts = append(texts, decoded(value))
	}
	return texts
}

func textsIn(node any) (texts []string) {
	if text, ok := node.(string); ok {
		return []string{text}
	}
	for key, child := range fields.AsMap(node) {
		texts = append(append(texts, key), textsIn(child)...)
	}
	for _, item := range fields.AsList(node) {
		texts = append(texts, textsIn(item)...)
	}
	return texts
}

// mayBeSubstituted reports whether Flux substitutes variables in the object, or a live
// value is the declared text with its variables filled in.
func (w *Write) mayBeSubstituted() bool {
	for _, live := range []*object.Live{w.Input.Live, w.Former, w.Previous} {
		if live == nil {
			continue
		}
		metadata := live.Metadata()
		if metadata.Labels[fluxSubstitute] == "disabled" || metadata.Annotations[fluxSubstitute] == "disabled" {
			return false
		}
		if metadata.Labels[knowntools.FluxName] != "" || live.HasManager(knowntools.FluxManager) {
			return true
		}
	}
	return slices.ContainsFunc(w.Result.Findings, func(f compare.Finding) bool {
		if f.Change != compare.Modified || !w.hasUnseenVariable(f.Path) {
			return false
		}
		live := w.textsAt(w.liveAt, f.Path)
		return slices.ContainsFunc(w.textsAt(w.declaredAt, f.Path), func(declared string) bool {
			return slices.ContainsFunc(live, func(text string) bool { return fillsIn(text, declared) })
		})
	})
}

// fillsIn reports whether text is a template with something in place of each of its variables.
func fillsIn(text, template string) bool {
	const anyVariable = "${_}"
	pattern := variable.ReplaceAllLiteralString(template, anyVariable)
	return text != template && wildcard.MatchWith(anyVariable, pattern, text)
}
