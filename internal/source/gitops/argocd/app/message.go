package app

import (
	"regexp"
	"strings"

	"github.com/driftd/driftd/internal/phrase"
	"github.com/driftd/driftd/internal/secret"
)

var (
	// commandLine matches the command, with every parameter, that the repo server quotes when Helm or kustomize fails.
	commandLine = regexp.MustCompile("(?s)`(\\S+ \\S+)[^`]*`")
	// quotedObject matches the start of a manifest or a patch, which kubectl quotes when the API server refuses it.
	quotedObject = regexp.MustCompile(`(?s)(\{\\*"|&?\{?map\[).*`)
)

// Brief shortens a message of Argo CD's to one line, without the parts that may hold a credential.
func Brief(message string) string {
	const maxLength = 400
	message = commandLine.ReplaceAllString(message, "`$1`")
	message = quotedObject.ReplaceAllString(message, "...")
	return phrase.Cut(strings.Join(strings.Fields(secret.URLs(message)), " "), maxLength)
}
