package remediate

import (
	"encoding/base64"
	"encoding/json"
	"regexp"
	"slices"
	"strings"

	"sigs.k8s.io/structured-merge-diff/v4/fieldpath"

	"github.com/driftd/driftd/internal/fields"
	"github.com/driftd/driftd/pkg/compare"
	"github.com/driftd/driftd/pkg/object"
)

var secretData = fieldpath.MakePathOrDie("data")

// secretLoss says how undoing a finding could destroy the only copy of a Secret's value, or returns "".
func (g *guard) secretLoss(f compare.Finding) string {
	if !g.is("Secret") || !within(f.Path, secretData) || f.Change == compare.Removed {
		return ""
	}
	want, _ := g.declaredAt(f.Path)
	have, _ := g.liveAt(f.Path)
	switch keys := g.secretKeys(); {
	case keys[lastName(f.Path)]:
		if f.Manager != ApplyManager && isPlaceholder(decoded(want)) && !isPlaceholder(decoded(have)) {
			return "the manifest holds only a placeholder, and the live value may be the only copy"
		}
	case len(keys) == 0:
		return "the manifest declares no keys, so this one was filled in later and may be the only copy"
	case g.repair && f.Class != compare.Deployer:
		return "a repair never deletes a key that someone added to a Secret, since it may be the only copy"
	}
	return ""
}

// readSecretKeys returns all that the manifest declares. compare.Declared leaves out those whose value is empty.
func (g *guard) readSecretKeys() map[string]bool {
	var manifest struct{ Data, StringData map[string]json.RawMessage }
	_ = json.Unmarshal(g.Input.Desired, &manifest) // whatever does not fit declares no key
	keys := map[string]bool{}
	for _, data := range []map[string]json.RawMessage{manifest.Data, manifest.StringData} {
		for key := range data {
			keys[key] = true
		}
	}
	return keys
}

func decoded(value any) string {
	text, _ := value.(string)
	plain, _ := base64.StdEncoding.DecodeString(text) // the server would refuse anything else
	return string(plain)
}

var (
	// template matches a value that waits for a tool or a person: ${X}, $X, {{ x }}, <x>, __X__.
	template = regexp.MustCompile(`\$\{[A-Za-z_][^}]*\}|\{\{.*\}\}|^(\$[A-Z_]+|\$\(.*\)|<[^<>]*>|__.*__|%.*%|#\{.*\}#?)$`)
	// placeholderWord matches a value of which only the letters and digits are left, in lower case.
	placeholderWord = regexp.MustCompile(`(change|replace)(me|this)|placeholder|^(fill|set|update|override)(me|this)|` +
		`^(x*|0{4,}|changeit|todo|tbd|tba|fixme|dummy\w*|fake|example|sample|redacted|none|null|nil|na|empty|unset|notset|undefined|` +
		`replace|fillin\w*|tobe(set|filled|replaced|changed|defined)\w*|(set|filled|managed)(by|in|manually|externally)\w*|(your|insert|enter|put)\w+here|auths)$`)
	notLetterOrDigit = regexp.MustCompile(`[^\pL\pN\x{FFFD}]+`)
)

// isPlaceholder reports whether a Secret's value stands in for a real one.
func isPlaceholder(value string) bool {
	const longest = 128 // a file with such a word in it is more than a placeholder
	value = strings.TrimSpace(value)
	return len(value) <= longest &&
		(template.MatchString(value) || placeholderWord.MatchString(notLetterOrDigit.ReplaceAllString(strings.ToLower(value), "")))
}

const (
	fluxManager    = "kustomize-controller"
	fluxLabel      = "kustomize.toolkit.fluxcd.io/name"
	fluxSubstitute = "kustomize.toolkit.fluxcd.io/substitute"
)

var variable = regexp.MustCompile(`\$\{[A-Za-z_][^}]*\}`)

// unsubstituted says why the declared value at path must not be written, if it
// holds a variable that Flux may fill in and that was never seen live. Otherwise it returns "".
func (g *guard) unsubstituted(path fieldpath.Path) string {
	variables := g.variablesAt(g.declaredAt, path)
	if len(variables) == 0 || !g.substituted() {
		return ""
	}
	seen := slices.Concat(g.variablesAt(g.liveAt, path), g.variablesAt(g.previousAt, path), g.variablesAt(g.formerAt(), path))
	if slices.ContainsFunc(variables, func(v string) bool { return !slices.Contains(seen, v) }) {
		return "the manifest has a ${VARIABLE} that Flux may fill in, and that driftd has never seen live; --gitops fills it in as Flux does"
	}
	return ""
}

// variablesAt returns the variables in the value at path, and in the keys that lead to it.
func (g *guard) variablesAt(valueAt lookup, path fieldpath.Path) []string {
	node, ok := valueAt(path)
	if !ok {
		return nil
	}
	text, _ := json.Marshal(node) // it was decoded from JSON
	if g.is("Secret") && (len(path) == 0 || within(path, secretData)) {
		if len(path) == 0 {
			node, _ = valueAt(secretData)
		}
		text = append(text, decoded(node)...)
		for _, value := range fields.AsMap(node) {
			text = append(text, decoded(value)...)
		}
	}
	return variable.FindAllString(path.String()+string(text), -1)
}

// mayBeSubstituted reports whether Flux substitutes variables in the object, or an edit has left no record of who deploys it.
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
	if g.Input.Live == nil || len(g.owners) == 0 {
		return false
	}
	undrifted := g.owners.union(anyone).Leaves().RecursiveDifference(pathsOf(g.Result.Findings))
	return countDeclared(undrifted, g.declared) == 0 &&
		!slices.ContainsFunc(g.owners, func(o fields.Entry) bool { return g.comparator.Classify(o.Manager) == compare.Deployer })
}
