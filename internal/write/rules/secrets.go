package rules

import (
	"encoding/base64"
	"regexp"
	"strings"
	"unicode"

	"sigs.k8s.io/structured-merge-diff/v4/fieldpath"

	"github.com/driftd/driftd/internal/fields"
	"github.com/driftd/driftd/internal/secret"
	"github.com/driftd/driftd/pkg/compare"
)

var secretData = fieldpath.MakePathOrDie("data")

// secretLoss says how undoing a finding could destroy the only copy of a Secret's value, or returns "".
//
// Who wrote the live value decides first: no write deletes a key that no deployer added, and an
// apply replaces no value that a deployer did not write. Whether a repair may is for its caller to
// know. A manifest may also hold a stand-in for what a pipeline fills in, and only its look tells that.
func (w *Write) secretLoss(f compare.Finding) string {
	if !w.is("Secret") || !fields.Within(f.Path, secretData) || f.Change == compare.Removed || w.Overwrite {
		return ""
	}
	want, _ := w.declaredAt(f.Path)
	have, _ := w.liveAt(f.Path)
	keys := w.secretKeys()
	isDeclared := keys.Has(fields.LastName(f.Path))
	switch {
	case len(keys) == 0:
		return "the manifest declares no keys, so this one was filled in later and may be the only copy"
	// A key that a server-side apply has dropped from stringData stays live with no owner.
	case !isDeclared && f.Class != compare.Deployer && (w.repair || IsEdit(f) || len(w.Owners) == 0):
		return "someone added this key, and it may be the only copy"
	case isDeclared && standsInFor(decoded(want), decoded(have)):
		return ReasonPlaceholder
	case isDeclared && !w.repair && IsEdit(f):
		return "no deployer wrote the live value, and it may be the only copy"
	}
	return ""
}

func decoded(value any) string {
	plain, _ := base64.StdEncoding.DecodeString(fields.AsString(value)) // the server would refuse anything else
	return string(plain)
}

var (
	// template matches a value that waits for a tool or a person: ${X}, {{ x }}, $X, $(X), <x>, (x), __X__, %X%.
	template = regexp.MustCompile(`\$\{[A-Za-z_][^}]*\}|\{\{.*\}\}|` +
		`^(\$[A-Z_]+|\$?\(.*\)|<[^<>]*>|__.*__|%.*%|#\{.*\}#?)$`)
	// standInWords matches a value that asks to be replaced, once only its letters and digits are left, in lower case.
	standInWords = regexp.MustCompile(`(change|replace)(me|this|it)|placeholder|^(fill|set|update|override)(me|this)|` +
		`^(x*|0{4,}|todo|tbd|tba|fixme|dummy\w*|fake|example|sample|redacted|none|null|nil|na|empty|unset|notset|` +
		`undefined|replace|fillin\w*|tobe(set|filled|replaced|changed|defined)\w*|` +
		`(set|filled|managed)(by|in|manually|externally)\w*|(your|insert|enter|put)\w+here|auths)$`)
	notLetterOrDigit = regexp.MustCompile(`[^\pL\pN\x{FFFD}]+`)
	// plainWords matches what a person types, such as admin, Password123 or not-a-real-key.
	plainWords = regexp.MustCompile(`^(([A-Z]?[a-z]+|[A-Z]+)([-_. ]([A-Z]?[a-z]+|[A-Z]+))*[-_]?[0-9]{0,6}|` +
		`[0-9]{1,8})!?$`)
)

// standsInFor reports whether a Secret's declared value looks like a stand-in, and its live value does not.
func standsInFor(declared, live string) bool {
	declared, live = strings.TrimSpace(declared), strings.TrimSpace(live)
	return isPlaceholder(declared) && !isPlaceholder(live) || plainWords.MatchString(declared) && looksGenerated(live)
}

// isPlaceholder reports whether a Secret's value says by itself that it is not the real one.
func isPlaceholder(value string) bool {
	const longest = 128 // a file with such a word in it is more than a placeholder
	words := notLetterOrDigit.ReplaceAllString(strings.ToLower(value), "")
	return len(value) <= longest && (template.MatchString(value) || standInWords.MatchString(words))
}

// looksGenerated reports whether a value switches between digits, lower case and upper case more often than text does.
func looksGenerated(value string) bool {
	const fewestSwitches = 6
	isAlphanumeric := func(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }
	switches, last := 0, ' '
	for _, r := range value {
		if isAlphanumeric(r) && isAlphanumeric(last) &&
			(unicode.IsDigit(r) != unicode.IsDigit(last) || unicode.IsUpper(r) != unicode.IsUpper(last)) {
			switches++
		}
		last = r
	}
	return switches >= fewestSwitches
}

// placeholderSecret says why a deleted Secret must not be restored from its manifest, or returns "".
func (w *Write) placeholderSecret() string {
	if !w.is("Secret") || !w.repair || w.Overwrite {
		return ""
	}
	for key := range w.secretKeys() {
		path := fieldpath.MakePathOrDie("data", key)
		want, _ := w.declaredAt(path)
		former, _ := w.formerAt()(path)
		if w.Former == nil && !w.Input.Deployed && want != nil && isPlaceholder(strings.TrimSpace(decoded(want))) ||
			standsInFor(decoded(want), decoded(former)) {
			return "the manifest holds only a placeholder, which would pass for the value that was lost"
		}
	}
	return ""
}

// unseenSecretEdit leaves a person's change of a Secret's value that the daemon did not see arrive.
func (e *Edits) unseenSecretEdit(i int) string {
	f := e.result.Findings[i]
	isValue := secret.Is(e.id) && f.Path[0].String() == ".data"
	if !isValue || f.Change != compare.Modified || !e.edits[i].unseen || f.Class == compare.Deployer {
		return ""
	}
	return "driftd did not see this value arrive, and it may be the only copy of a password that is in use"
}
