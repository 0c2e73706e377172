package remediate

import (
	"regexp"
	"slices"
	"strings"

	"sigs.k8s.io/structured-merge-diff/v4/fieldpath"

	"github.com/driftd/driftd/internal/fields"
	"github.com/driftd/driftd/internal/write/placeholder"
	"github.com/driftd/driftd/pkg/compare"
	"github.com/driftd/driftd/pkg/object"
)

// ReasonVariable is the Reason of a finding that is left because its manifest has yet to be filled in.
const ReasonVariable = "the manifest has a ${VARIABLE} or the like that a pipeline or Flux may fill in, and that was never seen live"

// ReasonPlaceholder is the Reason of a finding that is left because its live value fills in a placeholder.
const ReasonPlaceholder = "the manifest holds only a placeholder, and the live value may be the only copy"

const (
	fluxManager    = "kustomize-controller"
	fluxLabel      = "kustomize.toolkit.fluxcd.io/name"
	fluxSubstitute = "kustomize.toolkit.fluxcd.io/substitute"
)

var variable = regexp.MustCompile(`\$\{[A-Za-z_][^}]*\}`)

// unsubstituted returns ReasonVariable if the declared value at path must not be written, and otherwise "".
//
// A variable that no live version has had was never deployed as it stands, so no repair writes it. An
// apply may be bringing it for the first time, as in a shell script. So an apply leaves it only if it is
// one word in place of a live value, or if the object shows that its variables are filled in.
func (g *guard) unsubstituted(path fieldpath.Path) string {
	if g.Overwrite || g.Input.Deployed {
		return ""
	}
	_, replaces := g.liveAt(path)
	declared := g.textsAt(g.declaredAt, path)
	seen := slices.Concat(g.textsAt(g.liveAt, path), g.textsAt(g.previousAt, path), g.textsAt(g.formerAt(), path))
	switch {
	case g.repair && placeholder.Instructs(declared, seen),
		replaces && g.live != nil && placeholder.Unfilled(fields.LastName(path), declared, seen):
		return ReasonVariable
	case !g.hasUnseenVariable(path):
		return ""
	}
	isWord := func(text string) bool {
		return variable.MatchString(text) && !strings.ContainsAny(variable.ReplaceAllString(text, ""), " \t\n")
	}
	if g.repair || variable.MatchString(path.String()) && g.live != nil || g.substituted() ||
		replaces && g.live != nil && slices.ContainsFunc(declared, isWord) {
		return ReasonVariable
	}
	return ""
}

// placeholderLoss says why a value that has taken the place of a placeholder must stay, or returns "".
// That the placeholder was once deployed changes nothing: it may have been a seed.
func (g *guard) placeholderLoss(f compare.Finding) string {
	instructs := f.Change == compare.Modified &&
		placeholder.Instructs(g.textsAt(g.declaredAt, f.Path), g.textsAt(g.liveAt, f.Path))
	if !g.Overwrite && (instructs || g.fillsInCredential(f)) {
		return ReasonPlaceholder
	}
	return ""
}

// fillsInCredential reports whether, outside a Secret, a credential is live where the manifest leaves it blank or says TODO.
func (g *guard) fillsInCredential(f compare.Finding) bool {
	have, _ := g.liveAt(f.Path)
	live, isText := have.(string)
	if !f.Masked || !isText || g.is("Secret") || isPlaceholder(live) {
		return false
	}
	if want, ok := g.declaredAt(f.Path); ok {
		declared, isText := want.(string)
		return isText && !strings.HasPrefix(declared, "$(") && isPlaceholder(declared) // Kubernetes expands $(NAME)
	}
	// The server drops a variable's empty value, which leaves only its name.
	item, _ := g.declaredAt(fields.Parent(f.Path))
	return fields.LastName(f.Path) == "value" && len(fields.AsMap(item)) == 1
}

func (g *guard) hasUnseenVariable(path fieldpath.Path) bool {
	variables := g.variablesAt(g.declaredAt, path)
	if len(variables) == 0 {
		return false
	}
	seen := slices.Concat(g.variablesAt(g.liveAt, path), g.variablesAt(g.previousAt, path), g.variablesAt(g.formerAt(), path))
	return slices.ContainsFunc(variables, func(v string) bool { return !slices.Contains(seen, v) })
}

// variablesAt returns the variables in the value at path, and in the keys that lead to it.
func (g *guard) variablesAt(valueAt lookup, path fieldpath.Path) (found []string) {
	if _, ok := valueAt(path); !ok {
		return nil
	}
	for _, text := range append(g.textsAt(valueAt, path), path.String()) {
		found = append(found, variable.FindAllString(text, -1)...)
	}
	return found
}

// textsAt returns the keys and strings in the value at path. A Secret's values are decoded.
func (g *guard) textsAt(valueAt lookup, path fieldpath.Path) []string {
	node, _ := valueAt(path)
	if !g.is("Secret") || len(path) > 0 && !fields.Within(path, secretData) {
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
func (g *guard) mayBeSubstituted() bool {
	for _, live := range []*object.Live{g.Input.Live, g.Former, g.Previous} {
		if live == nil {
			continue
		}
		metadata := live.Metadata()
		if metadata.Labels[fluxSubstitute] == "disabled" || metadata.Annotations[fluxSubstitute] == "disabled" {
			return false
		}
		if metadata.Labels[fluxLabel] != "" || slices.ContainsFunc(live.Managers, named(fluxManager)) {
			return true
		}
	}
	return slices.ContainsFunc(g.Result.Findings, func(f compare.Finding) bool {
		if f.Change != compare.Modified || !g.hasUnseenVariable(f.Path) {
			return false
		}
		live := g.textsAt(g.liveAt, f.Path)
		return slices.ContainsFunc(g.textsAt(g.declaredAt, f.Path), func(declared string) bool {
			return slices.ContainsFunc(live, func(text string) bool { return fillsIn(text, declared) })
		})
	})
}

// fillsIn reports whether text is a template with something in place of each of its variables.
func fillsIn(text, template string) bool {
	literals := variable.Split(template, -1)
	if len(literals) < 2 || text == template {
		return false
	}
	rest, ok := strings.CutPrefix(text, literals[0])
	for _, literal := range literals[1 : len(literals)-1] {
		if ok {
			_, rest, ok = strings.Cut(rest, literal)
		}
	}
	return ok && strings.HasSuffix(rest, literals[len(literals)-1])
}
