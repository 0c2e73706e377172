package kustomize

import (
	"errors"
	"strings"

	"github.com/driftd/driftd/internal/secret"
	"github.com/driftd/driftd/internal/source/worker"
	"github.com/driftd/driftd/pkg/manifest"
)

const (
	messageRemote = "a remote base or file, which driftd does not fetch: " +
		"copy it into the repository (kustomize localize), or pipe kubectl kustomize to driftd check -"
	messageHelm = "the kustomization has helmCharts, which driftd does not render: " +
		"kubectl kustomize --enable-helm DIR | driftd check -"
	messagePlugin = "driftd runs neither kustomize plugins nor Helm: build it yourself, and pipe that to driftd check -"
)

func failed(line int, format string, args ...any) *manifest.Error {
	return manifest.Errorf(line, manifest.ReasonKustomize, format, args...)
}

// locate returns an error of reading or parsing as one of the file of that name.
func locate(err error, name string) *manifest.Error {
	if located, ok := errors.AsType[*manifest.Error](err); ok {
		return located.In(name)
	}
	return manifest.Unreadable(err).In(name)
}

type notBuiltError string

func (e notBuiltError) Error() string { return string(e) }

func (notBuiltError) Is(target error) bool { return target == manifest.ErrNotBuilt }

func notBuilt(line int, message string) *manifest.Error {
	return failed(line, "%w", notBuiltError(message))
}

// unsupported returns the message for a build that failed because a worker fetches and runs nothing, or "".
// Kustomize flattens its errors into text.
func unsupported(err error) string {
	switch text := err.Error(); {
	case strings.Contains(text, worker.ErrOffline.Error()), strings.Contains(text, "no 'git' program on path"):
		return messageRemote
	case strings.Contains(text, "external plugins disabled"), strings.Contains(text, "must specify --enable-helm"):
		return messagePlugin
	}
	return ""
}

// explain keeps what is safe of an error. Kustomize's messages quote
// literals, patches and whole objects, and any of those may be a Secret's.
func explain(err error) string {
	// The outer errors say what it was doing; the last says what went wrong.
	phrases := secret.KustomizePhrases.In(err.Error())
	if len(phrases) == 0 {
		return "the build failed, with a message that may quote a secret"
	}
	last := phrases[len(phrases)-1]
	return strings.Replace(last, "is not in or below", "a file that it lists is outside its folder", 1)
}
