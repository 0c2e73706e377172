package kustomize

import (
	"errors"
	"regexp"
	"strings"

	"github.com/driftd/driftd/internal/source/worker"
	"github.com/driftd/driftd/pkg/manifest"
)

const (
	messageRemote = "a remote base or file, which driftd does not fetch: copy it into the repository (kustomize localize), " +
		"or pipe kubectl kustomize to driftd check -"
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

func (notBuiltError) Is(target error) bool { return errors.Is(manifest.ErrNotBuilt, target) }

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

// resourceID matches kustomize's Kind.version.group/name.namespace.
const resourceID = `[A-Z][\w.\[\]-]*/[\w.:\[\]-]*[\w\]]`

// safePhrases are the parts of kustomize's messages that hold no values.
var safePhrases = regexp.MustCompile(strings.Join([]string{
	`unknown field "[A-Za-z]{1,40}"`,
	`cannot unmarshal \w+ into Go struct field [\w.]+`,
	`cannot unmarshal \w+ into Go value`,
	`may not add resource with an already registered id(: ` + resourceID + `)?`,
	`(failed to find unique target for patch|no resource matches strategic merge patch|no matches for Id) "?` + resourceID,
	`namespace transformation produces ID conflict`,
	`does not exist; cannot merge or replace`,
	`behavior must be merge or replace`,
	`illegally repeats the key`,
	`invalid literal source`,
	`is not a valid key name`,
	`invalid utf8 bytes`,
	`(add|remove|replace|move|copy|test) operation does not apply`,
	`doc is missing (path|key)`,
	`testing value \S+ failed`,
	`unable to parse SM or JSON patch`,
	`must specify a target for JSON patch`,
	`(missing|must have a) (metadata\.name|kind|apiVersion)`,
	`missing Resource metadata`,
	`mapping key "[\w./-]{1,60}" already defined`,
	`nothing selected by ` + resourceID,
	`unable to find field "[\w.]+" in replacement target`,
	`is missing for replacement source`,
	`field specified in var`,
	`cycle detected`,
	`trouble configuring builtin \w+`,
	`is not in or below`,
	`new root '[^']*' cannot be absolute`,
	`unable to find one of 'kustomization.yaml', 'kustomization.yml' or 'Kustomization' in directory '[^']*'`,
	`Found multiple kustomization files`,
	`expected kind (!= )?'Component'`,
	`kind should be Kustomization or Component`,
	`apiVersion for \w+ should be [\w./]+`,
	`MalformedYAMLError|yaml: line \d+`,
}, "|"))

// explain keeps what is safe of an error. Kustomize's messages quote
// literals, patches and whole objects, and any of those may be a Secret's.
func explain(err error) string {
	// The outer errors say what it was doing; the last says what went wrong.
	phrases := safePhrases.FindAllString(err.Error(), -1)
	if len(phrases) == 0 {
		return "the build failed, with a message that may quote a secret"
	}
	return strings.Replace(phrases[len(phrases)-1], "is not in or below", "a file that it lists is outside its folder", 1)
}
