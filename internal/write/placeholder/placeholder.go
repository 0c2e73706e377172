// Package placeholder recognizes the text in a manifest that a pipeline or a person is meant to replace.
package placeholder

import (
	"regexp"
	"slices"
)

var (
	// instruction matches a request to be replaced that stands where a value does, and not in a sentence.
	instruction = regexp.MustCompile(`(?m)(?:^|[=:][ \t]*|["'/<@.-])` +
		`((?i:(?:change|replace)[-_]?(?:me|this))|PLACEHOLDER|(?:REPLACE_WITH|YOUR)_[A-Z_]+|__[A-Z][A-Z\d_]*__)(?:[^a-zA-Z]|$)`)
	// token matches a variable of a tool other than envsubst: {{ x }}, $X, <x>, #{x}#, %X%, @X@.
	// Kubernetes itself expands $(X).
	token = regexp.MustCompile(`\{\{[^{}]*\}\}|\$[A-Z][A-Z\d_]+\b|<[a-zA-Z][\w -]+>|#\{[\w.]+\}#|%[A-Z_]{3,}%|@[A-Z_]{3,}@`)
	// imageToken matches what sed fills in: gcr.io/PROJECT_ID/web:TAG. A repository's name has no capitals.
	imageToken = regexp.MustCompile(`(^|/)[A-Z][A-Z_]+([/:]|$)|:[A-Z_]*(TAG|VERSION|SHA)$`)
	// name matches what may stand around a token: the rest of a name, an address or a flag.
	name = regexp.MustCompile(`^[a-z\d./:@=_-]*$`)
)

// Instructs reports whether the declared texts hold an instruction, such as CHANGEME, that the live texts lack.
func Instructs(declared, live []string) bool {
	kept := instructionsIn(live)
	return slices.ContainsFunc(instructionsIn(declared), func(found string) bool { return !slices.Contains(kept, found) })
}

func instructionsIn(texts []string) (found []string) {
	for _, text := range texts {
		for _, match := range instruction.FindAllStringSubmatch(text, -1) {
			found = append(found, match[1])
		}
	}
	return found
}

// Unfilled reports whether a field's declared texts hold a variable in a syntax other than ${NAME}, and its
// live texts hold none. Scripts, alerts and passwords have the same signs, so only a name or an address counts.
func Unfilled(field string, declared, live []string) bool {
	hasToken := func(text string) bool {
		return token.MatchString(text) || field == "image" && imageToken.MatchString(text)
	}
	isVariable := func(text string) bool {
		return hasToken(text) && (field == "image" || name.MatchString(token.ReplaceAllString(text, "")))
	}
	return slices.ContainsFunc(declared, isVariable) && !slices.ContainsFunc(live, hasToken)
}
