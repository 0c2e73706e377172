package rules

import (
	"regexp"
	"slices"
	"strings"

	"github.com/driftd/driftd/internal/fields"
	"github.com/driftd/driftd/pkg/compare"
)

// ReasonPlaceholder is the Reason of a finding that is left because its live value fills in a placeholder.
const ReasonPlaceholder = "the manifest holds only a placeholder, and the live value may be the only copy"

var (
	// instruction matches a request to be replaced that stands where a value does, and not in a sentence.
	instruction = regexp.MustCompile(`(?m)(?:^|[=:][ \t]*|["'/<@.-])` +
		`((?i:(?:change|replace)[-_]?(?:me|this))|PLACEHOLDER|(?:REPLACE_WITH|YOUR)_[A-Z_]+|__[A-Z][A-Z\d_]*__)` +
		`(?:[^a-zA-Z]|$)`)
	// token matches a variable of a tool other than envsubst: {{ x }}, $X, <x>, #{x}#, %X%, @X@.
	// Kubernetes itself expands $(X).
	token = regexp.MustCompile(`\{\{[^{}]*\}\}|\$[A-Z][A-Z\d_]+\b|<[a-zA-Z][\w -]+>|` +
		`#\{[\w.]+\}#|%[A-Z_]{3,}%|@[A-Z_]{3,}@`)
	// imageToken matches what sed fills in: gcr.io/PROJECT_ID/web:TAG. A repository's name has no capitals.
	imageToken = regexp.MustCompile(`(^|/)[A-Z][A-Z_]+([/:]|$)|:[A-Z_]*(TAG|VERSION|SHA)$`)
	// nameParts matches what may stand around a token: the rest of a name, an address or a flag.
	nameParts = regexp.MustCompile(`^[a-z\d./:@=_-]*$`)
)

// placeholderLoss says why a value that has taken the place of a placeholder must stay, or returns "".
// That the placeholder was once deployed changes nothing: it may have been a seed.
func (w *Write) placeholderLoss(f compare.Finding) string {
	instructs := f.Change == compare.Modified &&
		losesInstruction(w.textsAt(w.declaredAt, f.Path), w.textsAt(w.liveAt, f.Path))
	if !w.Overwrite && (instructs || w.fillsInCredential(f)) {
		return ReasonPlaceholder
	}
	return ""
}

// fillsInCredential reports whether, outside a Secret, a credential is live
// where the manifest leaves it blank or says TODO.
func (w *Write) fillsInCredential(f compare.Finding) bool {
	have, _ := w.liveAt(f.Path)
	live, isText := have.(string)
	if !f.Masked || !isText || w.is("Secret") || isPlaceholder(live) {
		return false
	}
	if want, ok := w.declaredAt(f.Path); ok {
		declared, isText := want.(string)
		return isText && !strings.HasPrefix(declared, "$(") && isPlaceholder(declared) // Kubernetes expands $(NAME)
	}
	// The server drops a variable's empty value, which leaves only its name.
	item, _ := w.declaredAt(fields.Parent(f.Path))
	return fields.LastName(f.Path) == "value" && len(fields.AsMap(item)) == 1
}

// FillsPlaceholder reports whether a field's live texts stand where a pipeline or a person fills in the declared ones.
func FillsPlaceholder(field string, declared, live []string) bool {
	return losesInstruction(declared, live) || hasUnfilledToken(field, declared, live)
}

// losesInstruction reports whether the declared texts hold an instruction, such as CHANGEME, that the live texts lack.
func losesInstruction(declared, live []string) bool {
	kept := instructionsIn(live)
	isLost := func(found string) bool { return !slices.Contains(kept, found) }
	return slices.ContainsFunc(instructionsIn(declared), isLost)
}

func instructionsIn(texts []string) (found []string) {
	for _, text := range texts {
		for _, match := range instruction.FindAllStringSubmatch(text, -1) {
			found = append(found, match[1])
		}
	}
	return found
}

// hasUnfilledToken reports whether a field's declared texts hold a variable in a syntax other than ${NAME}, and its
// live texts hold none. Scripts, alerts and passwords have the same signs, so only a name or an address counts.
func hasUnfilledToken(field string, declared, live []string) bool {
	hasToken := func(text string) bool {
		return token.MatchString(text) || field == "image" && imageToken.MatchString(text)
	}
	isVariable := func(text string) bool {
		return hasToken(text) && (field == "image" || nameParts.MatchString(token.ReplaceAllString(text, "")))
	}
	return slices.ContainsFunc(declared, isVariable) && !slices.ContainsFunc(live, hasToken)
}
