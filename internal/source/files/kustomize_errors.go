package files

import (
	"errors"
	"regexp"
	"strings"

	"github.com/driftd/driftd/pkg/manifest"
)

type notBuiltError string

func (e notBuiltError) Error() string { return string(e) }

func (notBuiltError) Is(target error) bool { return errors.Is(manifest.ErrNotBuilt, target) }

func notBuilt(line int, message string) *manifest.Error {
	return manifest.Errorf(line, manifest.ReasonKustomize, "%w", notBuiltError(message))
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

// explainKustomize keeps what is safe of an error. Kustomize's messages quote
// literals, patches and whole objects, and any of those may be a Secret's.
func explainKustomize(err error) string {
	if errors.Is(err, errKustomizePanic) {
		return err.Error()
	}
	// The outer errors say what it was doing; the last says what went wrong.
	phrases := safePhrases.FindAllString(err.Error(), -1)
	if len(phrases) == 0 {
		return "the build failed, with a message that may quote a secret"
	}
	return strings.Replace(phrases[len(phrases)-1], "is not in or below", "a file that it lists is outside its folder", 1)
}
